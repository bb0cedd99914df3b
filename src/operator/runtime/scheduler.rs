//! At most one task for each object, started by the first wake-up.

use std::{collections::HashMap, sync::Arc};

use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};

use crate::operator::Key;

#[derive(Default)]
pub struct Tasks(Mutex<HashMap<Key, Arc<Notify>>>);

/// A task's end of its wake-ups. Any number of them count as one.
pub struct Bell {
    tasks: &'static Tasks,
    pub key: Key,
    notify: Arc<Notify>,
}

impl Tasks {
    pub fn wake<F>(&'static self, key: Key, start: impl FnOnce(Bell) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let mut tasks = self.0.lock();
        if let Some(notify) = tasks.get(&key) {
            return notify.notify_one();
        }
        let notify = tasks.entry(key.clone()).or_default().clone();
        tokio::spawn(start(Bell { tasks: self, key, notify }));
    }
}

impl Bell {
    /// Takes the wake-up that is pending, if there is one.
    pub fn has_rung(&self) -> bool {
        self.notify.notified().now_or_never().is_some()
    }

    pub async fn wait(&self, until: Option<Timestamp>) {
        let Some(until) = until else { return self.notify.notified().await };
        let wait = Timestamp::now().duration_until(until).try_into().unwrap_or_default();
        timeout(wait, self.notify.notified()).await.ok();
    }

    /// Whether the task may end, which it must then do.
    pub fn retire(&self) -> bool {
        let mut tasks = self.tasks.0.lock();
        !self.has_rung() && tasks.remove(&self.key).is_some()
    }
}
