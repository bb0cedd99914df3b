//! The task of one KeenauthEnvironment: it connects, reads the export once per drift interval, and
//! writes the object's status.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use secrecy::ExposeSecret;
use tokio::sync::Semaphore;

use crate::operator::{
    Key, Lane,
    config::act::{explain, in_time, is_outdated, write_status},
    config::decide::{Conditions, Outcome},
    context::World,
    environment::connection::{Connection, Exported},
    runtime::scheduler::Bell,
};
use crate::{
    api::{Client, Endpoint},
    crd::{CaRef, KeenauthEnvironment, KeenauthEnvironmentStatus, Reason, names},
    policy::windows::Windows,
};

/// Configs of one environment that plan at once, and as many that apply. A slow environment fills
/// only its own.
const WORKERS: usize = 8;
/// For a status that could not be written, or a CA that could not be read.
const RETRY: SignedDuration = SignedDuration::from_secs(5);
/// A key that was refused may be granted more at any time.
const RETRY_DENIED: SignedDuration = SignedDuration::from_mins(1);

/// A KeenauthEnvironment as of one edit.
pub struct Link {
    pub edit: u64,
    pub connection: Result<Connection, Outcome>,
    pub planners: Arc<Semaphore>,
    pub appliers: Arc<Semaphore>,
    /// A document of 10 MiB takes ten times that while it is planned, so these go one at a time.
    pub large: Arc<Semaphore>,
}

impl Link {
    pub fn export(&self) -> Exported {
        self.connection.as_ref().map_err(Clone::clone)?.current().1
    }
}

pub async fn run(world: &'static World, bell: Bell) {
    loop {
        let inside = world.gate.enter().await;
        bell.has_rung();
        let cached = {
            let cache = world.cache.read();
            cache.environments.get(&bell.key).cloned().zip(cache.edits.get(&bell.key).copied())
        };
        let Some((environment, edit)) = cached else {
            world.links.write().remove(&bell.key);
            wake_configs(world, &bell.key);
            if bell.retire() {
                return;
            }
            continue;
        };
        let link = tokio::select! {
            link = link(world, &environment, edit) => link,
            // A dead URL must not hold up its own correction.
            () = edited(world, &bell, edit) => continue,
        };
        let mut wake = due(&link, &environment);
        if let Err(error) = report(world, &bell.key, &link).await {
            if !is_outdated(&error) {
                tracing::warn!(environment = %bell.key, "cannot write the status: {}", explain(&error));
            }
            wake = wake.min(Timestamp::now() + RETRY);
        }
        drop((inside, link));
        bell.wait(Some(wake)).await;
    }
}

async fn edited(world: &World, bell: &Bell, edit: u64) {
    while world.cache.read().edits.get(&bell.key) == Some(&edit) {
        bell.wait(None).await;
    }
}

fn wake_configs(world: &'static World, environment: &Key) {
    let cache = world.cache.read();
    let configs = [cache.configs_of(environment), cache.ledger.waiting_for_claims()].concat();
    drop(cache);
    world.wake(configs);
}

/// The link for this edit, with an export that is not overdue.
async fn link(world: &'static World, environment: &KeenauthEnvironment, edit: u64) -> Arc<Link> {
    let key = Key::of(environment);
    let known = world.links.read().get(&key).filter(|link| link.edit == edit).cloned();
    if let Some(link) = &known
        && let Ok(connection) = &link.connection
    {
        if due(link, environment) <= Timestamp::now() {
            connection.refresh().await.ok();
        }
        return link.clone();
    }
    let connection = connect(world, environment).await;
    if let Some(link) =
        known.filter(|link| link.connection.as_ref().err() == connection.as_ref().err())
    {
        return link;
    }
    let [planners, appliers, large] = [WORKERS, WORKERS, 1].map(|it| Arc::new(Semaphore::new(it)));
    let link = Arc::new(Link { edit, connection, planners, appliers, large });
    world.links.write().insert(key.clone(), link.clone());
    wake_configs(world, &key);
    link
}

