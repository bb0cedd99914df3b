//! Keeps the cache current. While a watch is broken nothing is decided, since a rejection or an
//! edit could be missing from it.

use std::{fmt::Debug, pin::pin, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Resource,
    api::{ApiResource, PartialObjectMeta},
    runtime::watcher::{self, Event, watcher},
};
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use crate::crd::{
    KeenauthApproval, KeenauthConfig, KeenauthEnvironment, KeenauthPlan, names::USE_LABEL,
};
use crate::operator::{
    Key, Labelled,
    cache::Cached,
    config::act::explain,
    context::{By, World},
    environment::rate_limit::backoff,
    flux,
    runtime::raw::Raw,
    runtime::store::{Target, version},
};

/// A page is held in memory whole, and a plan can be 500 KiB.
const PAGE: u32 = 100;
/// However long the API server was away, work resumes this soon after its return.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How often to look whether Flux has been installed.
const LOOK_AGAIN: Duration = Duration::from_secs(15);

pub fn start(world: &'static World) {
    let everywhere = world.namespaces.is_empty().then_some(None);
    for namespace in world.namespaces.iter().map(|it| Some(it.as_str())).chain(everywhere) {
        let config = watcher::Config::default().page_size(PAGE);
        fill::<KeenauthEnvironment>(world, namespace, config.clone());
        fill::<KeenauthConfig>(world, namespace, config.clone());
        fill::<KeenauthPlan>(world, namespace, config.clone());
        fill::<KeenauthApproval>(world, namespace, config.clone());
        fill::<Labelled>(world, namespace, config.clone().labels(USE_LABEL));
        // These are read when they are needed, so none is kept.
        let maps: Api<PartialObjectMeta<ConfigMap>> = match namespace {
            Some(namespace) => Api::namespaced(world.client.clone(), namespace),
            None => Api::all(world.client.clone()),
        };
        require(
            world,
            "configmaps",
            namespace,
            maps,
            config.clone(),
            touching(world, Target::ConfigMap),
        );
        for kind in flux::KINDS {
            let (api, config) = (raw_api(world, namespace, &flux::resource(kind)), config.clone());
            tokio::spawn(async move {
                loop {
                    let error =
                        follow(&api, &config, &mut touching(world, Target::Source(kind))).await;
                    tracing::debug!(?kind, %error, "not watching this Flux source");
                    sleep(LOOK_AGAIN).await;
                }
            });
        }
    }
}

fn raw_api(world: &World, namespace: Option<&str>, resource: &ApiResource) -> Api<Raw> {
    match namespace {
        Some(namespace) => Api::namespaced_with(world.client.clone(), namespace, resource),
        None => Api::all_with(world.client.clone(), resource),
    }
}

fn touching<K: Resource>(world: &'static World, target: Target) -> impl FnMut(Event<K>) {
    move |event| {
        if let Event::Apply(object) | Event::InitApply(object) | Event::Delete(object) = event {
            world.edit(|cache, concerned| cache.touch(target, &Key::of(&object), concerned));
        }
    }
}

fn fill<K: Cached>(
    world: &'static World,
    namespace: Option<&'static str>,
    config: watcher::Config,
) {
    let identity = |raw: &Raw| (Key::of(raw), version(raw.meta().resource_version.as_deref()));
    let read = |raw: &Raw, version| K::parse(raw.json.get()).map(|object| (object, version));
    let (resource, mut started) = (K::resource(), 0);
    let api = raw_api(world, namespace, &resource);
    require(world, &resource.plural, namespace, api, config, move |event| match event {
        Event::Init => started = K::store(&mut world.cache.write()).tick(),
        Event::InitApply(raw) => {
            let (key, version) = identity(&raw);
            let mut cache = world.cache.write();
            if K::store(&mut cache).is_news_in_list(&key, version, started) {
                let judged = K::store(&mut cache).version(&key);
                drop(cache);
                world.store(&key, read(&raw, version), By::Others, |now| {
                    now == judged || now < Some(version)
                });
            }
        }
        Event::InitDone => {
            let gone = K::store(&mut world.cache.write()).unlisted(namespace, started);
            gone.iter().for_each(|key| world.store::<K>(key, None, By::Others, |_| true));
        }
        Event::Apply(raw) => {
            let (key, version) = identity(&raw);
            let is_news = |cached| cached < Some(version);
            let cached = K::store(&mut world.cache.write()).version(&key);
            if is_news(cached) {
                world.store(&key, read(&raw, version), By::Others, is_news);
            }
        }
        Event::Delete(raw) => {
            let (key, version) = identity(&raw);
            world.store::<K>(&key, None, By::Others, |cached| cached <= Some(version));
        }
    });
}

/// Starts a watch without which the operator is not ready.
fn require<K>(
    world: &'static World,
    plural: &str,
    namespace: Option<&str>,
    api: Api<K>,
    config: watcher::Config,
    mut handle: impl FnMut(Event<K>) + Send + 'static,
) where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let part = format!("{plural} in {}", namespace.unwrap_or("all namespaces"));
    world.gate.unready(&part, "not listed yet");
    tokio::spawn(async move {
        let mut waits = backoff();
        loop {
            let mut handle = |event| {
                let is_listed = matches!(event, Event::InitDone);
                if matches!(event, Event::Apply(_)) {
                    waits = backoff();
                }
                handle(event);
                if is_listed {
                    world.gate.ready(&part);
                }
            };
            match follow(&api, &config, &mut handle).await {
                kube::Error::Api(status) if status.code == 410 => {
                    world.gate.unready(&part, "being listed again");
                }
                error if world.gate.unready(&part, &explain(&error)) => {
                    tracing::error!("cannot watch {part}: {}", explain(&error));
                }
                _ => {}
            }
            sleep(waits.next().unwrap_or_default().min(LONGEST_PAUSE)).await;
        }
    });
}

/// Lists and watches until the first error. Only a new list would tell when a resumed watch has
/// caught up.
async fn follow<K>(
    api: &Api<K>,
    config: &watcher::Config,
    handle: &mut impl FnMut(Event<K>),
) -> kube::Error
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    let mut events = pin!(watcher(api.clone(), config.clone()));
    loop {
        match events.next().await.expect("a watcher never ends") {
            Ok(event) => handle(event),
            Err(InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error)) => {
                return error;
            }
            Err(WatchError(status)) => return kube::Error::Api(status),
            Err(other) => return kube::Error::Service(other.into()),
        }
    }
}
