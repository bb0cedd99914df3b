//! Works out a config's [`Peers`] from the cache.

use super::{Peers, claims_of, index::Claimant};
use crate::{
    cluster::ObjectKey,
    crd::{Claim, Claimed, Claims, KeenauthConfig, KeenauthEnvironment},
    document::{Document, ResourceId},
    operator::{
        cache::{Cache, SharedCache},
        environment::Snapshot,
    },
    plan::{BrokenReference, broken_references, doomed},
    policy::scope::Scope,
};

pub fn peers(
    cache: &Cache,
    config: &KeenauthConfig,
    document: &Document,
    environment: &KeenauthEnvironment,
    export: &Snapshot,
) -> Peers {
    let key = ObjectKey::of(config);
    let id = &export.environment_id;
    let own_claims = claims_in(config, id);
    let mut peers = Peers::default();
    for claim in document.resources().iter().flat_map(claims_of) {
        if let Some(rival) = cache.claims.best_rival(id, &claim, &key)
            && *rival < Claimant::new(config, own_claims, &claim)
        {
            peers.conflicts.push((claim, rival.config.clone()));
        }
    }
    if !config.spec.prune {
        return peers;
    }

    peers.unreadable = cache.claims.unreadable_besides(id, &key).cloned();
    for claim in left_out(document, own_claims, export) {
        match cache.claims.best_rival(id, &claim, &key) {
            None => _ = peers.free.insert(claim),
            Some(rival) if rival.has_lapsed() => {
                peers.listed_elsewhere.insert(claim, rival.config.clone());
            }
            Some(_) => {}
        }
    }
    if !peers.free.is_empty() {
        let environments = same_environments(cache, environment, id);
        peers.unwatched = environments.iter().find_map(|(_, it)| unwatched_namespace(cache, it));
        peers.unknown = environments.iter().find_map(|it| unknown_config(cache, *it, id, &key));
    }
    peers
}

/// The references that a document would break and whose other end another config claims.
pub fn awaited_references(
    cache: &SharedCache,
    config: &KeenauthConfig,
    document: &Document,
    export: &Snapshot,
) -> Vec<(BrokenReference, ObjectKey)> {
    let broken = broken_references(document, &export.state, config.spec.prune);
    let (cache, own) = (cache.read(), ObjectKey::of(config));
    let owner = |id: &ResourceId| {
        let claim = Claim::resource(&id.kind, &id.key);
        Some(cache.claims.best_rival(&export.environment_id, &claim, &own)?.config.clone())
    };
    let with_owner = |reference: BrokenReference| {
        let other = match reference.pointer {
            Some(_) => owner(&reference.target),
            // Prune spares a target that is another's.
            None => owner(&reference.holder).filter(|_| owner(&reference.target).is_none()),
        };
        Some((reference, other?))
    };
    broken.into_iter().filter_map(with_owner).collect()
}

fn claims_in<'c>(config: &'c KeenauthConfig, environment_id: &str) -> Option<&'c Claims> {
    let claims = config.status.as_ref()?.claims.as_ref();
    claims.filter(|claims| claims.environment_id == environment_id)
}

/// What prune would delete, and what the config has had and its document no longer lists.
fn left_out(document: &Document, own: Option<&Claims>, export: &Snapshot) -> Vec<Claim> {
    let doomed = doomed(document, &export.state).map(|(kind, key, _)| Claim::resource(kind, key));
    let earlier = own.iter().flat_map(|claims| claims.held.keys().chain(claims.dropped.keys()));
    let dropped = earlier.filter(|claim| match claim.claimed() {
        Claimed::Resource { kind, key } => document.get(&kind, key).is_none(),
        Claimed::Field { .. } => false,
    });
    doomed.chain(dropped.cloned()).collect()
}

type Environment<'c> = (&'c ObjectKey, &'c KeenauthEnvironment);

/// The KeenauthEnvironments that are, or may yet turn out to be, the real one with `id`.
fn same_environments<'c>(
    cache: &'c Cache,
    own: &KeenauthEnvironment,
    id: &str,
) -> Vec<Environment<'c>> {
    let may_be_it = |(key, other): &Environment| {
        let last_id = other.status.as_ref().and_then(|status| status.environment_id.as_deref());
        let has_same_url = other.spec.url == own.spec.url;
        match cache.connected(key).map(|connected| &connected.export) {
            Some(Ok(export)) => export.environment_id == id,
            Some(Err(_)) => last_id.map_or(has_same_url, |last_id| last_id == id),
            None => last_id == Some(id) || has_same_url,
        }
    };
    let all = cache.environments.iter().map(|(key, environment)| (key, &**environment));
    let mut same = Vec::from_iter(all.filter(may_be_it));
    same.sort_by_key(|(key, _)| *key);
    same
}

fn unwatched_namespace(cache: &Cache, environment: &KeenauthEnvironment) -> Option<String> {
    if cache.namespaces.is_empty() {
        return None;
    }
    let mut allowed = environment.spec.allowed_namespaces.iter().map(|entry| &entry.name);
    allowed.find(|namespace| !cache.namespaces.contains(namespace)).cloned()
}

/// A config of `environment`, other than `own`, whose document may list what its stored claims do not.
fn unknown_config(
    cache: &Cache,
    (environment_key, environment): Environment,
    environment_id: &str,
    own: &ObjectKey,
) -> Option<ObjectKey> {
    for (key, config) in cache.configs_of(environment_key) {
        let is_known = claims_in(config, environment_id).is_some() && !cache.is_unread(key);
        if is_known || key == own || config.metadata.deletion_timestamp.is_some() {
            continue;
        }
        if Scope::of(environment, &key.namespace).is_some() {
            return Some(key.clone());
        }
    }
    None
}