/// When the export is to be read again.
fn due(link: &Link, environment: &KeenauthEnvironment) -> Timestamp {
    let (now, interval) = (Timestamp::now(), environment.spec.drift_interval.0);
    let Ok(connection) = &link.connection else { return now + RETRY };
    let (tried, export) = connection.current();
    let next = match export {
        Ok(_) => tried + interval,
        Err(cause) => cause.until.unwrap_or(tried + interval.min(RETRY_DENIED)),
    };
    let pause = connection.shared().budget.lock().pause(Lane::Export, now);
    pause.and_then(|pause| pause.until).map_or(next, |until| until.max(next))
}

async fn connect(
    world: &'static World,
    environment: &KeenauthEnvironment,
) -> Result<Connection, Outcome> {
    let (key, spec) = (Key::of(environment), &environment.spec);
    let outcome = |reason, cause: String| {
        Outcome::new(reason, format!("The KeenauthEnvironment {key} {cause}."))
    };
    let invalid = |cause: &dyn std::fmt::Display| {
        outcome(Reason::InvalidEnvironment, format!("is invalid: {cause}. Correct it"))
    };
    let lacks =
        |what, cause| outcome(Reason::EnvironmentUnavailable, format!("has no {what}, as {cause}"));
    Windows::parse(&spec.apply_windows).map_err(|cause| invalid(&cause))?;
    let credentials = world.cache.read().secret(key.sibling(&spec.credentials_ref.name));
    let secret = credentials
        .value(names::USE_CREDENTIALS, &spec.credentials_ref.key)
        .map_err(|cause| lacks("key", cause))?;
    let ca = match &spec.ca_ref {
        Some(reference) => {
            Some(read_ca(world, &key, reference).await.map_err(|cause| lacks("CA", cause))?)
        }
        None => None,
    };
    let fallback_id = world.policy.key().hash(&("environment", &spec.url, secret.expose_secret()));
    let endpoint =
        Endpoint { url: spec.url.clone(), key: secret.clone(), insecure: spec.insecure, ca };
    let client = Client::new(&endpoint).map_err(|error| invalid(&error))?;
    let known_id = environment.status.as_ref().and_then(|status| status.environment_id.as_deref());
    Ok(Connection::open(world, key.clone(), client, fallback_id, known_id).await)
}

async fn read_ca(
    world: &World,
    environment: &Key,
    CaRef { name, key }: &CaRef,
) -> Result<Vec<u8>, String> {
    let maps: Api<ConfigMap> = Api::namespaced(world.client.clone(), &environment.namespace);
    let map = in_time(maps.get_opt(name)).await.map_err(|error| explain(&error))?;
    let pem = map.and_then(|map| map.data?.remove(key));
    pem.map(String::into_bytes)
        .ok_or_else(|| format!("no ConfigMap {name} has the entry {key}; create it"))
}

async fn report(world: &'static World, key: &Key, link: &Link) -> kube::Result<()> {
    let cache_now = |cache: &crate::operator::cache::Cache| {
        cache.environments.get(key).cloned().filter(|_| cache.edits.get(key) == Some(&link.edit))
    };
    let Some(environment) = cache_now(&world.cache.read()) else { return Ok(()) };
    let (stored, generation) =
        (environment.status.clone().unwrap_or_default(), environment.metadata.generation);
    let mut conditions = Conditions::new(&stored.conditions, generation, Timestamp::now());
    let environment_id = match link.export() {
        Ok(export) => {
            conditions.ready_as("Connected", "The environment answers to the key. Nothing to do.");
            Some(export.environment_id.clone())
        }
        Err(cause) => {
            conditions.ready(&cause);
            stored.environment_id.clone()
        }
    };
    let observed_generation = generation.unwrap_or_default();
    let status = KeenauthEnvironmentStatus {
        observed_generation,
        conditions: conditions.finish(),
        environment_id,
    };
    if status == stored { Ok(()) } else { write_status(world, &*environment, status).await }
}
