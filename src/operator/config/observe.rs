//! Gathers what one decision rests on.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use kube::ResourceExt;
use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use crate::operator::{
    Key, Peers,
    cache::Cache,
    config::decide::{Observed, Outcome, Snapshot},
    context::World,
    environment::reconcile::Link,
    fetch::{self, Loaded},
    runtime::store::Target,
};
use crate::{
    cluster::assemble::Unusable,
    crd::{KeenauthConfig, KeenauthEnvironment, Reason},
    policy::scope::Scope,
};

/// Bytes of JSON from which a document waits for [`Link::large`].
const LARGE: usize = 1 << 20;
const LOAD_TIMEOUT: Duration = Duration::from_mins(2);

/// The document, kept from pass to pass unless it is edited.
pub struct Reading {
    /// The edit that was unread, if any.
    pub edit: Option<u64>,
    document: Result<Loaded, Unusable>,
    _turn: Option<OwnedSemaphorePermit>,
}

pub enum Sight {
    Seen(Box<Observed>, Option<Arc<Link>>),
    /// Its environment is being connected, and wakes it then.
    NotYet,
    Gone,
}

pub async fn observe(
    world: &'static World,
    key: &Key,
    reading: &mut Option<Reading>,
) -> kube::Result<Sight> {
    let (config, edit, plans, approvals, last_approval, environment, link, supply);
    {
        let cache = world.cache.read();
        config = match cache.configs.get(key) {
            Some(config) if config.metadata.deletion_timestamp.is_none() => config.clone(),
            _ => return Ok(Sight::Gone),
        };
        let of = Key::of_environment(&config);
        (environment, link) =
            (cache.environments.get(&of).cloned(), world.links.read().get(&of).cloned());
        if cache.edits.get(&of) != link.as_ref().map(|link| &link.edit) {
            return Ok(Sight::NotYet);
        }
        edit = cache.unread.get(key).copied();
        plans = cache
            .plans
            .referring(Target::Config, key)
            .map(|(_, it)| it.clone())
            .collect::<Vec<_>>();
        approvals = cache
            .approvals
            .referring(Target::Config, key)
            .map(|(_, it)| it.clone())
            .collect::<Vec<_>>();
        (last_approval, supply) = (cache.last_approval, cache.supply([&*config]));
    }
    let has_ended = |name: &String| plans.iter().any(|it| it.name_any() == *name && it.has_ended());
    let matter = approvals.iter().any(|approval| !has_ended(&approval.spec.plan));
    let proof = world.policy.proof_after(world, last_approval.filter(|_| matter)).await?;
    if reading.take_if(|reading| reading.edit != edit).is_some() || reading.is_none() {
        *reading = Some(read(world, &config, link.as_deref(), edit).await);
    }
    let document = reading.as_ref().expect("just read").document.clone();
    let export = link.as_ref().map_or_else(|| Err(no_environment(&config)), |link| link.export());
    let peers = match (&document, &export, &environment) {
        (Ok(loaded), Ok(export), Some(environment)) => {
            peers(world, &config, loaded, environment, export)
        }
        _ => Peers::default(),
    };
    let shared = link.as_ref().and_then(|link| Some(link.connection.as_ref().ok()?.shared()));
    let (hold_on_plan, hold_on_apply) = shared.map_or((None, None), |shared| {
        let (budget, now) = (shared.budget.lock(), Timestamp::now());
        (budget.hold_on_plan(key, now), budget.hold_on_apply(now))
    });
    let key = world.policy.key().clone();
    let seen = Observed {
        config,
        plans,
        approvals,
        environment,
        export,
        document,
        peers,
        supply,
        proof,
        hold_on_plan,
        hold_on_apply,
        key,
    };
    Ok(Sight::Seen(Box::new(seen), link))
}

async fn read(
    world: &World,
    config: &KeenauthConfig,
    link: Option<&Link>,
    edit: Option<u64>,
) -> Reading {
    let load = || async {
        let late =
            || Unusable::Unavailable("The document's sources do not answer; check them".into());
        timeout(LOAD_TIMEOUT, fetch::document(&world.client, config))
            .await
            .unwrap_or_else(|_| Err(late()))
    };
    let mut document = load().await;
    let is_large = document.as_ref().is_ok_and(|it| it.document.written().size() > LARGE);
    let Some(link) = link.filter(|_| is_large) else {
        return Reading { edit, document, _turn: None };
    };
    let mut turn = link.large.clone().try_acquire_owned().ok();
    if turn.is_none() {
        // It waits with empty hands.
        drop(document);
        turn = link.large.clone().acquire_owned().await.ok();
        document = load().await;
    }
    Reading { edit, document, _turn: turn }
}

fn no_environment(config: &KeenauthConfig) -> Outcome {
    let message = format!(
        "There is no KeenauthEnvironment {} in the namespaces that the operator watches. Create it, \
         or correct spec.environmentRef.",
        Key::of_environment(config)
    );
    Outcome::new(Reason::EnvironmentUnavailable, message)
}

fn peers(
    world: &World,
    config: &KeenauthConfig,
    loaded: &Loaded,
    own: &KeenauthEnvironment,
    export: &Snapshot,
) -> Peers {
    let cache = world.cache.read();
    let mut peers = cache.ledger.peers(config, &loaded.document, export);
    if peers.free.is_empty() {
        return peers;
    }
    let id = &export.environment_id;
    for (key, environment) in
        cache.environments.iter().filter(|(key, it)| may_be(world, &cache, key, it, own, id))
    {
        let allowed = environment.spec.allowed_namespaces.iter().map(|it| &it.name);
        let mut unwatched =
            allowed.filter(|it| !world.namespaces.is_empty() && !world.namespaces.contains(it));
        peers.unwatched = peers.unwatched.or_else(|| unwatched.next().cloned());
        let is_known = |peer: &Key, it: &KeenauthConfig| {
            let claims = it.status.as_ref().and_then(|status| status.claims.as_ref());
            claims.is_some_and(|claims| claims.environment_id == *id)
                && !cache.unread.contains_key(peer)
                || it.metadata.uid == config.metadata.uid
                || it.metadata.deletion_timestamp.is_some()
                || Scope::of(environment, &peer.namespace).is_none()
        };
        let mut unknown = cache
            .configs
            .referring(Target::Environment, key)
            .filter(|(peer, it)| !is_known(peer, it));
        peers.unknown =
            peers.unknown.into_iter().chain(unknown.next().map(|(peer, _)| peer.clone())).min();
    }
    peers
}

/// Whether a KeenauthEnvironment is, or may yet turn out to be, the real environment with `id`.
fn may_be(
    world: &World,
    cache: &Cache,
    key: &Key,
    it: &KeenauthEnvironment,
    own: &KeenauthEnvironment,
    id: &str,
) -> bool {
    let link = world
        .links
        .read()
        .get(key)
        .filter(|link| cache.edits.get(key) == Some(&link.edit))
        .cloned();
    let was = it.status.as_ref().and_then(|status| status.environment_id.as_deref());
    let same_url = it.spec.url == own.spec.url;
    match link.map(|link| link.export()) {
        Some(Ok(export)) => export.environment_id == id,
        Some(Err(_)) => was.map_or(same_url, |was| was == id),
        None => was == Some(id) || same_url,
    }
}
