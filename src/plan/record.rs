//! The one byte string that is shown, approved and applied, and its hash.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::Changeset;

/// Stored plans carry it, so that a later release can tell which layout it reads.
const FORMAT: u32 = 1;

/// `sha256:` and 64 hexadecimal digits.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(format!("sha256:{}", hex::encode(Sha256::digest(bytes))))
    }

    /// The hash of a value's JSON.
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(&serde_json::to_vec(value).expect("our types are always valid JSON"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The hexadecimal digits alone.
    pub fn hex(&self) -> &str {
        self.0.strip_prefix("sha256:").unwrap_or(&self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// It holds no `cfgp_` id and no time, so a plan that is renewed keeps its digest, and no secret
/// value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The KeenauthPlan's name, which is never used again, so neither is an approval.
    pub name: String,
    pub config_uid: String,
    pub environment_id: String,
    pub prune: bool,
    pub changeset: Changeset,
}

#[derive(Serialize, Deserialize)]
struct Versioned<R> {
    format: u32,
    plan: R,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the stored plan does not match its digest")]
    Tampered,
    #[error("the stored plan has format {0}, which this version cannot read; upgrade it")]
    Format(u32),
    #[error("the stored plan is unreadable: {0}")]
    Unreadable(#[from] serde_json::Error),
}

impl Record {
    pub fn to_bytes(&self) -> Vec<u8> {
        let versioned = Versioned { format: FORMAT, plan: self };
        serde_json::to_vec(&versioned).expect("a record is always valid JSON")
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.to_bytes())
    }

    /// The record to print as JSON or YAML. If it has hidden values, its digest is another.
    pub fn for_display(self) -> Self {
        Self { changeset: self.changeset.for_display(), ..self }
    }

    /// Reads bytes only if they are the ones that `digest` names. Hidden values come back as
    /// markers with new hashes, also those that an earlier release stored in the clear.
    pub fn from_bytes(bytes: &[u8], digest: &Digest) -> Result<Self, RecordError> {
        if Digest::of(bytes) != *digest {
            return Err(RecordError::Tampered);
        }
        let stored: Versioned<&serde_json::value::RawValue> = serde_json::from_slice(bytes)?;
        if stored.format != FORMAT {
            return Err(RecordError::Format(stored.format));
        }
        let mut record: Self = serde_json::from_str(stored.plan.get())?;
        record.changeset.hide_stored();
        Ok(record)
    }
}
