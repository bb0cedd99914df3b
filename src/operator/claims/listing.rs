//! Makes a config's stored claims follow its document, its scope and its applies.

use std::collections::{BTreeMap, BTreeSet};

use super::{Peers, claims_of, hash_of, value_of};
use crate::{
    crd::{Baseline, Claimed, Claims},
    document::{Document, Kind},
    operator::secrets::HashKey,
    plan::State,
    policy::scope::Scope,
};

/// They serve only for hints, of which a plan shows no more.
const MOST_LEFT: usize = 100;

/// The claims of this document. What it no longer lists is `dropped`, as long as prune may delete it.
pub fn list(
    earlier: Claims,
    document: &Document,
    scope: &Scope,
    state: &State,
    peers: &Peers,
) -> Claims {
    let mut was_held = earlier.held;
    let mut claims =
        Claims { held: BTreeMap::new(), listed: Vec::new(), lapsed: Vec::new(), ..earlier };
    for resource in document.resources() {
        let is_allowed = scope.allows(&resource.id.kind, &resource.id.key);
        for claim in claims_of(resource) {
            claims.dropped.remove(&claim);
            claims.left.remove(&claim);
            match was_held.remove(&claim) {
                _ if !is_allowed => claims.lapsed.push(claim),
                Some(baseline) => _ = claims.held.insert(claim, baseline),
                None => claims.listed.push(claim),
            }
        }
    }
    let unpruned = was_held.keys().filter(|claim| !peers.free.contains(claim));
    claims.left.extend(unpruned.take(MOST_LEFT.saturating_sub(claims.left.len())).cloned());
    claims.dropped.append(&mut was_held);
    claims
        .dropped
        .retain(|claim, _| peers.free.contains(claim) && value_of(claim, state).is_some());
    claims
}

/// The kinds of which a resource was dropped, and that prune leaves since the document has none.
pub fn unmanaged_kinds(claims: &Claims, document: &Document) -> BTreeSet<Kind> {
    let kinds = claims.dropped.keys().map(|claim| claim.kind());
    kinds.filter(|kind| !document.kinds().contains(kind)).collect()
}

/// What the document has let go of since it was last applied, as the environment still has it.
pub fn left_behind(claims: &Claims, state: &State) -> State {
    let mut left = State::default();
    for claim in &claims.left {
        if let Claimed::Resource { kind, key } = claim.claimed()
            && let Some(stored) = state.get(&kind, key)
        {
            left.set(&kind, key, stored.clone());
        }
    }
    left
}

/// For a namespace that may no longer use the environment, and whose documents are no longer read.
pub fn lapse_all(mut claims: Claims) -> Claims {
    claims.lapsed.extend(std::mem::take(&mut claims.held).into_keys());
    claims.lapsed.append(&mut claims.listed);
    claims.incomplete = false;
    claims
}

/// Holds every claim. Those that are new count as drifted until they match the document.
pub fn hold_unseen(mut claims: Claims) -> Claims {
    claims.held.extend(claims.listed.drain(..).map(|claim| (claim, Baseline::Unseen)));
    claims.left.clear();
    claims
}

/// Holds every claim at the value that it has now.
pub fn hold_at(claims: Claims, state: &State, key: &HashKey) -> Claims {
    let mut claims = hold_unseen(claims);
    for (claim, baseline) in &mut claims.held {
        *baseline = Baseline::of(&hash_of(claim, state, key));
    }
    claims
}
