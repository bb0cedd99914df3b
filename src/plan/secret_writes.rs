//! Which secrets an apply sends.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{SECRET_REQUIRED, Warning};
use crate::document::{Kind, ResourceId, Text, Value, secrets};

/// A secret that the apply sends. The value is never part of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretWrite {
    pub kind: Kind,
    pub key: Text,
    pub pointer: String,
    /// The placeholder's name, which says where the value is found.
    pub name: String,
    pub reason: SecretReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum SecretReason {
    /// The environment has no value yet.
    Required,
    /// The value replaces the one that the environment has.
    Rotation,
}

impl SecretWrite {
    pub fn id(&self) -> ResourceId {
        ResourceId::new(&self.kind, &self.key)
    }
}

/// Of the placeholders in `specs`: those that a plan's `warnings` ask for, and those to be rotated.
pub fn secret_writes<'a>(
    specs: impl IntoIterator<Item = (&'a Kind, &'a Text, &'a Value)>,
    warnings: &[Warning],
    is_rotated: impl Fn(&SecretWrite) -> bool,
) -> Vec<SecretWrite> {
    let warnings = warnings.iter().filter(|warning| warning.code == SECRET_REQUIRED);
    let required: BTreeSet<_> =
        warnings.map(|it| (it.kind.as_str(), it.key.as_str(), it.pointer.as_str())).collect();
    let mut writes = Vec::new();
    for (kind, key, spec) in specs {
        for (pointer, name) in secrets::placeholders(kind, spec) {
            let is_required = required.contains(&(kind.as_str(), key.as_str(), pointer.as_str()));
            let reason = if is_required { SecretReason::Required } else { SecretReason::Rotation };
            let write = SecretWrite {
                kind: kind.clone(),
                key: key.clone(),
                pointer,
                name: name.into(),
                reason,
            };
            if is_required || is_rotated(&write) {
                writes.push(write);
            }
        }
    }
    writes
}
