//! What the other configs of an environment mean for one, including those whose claims are not
//! known yet.

use super::index::Peers;
use crate::{
    cluster::ObjectKey,
    crd::{KeenauthConfig, KeenauthEnvironment},
    document::Document,
    operator::{cache::Cache, environment::Snapshot},
    policy::scope::Scope,
};

pub fn peers(
    cache: &Cache,
    config: &KeenauthConfig,
    document: &Document,
    environment: &KeenauthEnvironment,
    export: &Snapshot,
) -> Peers {
    let mut peers = cache.claims.peers(config, document, export);
    if peers.free.is_empty() {
        return peers;
    }
    let id = &export.environment_id;
    let mut same_environment: Vec<_> = cache.environments.iter().collect();
    same_environment.retain(|(key, other)| may_be(cache, key, other, environment, id));
    same_environment.sort_by_key(|(key, _)| *key);
    peers.unwatched =
        same_environment.iter().find_map(|(_, other)| unwatched_namespace(cache, other));
    peers.unknown = same_environment.iter().find_map(|(key, other)| {
        let mut others =
            cache.configs_of(key).filter(|(_, peer)| peer.metadata.uid != config.metadata.uid);
        let (unknown, _) =
            others.find(|(key, peer)| may_claim_more(cache, key, peer, other, id))?;
        Some(unknown.clone())
    });
    peers
}

fn unwatched_namespace(cache: &Cache, environment: &KeenauthEnvironment) -> Option<String> {
    if cache.namespaces.is_empty() {
        return None;
    }
    let mut allowed = environment.spec.allowed_namespaces.iter().map(|entry| &entry.name);
    allowed.find(|namespace| !cache.namespaces.contains(namespace)).cloned()
}

/// Whether a config's document may list what its stored claims do not.
fn may_claim_more(
    cache: &Cache,
    key: &ObjectKey,
    config: &KeenauthConfig,
    environment: &KeenauthEnvironment,
    environment_id: &str,
) -> bool {
    let claims = config.status.as_ref().and_then(|status| status.claims.as_ref());
    let has_claims_here = claims.is_some_and(|claims| claims.environment_id == environment_id);
    if has_claims_here && !cache.is_unread(key) {
        return false;
    }
    config.metadata.deletion_timestamp.is_none() && Scope::of(environment, &key.namespace).is_some()
}

/// Whether `other` is, or may yet turn out to be, the real environment with `id`, which `own` is.
fn may_be(
    cache: &Cache,
    key: &ObjectKey,
    other: &KeenauthEnvironment,
    own: &KeenauthEnvironment,
    id: &str,
) -> bool {
    let last_id = other.status.as_ref().and_then(|status| status.environment_id.as_deref());
    let has_same_url = other.spec.url == own.spec.url;
    match cache.connected(key).map(|connected| &connected.export) {
        Some(Ok(export)) => export.environment_id == id,
        Some(Err(_)) => last_id.map_or(has_same_url, |last_id| last_id == id),
        None => last_id == Some(id) || has_same_url,
    }
}
