//! Whether this replica may work: it leads, every watch is current, and it is not stopping.

use std::collections::BTreeMap;

use tokio::sync::{RwLock, RwLockReadGuard, watch};

#[derive(Default)]
struct State {
    /// Each part that is not ready, and why.
    unready: BTreeMap<String, String>,
    leads: bool,
    stopping: bool,
}

impl State {
    fn is_open(&self) -> bool {
        self.unready.is_empty() && self.leads && !self.stopping
    }
}

#[derive(Default)]
pub struct Gate {
    state: watch::Sender<State>,
    inside: RwLock<()>,
}

impl Gate {
    /// Waits until it is open. A stop waits for the guard.
    pub async fn enter(&self) -> RwLockReadGuard<'_, ()> {
        self.state
            .subscribe()
            .wait_for(State::is_open)
            .await
            .map(drop)
            .expect("we hold the sender");
        self.inside.read().await
    }

    pub fn is_open(&self) -> bool {
        self.state.borrow().is_open()
    }

    /// Closes it for good, and waits for those inside.
    pub async fn close(&self) {
        self.state.send_modify(|state| state.stopping = true);
        drop(self.inside.write().await);
    }

    /// Returns whether that is news.
    pub fn unready(&self, part: &str, why: &str) -> bool {
        self.state.send_if_modified(|state| {
            state.unready.insert(part.into(), why.into()).as_deref() != Some(why)
        })
    }

    pub fn ready(&self, part: &str) {
        self.state.send_if_modified(|state| state.unready.remove(part).is_some());
    }

    /// One line for each part that is not ready.
    pub fn faults(&self) -> String {
        self.state.borrow().unready.iter().map(|(part, why)| format!("{part}: {why}\n")).collect()
    }

    pub fn leads(&self) -> bool {
        self.state.borrow().leads
    }

    pub fn set_leads(&self, leads: bool) {
        self.state.send_modify(|state| state.leads = leads);
    }
}
