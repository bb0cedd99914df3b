//! At most one task for each object, started by its first wake-up.

use std::{collections::HashMap, sync::Arc};

use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, mpsc},
    time::timeout,
};

use crate::cluster::ObjectKey;

type Tasks = Arc<Mutex<HashMap<ObjectKey, Arc<Notify>>>>;

pub struct Scheduler {
    tasks: Tasks,
    new_tasks: mpsc::UnboundedSender<Wakeup>,
}

/// The objects that were woken and have no task yet.
pub struct NewTasks(mpsc::UnboundedReceiver<Wakeup>);

/// A task's end of its wake-ups. Any number of them count as one.
pub struct Wakeup {
    pub key: ObjectKey,
    notify: Arc<Notify>,
    tasks: Tasks,
}

impl Scheduler {
    pub fn new() -> (Self, NewTasks) {
        let (new_tasks, receiver) = mpsc::unbounded_channel();
        (Self { tasks: Tasks::default(), new_tasks }, NewTasks(receiver))
    }

    pub fn wake(&self, key: ObjectKey) {
        let mut tasks = self.tasks.lock();
        if let Some(notify) = tasks.get(&key) {
            return notify.notify_one();
        }
        let notify = tasks.entry(key.clone()).or_default().clone();
        // Nobody receives only while the process ends.
        self.new_tasks.send(Wakeup { key, notify, tasks: self.tasks.clone() }).ok();
    }
}

impl NewTasks {
    pub async fn spawn_each<F>(mut self, task: impl Fn(Wakeup) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        while let Some(wakeup) = self.0.recv().await {
            tokio::spawn(task(wakeup));
        }
    }
}

impl Wakeup {
    /// Takes the wake-up that is pending, and says whether there was one.
    pub fn take(&self) -> bool {
        self.notify.notified().now_or_never().is_some()
    }

    /// Waits until `is_done` holds, which is asked after each wake-up. Those stay pending, even if
    /// the wait is given up.
    pub async fn until(&self, is_done: impl Fn() -> bool) {
        struct PutBack<'a>(&'a Notify);
        impl Drop for PutBack<'_> {
            fn drop(&mut self) {
                self.0.notify_one();
            }
        }
        let mut taken = None;
        while !is_done() {
            self.notify.notified().await;
            taken.get_or_insert_with(|| PutBack(&self.notify));
        }
    }

    /// Waits for a wake-up, and at most `until`.
    pub async fn wait(&self, until: Option<Timestamp>) {
        let Some(until) = until else { return self.notify.notified().await };
        let wait = Timestamp::now().duration_until(until).try_into().unwrap_or_default();
        timeout(wait, self.notify.notified()).await.ok();
    }

    /// Gives up the task's place, unless a wake-up is pending. If it returns true, the task must end.
    pub fn try_retire(&self) -> bool {
        let mut tasks = self.tasks.lock();
        if self.take() {
            return false;
        }
        tasks.remove(&self.key);
        true
    }
}
