//! What all tasks share.

use std::{collections::HashMap, sync::Arc};

use kube::Client;
use parking_lot::RwLock;
use tokio::sync::{Semaphore, watch};

use super::{
    admission::Admission,
    cache::{Cache, Edit, SharedCache, Wakeups},
    environment::connection::{Connection, Services},
    events::{AuditLog, Recorder},
    runtime::{Metrics, Readiness, Scheduler, WeakMap, Writer},
};
use crate::{
    cluster::{ObjectKey, Version},
    memory_budget::Purpose,
};

pub struct Context {
    pub client: Client,
    pub cache: Arc<SharedCache>,
    pub readiness: Readiness,
    pub admission: Admission,
    pub writer: Arc<Writer>,
    pub recorder: Recorder,
    pub audit: AuditLog,
    pub metrics: Arc<Metrics>,
    /// By KeenauthEnvironment. Its task keeps its entry.
    pub connections: RwLock<HashMap<ObjectKey, Arc<Connection>>>,
    pub connection_services: Arc<Services>,
    /// Limits how many configs of one environment are at work. An edit of the environment brings
    /// new slots, so that calls to a dead URL do not hold up its correction.
    pub slots: WeakMap<(Edit, Purpose), Semaphore>,
    /// How far each watch of approvals has come, by its namespace or by `None` for all.
    pub approval_watches: HashMap<Option<String>, watch::Sender<Version>>,
}

impl Context {
    /// No `namespaces` means all.
    pub fn new(
        client: Client,
        namespaces: Vec<String>,
        configs: Scheduler,
        environments: Scheduler,
    ) -> Self {
        let mut watched: Vec<_> = namespaces.iter().cloned().map(Some).collect();
        if watched.is_empty() {
            watched.push(None);
        }
        let wake = move |wakeups: Wakeups| {
            wakeups.environments.into_iter().for_each(|key| environments.wake(key));
            wakeups.configs.into_iter().for_each(|key| configs.wake(key));
        };
        let cache = Arc::new(SharedCache::new(Cache::watching(namespaces), wake));
        let readiness = Readiness::default();
        let writer = Arc::new(Writer::new(client.clone()));
        let metrics = Arc::new(Metrics::default());
        let wake_every_config = {
            let cache = cache.clone();
            move || cache.edit(|cache, wakeups| cache.wake_every_config(wakeups))
        };
        Self {
            admission: Admission::new(client.clone(), &readiness, wake_every_config),
            recorder: Recorder::start(client.clone(), writer.clone()),
            audit: AuditLog::new(client.clone()),
            connections: RwLock::default(),
            connection_services: Arc::new(Services {
                cache: cache.clone(),
                metrics: metrics.clone(),
                real_environments: WeakMap::default(),
            }),
            slots: WeakMap::default(),
            approval_watches: watched
                .into_iter()
                .map(|it| (it, watch::Sender::default()))
                .collect(),
            client,
            cache,
            readiness,
            writer,
            metrics,
        }
    }
}
