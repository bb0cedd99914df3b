//! What all tasks share, and the one way by which a change reaches the cache and wakes them.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use kube::Client;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;

use crate::operator::{
    Key,
    admission::proof::Policy,
    cache::{Cache, Cached, Concerned},
    config::worker,
    environment::connection::Shared,
    environment::reconcile::{self as environment, Link},
    events::recorder::Events,
    runtime::metrics::Metrics,
    runtime::readiness::Gate,
    runtime::scheduler::Tasks,
};

/// Writes under way at once. Each takes a connection, and more only queue in the API server.
const WRITES: usize = 16;

pub struct World {
    pub client: Client,
    /// The namespaces that it watches. Empty means all.
    pub namespaces: Vec<String>,
    pub cache: RwLock<Cache>,
    pub links: RwLock<HashMap<Key, Arc<Link>>>,
    pub gate: Gate,
    pub policy: Policy,
    pub events: Events,
    pub metrics: Metrics,
    pub writes: Arc<Semaphore>,
    budgets: Mutex<HashMap<String, Weak<Shared>>>,
    configs: Tasks,
    environments: Tasks,
}

/// Who made a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Us,
    Others,
}

impl World {
    pub fn new(client: Client, namespaces: Vec<String>) -> Self {
        let (gate, writes) = (Gate::default(), Arc::new(Semaphore::new(WRITES)));
        let under_way = writes.clone();
        Self {
            policy: Policy::new(client.clone(), &gate),
            events: Events::new(client.clone(), move || under_way.available_permits() < WRITES),
            client,
            namespaces,
            gate,
            cache: RwLock::default(),
            links: RwLock::default(),
            metrics: Metrics::default(),
            writes,
            budgets: Mutex::default(),
            configs: Tasks::default(),
            environments: Tasks::default(),
        }
    }

    /// Stores or removes an object, if `is_news` says so of the version that is cached.
    pub fn store<K: Cached>(
        &'static self,
        key: &Key,
        new: Option<(K, u64)>,
        by: By,
        is_news: impl FnOnce(Option<u64>) -> bool,
    ) {
        let new = new.map(|(mut object, version)| {
            object.slim();
            (Arc::new(object), version)
        });
        self.edit(|cache, concerned| {
            if !is_news(K::store(cache).version(key)) {
                return;
            }
            let old = K::store(cache).replace(key, new.clone());
            let (old, new) = (old.as_deref(), new.as_ref().map(|(object, _)| &**object));
            K::changed(cache, key, old, new, concerned);
            if by == By::Others {
                old.into_iter().chain(new).for_each(|object| object.owner(key, concerned));
            }
        });
    }

    pub fn edit(&'static self, edit: impl FnOnce(&mut Cache, &mut Concerned)) {
        let mut concerned = Concerned::default();
        edit(&mut self.cache.write(), &mut concerned);
        concerned.environments.into_iter().for_each(|key| self.wake_environment(key));
        self.wake(concerned.configs);
    }

    pub fn wake(&'static self, configs: impl IntoIterator<Item = Key>) {
        for key in configs {
            self.configs.wake(key, |bell| worker::run(self, bell));
        }
    }

    pub fn wake_environment(&'static self, key: Key) {
        self.environments.wake(key, |bell| environment::run(self, bell));
    }

    pub fn lead(&'static self, leads: bool) {
        if leads != self.gate.leads() {
            self.edit(Cache::touch_all);
            self.gate.set_leads(leads);
            tracing::info!("{}", if leads { "leading" } else { "no longer leading" });
        }
    }

    /// The request budget of the real environment with this id.
    pub fn budget(&self, environment_id: &str) -> Arc<Shared> {
        let mut budgets = self.budgets.lock();
        budgets.get(environment_id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let shared = Arc::default();
            budgets.retain(|_, budget| budget.strong_count() > 0);
            budgets.insert(environment_id.into(), Arc::downgrade(&shared));
            shared
        })
    }
}
