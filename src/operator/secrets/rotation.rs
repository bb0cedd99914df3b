//! Which of the secrets that an environment has are to be replaced.

use std::collections::{BTreeMap, BTreeSet};

use super::{HashKey, Pins, Slots};
use crate::{
    crd::{Fingerprint, KnownSecret, SecretPlace},
    document::{ResourceId, secrets::holds_secret},
    plan::State,
};

/// What a config's status knows of the secrets that the environment has.
pub type Known = BTreeMap<SecretPlace, KnownSecret>;
/// Each secret to replace, with its new value if there is one.
pub type Rotations = BTreeMap<SecretPlace, Option<Fingerprint>>;

/// A person's request to send secrets again.
pub struct Request<'a> {
    /// Empty means all.
    resources: BTreeSet<&'a str>,
}

impl<'a> Request<'a> {
    /// The annotation is any word, and then the `kind/key` of each resource meant.
    pub fn parse(annotation: &'a str) -> Self {
        Self { resources: annotation.split_whitespace().skip(1).collect() }
    }

    fn covers(&self, id: &ResourceId) -> bool {
        self.resources.is_empty() || self.resources.contains(id.to_string().as_str())
    }
}

/// Brings what is known up to date with the document's placeholders and the export.
pub fn known(
    earlier: &Known,
    slots: &Slots,
    state: &State,
    key: &HashKey,
    request: Option<&Request>,
) -> Known {
    let mut known = Known::new();
    for (place, slot) in slots.iter() {
        let Some(stored) = state.get(&slot.id.kind, &slot.id.key) else { continue };
        let mut secret = earlier.get(place).cloned().unwrap_or_default();
        if !secret.verified && !holds_secret(&stored.spec, &slot.pointer) {
            continue;
        }
        // A value that the environment had first is adopted, never overwritten.
        if !secret.fingerprint.as_ref().is_some_and(|fingerprint| key.has_made(fingerprint)) {
            secret.fingerprint = slot.fingerprint.clone();
            secret.verified = false;
        }
        secret.rotation_requested |= request.is_some_and(|request| request.covers(slot.id));
        known.insert(place.clone(), secret);
    }
    known
}

pub fn rotations(known: &Known, slots: &Slots) -> Rotations {
    let mut rotations = Rotations::new();
    for (place, slot) in slots.iter() {
        let Some(secret) = known.get(place) else { continue };
        let has_new_value = slot.fingerprint.is_some() && slot.fingerprint != secret.fingerprint;
        if has_new_value || secret.rotation_requested {
            rotations.insert(place.clone(), slot.fingerprint.clone());
        }
    }
    rotations
}

/// The resources with a secret that the operator has not sent.
pub fn unverified(known: &Known, slots: &Slots) -> Vec<ResourceId> {
    let places = known.iter().filter(|(_, secret)| !secret.verified);
    places.filter_map(|(place, _)| Some(slots.get(place)?.id.clone())).collect()
}

/// What is known of the secrets that an applied plan has sent.
pub fn sent(pins: &Pins) -> impl Iterator<Item = (SecretPlace, KnownSecret)> {
    pins.iter().map(|(place, pin)| {
        let fingerprint = pin.fingerprint.clone();
        (place.clone(), KnownSecret { fingerprint, verified: true, rotation_requested: false })
    })
}
