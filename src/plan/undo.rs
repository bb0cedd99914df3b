//! The document that takes a changeset back.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Changeset, diff};
use crate::document::{Document, Kind, Resource, ResourceId, Value, marker, pointer};

impl Changeset {
    /// The document that takes these changes back, given the document that is in force: created
    /// resources go, and updated and deleted ones return to what they were. In place of a hidden
    /// value it keeps what `current` has.
    pub fn undo(&self, current: &Document) -> Value {
        let written = current.resources().iter().map(|r| (r.id.clone(), r.spec.clone()));
        let mut specs: BTreeMap<_, _> = written.collect();
        for step in &self.steps {
            let written = specs.remove(&step.id());
            if step.action == Action::Create {
                continue;
            }
            let before = if step.kind.is_singleton() {
                // Only the fields that the plan changed: the others may be another config's.
                diff::revert(&written.clone().unwrap_or_default(), &step.fields)
            } else {
                step.before.clone()
            };
            specs.extend(without_markers(&before, written.as_ref()).map(|spec| (step.id(), spec)));
        }
        // Listing the kinds lets prune remove the last resource of one.
        let kinds: BTreeSet<&Kind> =
            current.kinds().iter().chain(self.steps.iter().map(|step| &step.kind)).collect();
        let entries = specs.into_iter().map(|(id, spec)| Resource::entry(&id.kind, &id.key, spec));
        Value::object([
            ("version", 1.into()),
            ("kinds", Value::array(kinds.into_iter().map(|kind| kind.as_str().into()))),
            ("resources", Value::array(entries)),
        ])
    }

    /// The places that [`Self::undo`] cannot take back, because what they held is hidden.
    pub fn hidden_from_undo(&self) -> Vec<(ResourceId, String)> {
        let mut places = Vec::new();
        for step in &self.steps {
            if step.action == Action::Delete {
                let hidden = step.before.members().filter(|(_, value)| marker::is_in(value));
                places.extend(
                    hidden.map(|(name, _)| (step.id(), pointer::SPEC.member(name).to_string())),
                );
            }
            let hidden = step.fields.iter().filter(|field| marker::is_in(&field.before));
            places.extend(hidden.map(|field| (step.id(), field.pointer.clone())));
        }
        places
    }
}

/// `before` with what is `written` in place of each marker. A list is taken whole, since its items
/// may have moved.
fn without_markers(before: &Value, written: Option<&Value>) -> Option<Value> {
    if !marker::is_in(before) {
        return Some(before.clone());
    }
    let (Value::Object(object), None | Some(Value::Object(_))) = (before, written) else {
        return written.cloned();
    };
    let members = object.iter().filter_map(|(name, member)| {
        Some((name, without_markers(member, written.and_then(|it| it.get(name)))?))
    });
    Some(Value::object(members))
}
