//! The claims that a resource makes, and what an environment has under a claim.

use crate::{
    crd::{Claim, Claimed},
    document::{Kind, Resource, Value, kinds::SINGLETON_KEY},
    operator::{environment::Snapshot, secrets::HashKey},
    plan::{Digest, State},
};

/// One for a whole resource, or one for each field of a singleton.
pub fn claims_of(resource: &Resource) -> Vec<Claim> {
    claims_in(&resource.id.kind, &resource.id.key, &resource.spec)
}

fn claims_in(kind: &Kind, key: &str, spec: &Value) -> Vec<Claim> {
    if kind.is_singleton() {
        spec.members().map(|(field, _)| Claim::field(kind, field)).collect()
    } else {
        vec![Claim::resource(kind, key)]
    }
}

pub fn value_of<'s>(claim: &Claim, state: &'s State) -> Option<&'s Value> {
    match claim.claimed() {
        Claimed::Resource { kind, key } => Some(&state.get(&kind, key)?.spec),
        Claimed::Field { kind, field } => state.get(&kind, SINGLETON_KEY)?.spec.get(field),
    }
}

pub fn hash_of(claim: &Claim, state: &State, key: &HashKey) -> Digest {
    Digest::of_json(&value_of(claim, state).map(|value| key.masked(value)))
}

/// The claims on each resource that differs between two exports.
pub fn changed_claims(old: &Snapshot, new: &Snapshot) -> Vec<Claim> {
    let mut claims = Vec::new();
    for (one, other) in [(old, new), (new, old)] {
        for kind in &one.kinds {
            for (key, stored) in one.state.of_kind(kind) {
                if other.state.get(kind, key).is_none_or(|other| other.spec != stored.spec) {
                    claims.extend(claims_in(kind, key, &stored.spec));
                }
            }
        }
    }
    claims
}
