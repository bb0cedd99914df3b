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
        any |= in_replaced(&mut field.before, &field.after, is_secret, replace);
        any |= in_value(&mut field.after, is_secret, replace);
    }
    any
}

/// What a placeholder takes the place of is the secret itself, whatever its name. A list changes
/// whole, so that may be deep in it.
fn in_replaced(
    before: &mut Value,
    after: &Value,
    is_under_secret_name: bool,
    replace: &impl Fn(&Value, Option<Surroundings>) -> Option<Value>,
) -> bool {
    let is_placeholder = secrets::placeholder_name(after).is_some();
    let mut any = false;
    match &*before {
        _ if is_under_secret_name || is_placeholder => return in_value(before, true, replace),
        Value::Array(items) if has_placeholder(after) => {
            let mut items = items.to_vec();
            for (index, item) in items.iter_mut().enumerate() {
                let after = after.items().get(index).unwrap_or(&Value::Null);
                any |= in_replaced(item, after, false, replace);
            }
            *before = Value::array(items);
        }
        Value::Object(object)
            if has_placeholder(after) && secrets::placeholder_name(before).is_none() =>
        {
            let mut members = Vec::from_iter(object.iter().map(|(name, it)| (name, it.clone())));
            for (name, member) in &mut members {
                let after = after.get(name).unwrap_or(&Value::Null);
                any |= in_replaced(member, after, hidden::is_secret_name(name), replace);
            }
            *before = Value::object(members);
        }
        _ => return in_value(before, false, replace),
    }
    any
}

fn has_placeholder(value: &Value) -> bool {
    secrets::placeholder_name(value).is_some()
        || value.items().iter().any(has_placeholder)
        || value.members().any(|(_, member)| has_placeholder(member))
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
