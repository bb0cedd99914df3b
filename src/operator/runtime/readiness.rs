//! Whether this replica may work: it leads, every part is ready, and it is not stopping.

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
    fn may_work(&self) -> bool {
        self.unready.is_empty() && self.leads && !self.stopping
    }
}

#[derive(Default)]
pub struct Readiness {
    state: watch::Sender<State>,
    working: RwLock<()>,
}

impl Readiness {
    /// Waits until this replica may work. A stop waits for the guard.
    pub async fn start_work(&self) -> RwLockReadGuard<'_, ()> {
        let mut state = self.state.subscribe();
        drop(state.wait_for(State::may_work).await.expect("we hold the sender"));
        self.working.read().await
    }

    pub fn may_work(&self) -> bool {
        self.state.borrow().may_work()
    }

    /// Lets no more work start, and waits for what is under way.
    pub async fn stop(&self) {
        self.state.send_modify(|state| state.stopping = true);
        drop(self.working.write().await);
    }

    /// Returns whether that is news.
    pub fn set_unready(&self, part: &str, why: &str) -> bool {
        self.state.send_if_modified(|state| {
            let earlier = state.unready.insert(part.into(), why.into());
            earlier.as_deref() != Some(why)
        })
    }

    pub fn set_ready(&self, part: &str) {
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
