//! Takes hidden values out of a plan's changes.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{FieldChange, Plan};
use crate::document::{
    Value,
    hidden::{self, Surroundings},
    marker, secrets,
};

/// A hash for [`Changeset::new`](super::Changeset::new) whose key is random and is never kept, for
/// changes that are only shown.
pub fn random_hash() -> impl Fn(&str) -> String {
    let mut key = [0; 32];
    getrandom::fill(&mut key).expect("the system has random numbers");
    let mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
    move |text| hex::encode(&mac.clone().chain_update(text).finalize().into_bytes()[..16])
}

/// Replaces scalars in place, as [`hidden::rewrite`] does. Returns whether it replaced any.
pub(super) fn in_value(
    value: &mut Value,
    is_under_secret_name: bool,
    replace: &impl Fn(&Value, Option<Surroundings>) -> Option<Value>,
) -> bool {
    let Some(new) = hidden::rewrite(value, is_under_secret_name, replace) else { return false };
    *value = new;
    true
}

/// The same for both sides of each field, whose name is in its pointer.
pub(super) fn in_fields(
    fields: &mut [FieldChange],
    replace: &impl Fn(&Value, Option<Surroundings>) -> Option<Value>,
) -> bool {
    let mut any = false;
    for field in fields {
        let is_secret = hidden::is_under_secret_name(&field.pointer);
        // What a placeholder takes the place of is the secret itself, whatever its name.
        let was_secret = is_secret || secrets::placeholder_name(&field.after).is_some();
        any |= in_value(&mut field.before, was_secret, replace);
        any |= in_value(&mut field.after, is_secret, replace);
    }
    any
}

impl Plan {
    /// The plan to print as JSON, with `(hidden)` for each hidden value.
    pub fn for_display(mut self) -> Self {
        let replace = |_: &Value, hidden: Option<Surroundings>| hidden.map(marker::shown);
        for change in &mut self.changes {
            in_fields(&mut change.fields, &replace);
            if let Some(spec) = &mut change.spec {
                in_value(spec, false, &replace);
            }
        }
        self
    }
}
