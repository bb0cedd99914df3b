//! Tells a change of the document from a change made outside Git.

use std::collections::BTreeMap;

use super::{claims_of, hash_of, prune::Pruning, value_of};
use crate::{
    crd::{Baseline, Claim, Claimed, Claims},
    document::{Document, Value, pointer, with_defaults},
    operator::secrets::HashKey,
    plan::{Action, Change, Digest, FieldChange, Plan, Risk, State},
};

/// How the environment stands to a config's claims.
#[derive(Debug, Default)]
pub struct Comparison {
    /// The hash of what it has under each claim, and under each resource that would be deleted.
    pub exported: Vec<Digest>,
    /// The claims that match the document, with their values.
    matching: Vec<(Claim, Baseline)>,
    /// The claims whose value was changed outside Git.
    pub drift: Vec<Claim>,
    /// What the config would delete, or change in more than looks, without ever having held it.
    pub takeovers: Vec<Claim>,
}

/// What a plan does to one claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    None,
    /// It creates it, fills in a default or changes its looks.
    Harmless,
    /// It replaces something that someone chose, and that matters.
    Overwrites,
    Deletes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Finding {
    Matches,
    /// The difference comes from the document.
    Edit,
    Drift,
    Takeover,
}

/// `baseline` is what the config last saw, if it has held the claim, and `current` what is there now.
fn classify(effect: Effect, baseline: Option<Baseline>, current: Baseline) -> Finding {
    match (effect, baseline) {
        (Effect::None, _) => Finding::Matches,
        (_, Some(Baseline::Found)) | (Effect::Overwrites, None) => Finding::Takeover,
        (_, Some(baseline)) if baseline == current => Finding::Edit,
        (Effect::Harmless, None) => Finding::Edit,
        // A resource that appears under a pruned kind is drift too.
        (_, Some(_)) | (Effect::Deletes, None) => Finding::Drift,
    }
}

/// `estimate` is our own plan for the document.
pub fn compare(
    claims: &Claims,
    document: &Document,
    state: &State,
    estimate: &Plan,
    pruning: &Pruning,
    hash_key: &HashKey,
) -> Comparison {
    let mut comparison = Comparison::default();
    // Without its deletes, a plan has one change for each resource, in the document's order.
    let changes = estimate.changes.iter().filter(|change| change.action != Action::Delete);
    for (resource, change) in document.resources().iter().zip(changes) {
        let effects = effects(change);
        for claim in claims_of(resource) {
            let hash = hash_of(&claim, state, hash_key);
            let effect = effects.get(&claim).copied().unwrap_or(Effect::None);
            let baseline = claims.held.get(&claim).map(|it| as_keyed(*it, &claim, state, &hash));
            comparison.add(claim, effect, baseline, &hash);
            comparison.exported.push(hash);
        }
    }
    for (kind, key) in &pruning.deleted {
        let claim = Claim::resource(kind, key);
        let hash = hash_of(&claim, state, hash_key);
        let baseline = claims.dropped.get(&claim).map(|it| as_keyed(*it, &claim, state, &hash));
        comparison.exported.push(Digest::of_json(&(&claim, &hash)));
        comparison.add(claim, Effect::Deletes, baseline, &hash);
    }
    comparison
}

/// Format 1 stored the plain hash of a value, even if a part of it is hidden.
fn as_keyed(stored: Baseline, claim: &Claim, state: &State, hash: &Digest) -> Baseline {
    let keyed = Baseline::of(hash);
    let is_plain = || stored == Baseline::of(&Digest::of_json(&value_of(claim, state)));
    if stored == keyed || is_plain() { keyed } else { stored }
}

impl Comparison {
    fn add(&mut self, claim: Claim, effect: Effect, baseline: Option<Baseline>, hash: &Digest) {
        let current = Baseline::of(hash);
        match classify(effect, baseline, current) {
            Finding::Matches => self.matching.push((claim, current)),
            Finding::Edit => {}
            Finding::Drift => self.drift.push(claim),
            Finding::Takeover => self.takeovers.push(claim),
        }
    }

    /// A config holds each claim that has matched its document.
    pub fn noted_in(&self, mut claims: Claims) -> Claims {
        claims.held.extend(self.matching.iter().cloned());
        claims.listed.retain(|claim| !claims.held.contains_key(claim));
        claims
    }
}

/// For each claim that a create or an update touches.
fn effects(change: &Change) -> BTreeMap<Claim, Effect> {
    let mut effects = BTreeMap::new();
    if change.action != Action::NoOp && !change.kind.is_singleton() {
        effects.insert(Claim::resource(&change.kind, &change.key), Effect::Harmless);
    }
    for field in &change.fields {
        let claim = match pointer::segments(&field.pointer).nth(1) {
            Some(name) if change.kind.is_singleton() => Claim::field(&change.kind, &name),
            _ => Claim::resource(&change.kind, &change.key),
        };
        if overwrites(&claim, field) {
            effects.insert(claim, Effect::Overwrites);
        } else {
            effects.entry(claim).or_insert(Effect::Harmless);
        }
    }
    effects
}

fn overwrites(claim: &Claim, change: &FieldChange) -> bool {
    let was_chosen = match claim.claimed() {
        Claimed::Resource { .. } => true,
        Claimed::Field { kind, field } => {
            with_defaults(&kind, &Value::object::<&str>([])).get(field) != Some(&change.before)
        }
    };
    was_chosen && change.assess(&claim.kind()).risk > Risk::Low
}

#[cfg(test)]
mod tests {
    use super::{
        Effect::{Deletes, Harmless, Overwrites},
        Finding::*,
        *,
    };

    #[test]
    fn a_difference_is_drift_if_the_environment_has_moved_since_the_config_held_it() {
        let (current, earlier) = (Baseline::Hash(1), Baseline::Hash(2));
        for (effect, baseline, expected) in [
            (Effect::None, None, Matches),
            (Effect::None, Some(earlier), Matches),
            (Harmless, None, Edit),
            (Harmless, Some(current), Edit),
            (Harmless, Some(earlier), Drift),
            (Harmless, Some(Baseline::Unseen), Drift),
            (Overwrites, None, Takeover),
            (Overwrites, Some(current), Edit),
            (Overwrites, Some(earlier), Drift),
            (Deletes, Some(current), Edit),
            (Deletes, Some(earlier), Drift),
            (Deletes, None, Drift),
            (Deletes, Some(Baseline::Found), Takeover),
        ] {
            assert_eq!(classify(effect, baseline, current), expected, "{effect:?} {baseline:?}");
        }
    }
}
