//! The hashes and names that statuses keep. Each is a type of its own, so that no two are mixed up.

use serde::{Deserialize, Serialize};

use super::fields::string_schema;
use crate::{
    document::{Kind, Text},
    plan::Digest,
};

macro_rules! stored_as_string {
    ($($(#[$about:meta])* $name:ident($inner:ty);)+) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        string_schema!($name);
    )+};
}

stored_as_string! {
    /// Of the document, `prune` and the environment. Any change to it ends a plan.
    SourceHash(Digest);
    /// Of the source and all else that a plan depends on. A change to it needs a new request.
    InputsHash(Digest);
    /// Of a plan's changes alone, whatever led to them.
    IntentHash(Digest);
    /// A keyed hash of a secret's value.
    Fingerprint(String);
    /// A keyed hash that shows that the operator wrote a plan's status.
    Seal(String);
}

/// Where a placeholder is: `kind/key/pointer`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SecretPlace(String);

string_schema!(SecretPlace);

impl SecretPlace {
    pub fn new(kind: &Kind, key: &Text, pointer: &str) -> Self {
        Self(format!("{kind}/{key}{pointer}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
