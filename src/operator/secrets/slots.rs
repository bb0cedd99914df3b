//! The placeholders of a document, each with the value that it names.

use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};

use super::{HashKey, SecretSources};
use crate::{
    api::SecretValue,
    crd::{Fingerprint, PinnedSecret, SecretPlace},
    document::{Document, ResourceId, secrets::placeholders},
    plan::SecretWrite,
};

/// The secrets that a plan sends.
pub type Pins = BTreeMap<SecretPlace, PinnedSecret>;

/// One placeholder.
pub struct Slot<'a> {
    pub id: &'a ResourceId,
    pub pointer: String,
    /// The key in the config's Secrets.
    pub name: &'a str,
    /// Or why there is none, and what to do.
    pub value: Result<&'a SecretString, String>,
    pub fingerprint: Option<Fingerprint>,
}

pub struct Slots<'a>(BTreeMap<SecretPlace, Slot<'a>>);

impl<'a> Slots<'a> {
    pub fn of(
        document: &'a Document,
        sources: &'a SecretSources,
        key: &HashKey,
        config_uid: &str,
    ) -> Self {
        let mut slots = BTreeMap::new();
        for resource in document.resources() {
            let id = &resource.id;
            for (pointer, name) in placeholders(&id.kind, &resource.spec) {
                let place = SecretPlace::new(&id.kind, &id.key, &pointer);
                let value = sources.value(name);
                let fingerprint = match value {
                    Ok(value) => Some(key.fingerprint(config_uid, &place, value.expose_secret())),
                    Err(_) => None,
                };
                slots.insert(place, Slot { id, pointer, name, value, fingerprint });
            }
        }
        Self(slots)
    }

    pub fn get(&self, place: &SecretPlace) -> Option<&Slot<'a>> {
        self.0.get(place)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SecretPlace, &Slot<'a>)> {
        self.0.iter()
    }

    /// Each write, with the value that it has now if it has one.
    pub fn pins(&self, writes: &[SecretWrite]) -> Pins {
        let pin = |write: &SecretWrite| {
            let place = SecretPlace::new(&write.kind, &write.key, &write.pointer);
            let fingerprint = self.get(&place).and_then(|slot| slot.fingerprint.clone());
            (place, PinnedSecret { reason: write.reason, fingerprint })
        };
        writes.iter().map(pin).collect()
    }

    /// A resource whose value is no longer the one that was pinned.
    pub fn changed_since(&self, pins: &Pins) -> Option<&'a ResourceId> {
        pins.iter().find_map(|(place, pin)| {
            let slot = self.get(place)?;
            (pin.fingerprint.as_ref()? != slot.fingerprint.as_ref()?).then_some(slot.id)
        })
    }

    /// The values to send. A slot without a value is left out, which the gates have ruled out.
    pub fn values(&self, pins: &Pins) -> Vec<SecretValue> {
        let values = pins.keys().filter_map(|place| {
            let slot = self.get(place)?;
            Some(SecretValue {
                kind: slot.id.kind.clone(),
                key: slot.id.key.clone(),
                pointer: slot.pointer.clone(),
                value: (*slot.value.as_ref().ok()?).clone(),
            })
        });
        values.collect()
    }
}
