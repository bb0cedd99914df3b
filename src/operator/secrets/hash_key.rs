//! The operator's own key. With it a status can remember a secret without revealing it, and a plan
//! can show that the operator made it.

use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;

use crate::{
    crd::{Fingerprint, KeenauthPlanStatus, Seal, SecretPlace},
    document::{Value, hidden},
};

#[derive(Clone)]
pub struct HashKey {
    mac: Hmac<Sha256>,
    /// Starts each fingerprint, so that one made with a lost key is not taken for another value.
    id: String,
}

impl HashKey {
    pub fn new(bytes: &[u8]) -> Self {
        let mac = Hmac::new_from_slice(bytes).expect("HMAC takes a key of any length");
        let mut key = Self { mac, id: String::new() };
        key.id = format!("{}:", &key.hash(&"id")[..6]);
        key
    }

    pub fn hash(&self, value: &impl Serialize) -> String {
        let json = serde_json::to_vec(value).expect("our types are always valid JSON");
        hex::encode(&self.mac.clone().chain_update(json).finalize().into_bytes()[..16])
    }

    /// The value with a keyed hash for each hidden one in it. Only that goes into the plain hashes of a
    /// status, or they could be used to test guesses.
    pub fn masked(&self, value: &Value) -> Value {
        let mask = |scalar: &Value, hidden: Option<hidden::Surroundings>| {
            hidden.map(|_| Value::from(self.hash(scalar).as_str()))
        };
        hidden::rewrite(value, false, &mask).unwrap_or_else(|| value.clone())
    }

    /// Equal values in different places have different fingerprints.
    pub fn fingerprint(&self, config_uid: &str, place: &SecretPlace, value: &str) -> Fingerprint {
        let hash = self.hash(&("secret", (config_uid, place), value));
        Fingerprint(format!("{}{hash}", self.id))
    }

    pub fn has_made(&self, fingerprint: &Fingerprint) -> bool {
        fingerprint.0.starts_with(&self.id)
    }

    /// Ties a status to the plan object with this UID, whose spec cannot change.
    pub fn seal(&self, uid: &str, status: &mut KeenauthPlanStatus) {
        let seal = self.seal_of(uid, status);
        if let Some(basis) = &mut status.basis {
            basis.seal = seal;
        }
    }

    pub fn has_sealed(&self, uid: &str, status: &KeenauthPlanStatus) -> bool {
        status.basis.as_ref().is_some_and(|basis| basis.seal == self.seal_of(uid, status))
    }

    fn seal_of(&self, uid: &str, status: &KeenauthPlanStatus) -> Seal {
        let basis =
            status.basis.as_ref().map(|basis| (&basis.source, &basis.inputs, &basis.secrets));
        Seal(self.hash(&("seal", uid, &status.id, status.phase, basis)))
    }
}
