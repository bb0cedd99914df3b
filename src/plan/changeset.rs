//! What a person reviews: every change but `no_op`, with both sides, and the secrets to send.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    Action, Assessment, FieldChange, Plan, Risk, SecretWrite, State, Summary, diff, risk::assessed,
    secret_writes::secret_writes,
};
use crate::document::{Document, Kind, Resource, ResourceId, Text, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changeset {
    /// In the plan's order.
    pub steps: Vec<Step>,
    pub secret_writes: Vec<SecretWrite>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub kind: Kind,
    pub key: Text,
    pub action: Action,
    pub object_version: Option<u64>,
    /// The differences of an update, as the environment gave them.
    pub fields: Vec<FieldChange>,
    /// `null` for a create.
    pub before: Value,
    /// `null` for a delete.
    pub after: Value,
}

impl Step {
    /// The risk of its most dangerous field.
    pub fn assess(&self) -> Assessment {
        match self.action {
            Action::Delete => assessed(Risk::Destructive, format!("deletes the {}", self.kind)),
            Action::Create => assessed(Risk::Sensitive, format!("adds a new {}", self.kind)),
            Action::Update | Action::NoOp => (self.fields.iter().rev())
                .map(|field| field.assess(&self.kind))
                .max_by_key(|assessment| assessment.risk)
                .unwrap_or_else(|| assessed(Risk::Sensitive, "changes in a way that is not shown")),
        }
    }

    pub fn id(&self) -> ResourceId {
        ResourceId::new(&self.kind, &self.key)
    }
}

impl Changeset {
    /// A plan does not say what a deleted resource holds, so that comes from `state`.
    pub fn new(plan: &Plan, state: &State) -> Self {
        let mut changeset = Self::default();
        for change in plan.changes.iter().filter(|change| change.action != Action::NoOp) {
            let (kind, key) = (&change.kind, &change.key);
            let after = change.spec.clone().unwrap_or_default();
            let before = match change.action {
                Action::Update => diff::revert(&after, &change.fields),
                Action::Delete => state.get(kind, key).map(|s| s.spec.clone()).unwrap_or_default(),
                Action::Create | Action::NoOp => Value::Null,
            };
            changeset.steps.push(Step {
                kind: kind.clone(),
                key: key.clone(),
                action: change.action,
                object_version: change.object_version,
                fields: change.fields.clone(),
                before,
                after,
            });
        }
        let specs = changeset.steps.iter().map(|step| (&step.kind, &step.key, &step.after));
        changeset.secret_writes = secret_writes(specs, &plan.warnings, |_| false);
        changeset
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.secret_writes.is_empty()
    }

    /// Its `no_op` is 0: a changeset holds only what changes.
    pub fn summary(&self) -> Summary {
        self.steps.iter().map(|step| step.action).collect()
    }

    /// The highest risk in it. Sending a secret is sensitive.
    pub fn risk(&self) -> Risk {
        let secrets = (!self.secret_writes.is_empty()).then_some(Risk::Sensitive);
        self.steps.iter().map(|step| step.assess().risk).chain(secrets).max().unwrap_or_default()
    }

    /// Pairs of a delete and a create that look like one resource under a new key: the same
    /// kind, and the same `name` or else the same spec apart from it.
    pub fn likely_renames(&self) -> Vec<(&Step, &Step)> {
        fn marks<'s>(step: &'s Step, spec: &Value) -> impl Iterator<Item = (&'s Kind, Value)> {
            let rest = spec.as_object().map(|spec| spec.with("name", None).into());
            [spec.get("name").cloned(), rest].into_iter().flatten().map(|mark| (&step.kind, mark))
        }
        let with = |action| self.steps.iter().filter(move |step| step.action == action);
        let mut deleted = std::collections::BTreeMap::new();
        for step in with(Action::Delete) {
            deleted.extend(marks(step, &step.before).map(|mark| (mark, step)));
        }
        let mut paired = BTreeSet::new();
        let pairs = with(Action::Create).filter(|_| !deleted.is_empty()).filter_map(|new| {
            let mut candidates = marks(new, &new.after).filter_map(|mark| deleted.get(&mark));
            Some((*candidates.find(|old| paired.insert(old.id()))?, new))
        });
        pairs.collect()
    }

    /// The document that takes these changes back, given the document that is in force: created
    /// resources go, and updated and deleted ones return to what they were.
    pub fn undo(&self, current: &Document) -> Value {
        let written = current.resources().iter().map(|r| (r.id.clone(), r.spec.clone()));
        let mut specs: std::collections::BTreeMap<_, _> = written.collect();
        for step in &self.steps {
            let before = match specs.remove(&step.id()) {
                _ if step.action == Action::Create => continue,
                // Only the fields that the plan changed: the others may be another config's.
                spec if step.kind.is_singleton() => {
                    diff::revert(&spec.unwrap_or_default(), &step.fields)
                }
                _ => step.before.clone(),
            };
            specs.insert(step.id(), before);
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
}
