//! What a person reviews: every change but `no_op`, with both sides, and the secrets to send.

use serde::{Deserialize, Serialize};

use super::{
    Action, Assessment, FieldChange, Plan, Risk, SecretWrite, State, Summary, diff, hide,
    risk::assessed, secret_writes::secret_writes,
};
use crate::document::{Kind, ResourceId, Text, Value, hidden::Surroundings, marker};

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

    /// Puts a marker in place of each hidden value. `ordinary` may replace any other scalar.
    fn hide(&mut self, hash: &dyn Fn(&str) -> String, ordinary: fn(&Value) -> Option<Value>) {
        let Self { kind, key, action, fields, before, after, .. } = self;
        let replace = |scalar: &Value, hidden: Option<Surroundings>| {
            let Some(around) = hidden else { return ordinary(scalar) };
            // Without its place, so that an item of a list is still itself when it moves.
            let named = Value::array([kind.as_str().into(), key.as_str().into(), scalar.clone()]);
            Some(marker::new(&hash(&named.to_json()), around))
        };
        let in_fields = hide::in_fields(fields, &replace);
        let in_after = hide::in_value(after, false, &replace);
        if *action != Action::Update {
            hide::in_value(before, false, &replace);
        } else if in_fields || in_after {
            *before = diff::revert(after, fields);
        }
    }
}

impl Changeset {
    /// A plan does not say what a deleted resource holds, so that comes from `state`.
    ///
    /// Each hidden value becomes a marker that carries its `hash`, so that a digest covers the
    /// value. The hash must be keyed, or a stored plan could be used to test guesses.
    pub fn new(plan: &Plan, state: &State, hash: &dyn Fn(&str) -> String) -> Self {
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
        for step in &mut changeset.steps {
            step.hide(hash, marker::escape_lookalike);
        }
        changeset
    }

    /// Hides what an earlier release stored in the clear.
    pub(super) fn hide_stored(&mut self) {
        let hash = hide::random_hash();
        for step in &mut self.steps {
            step.hide(&hash, |_| None);
        }
    }

    /// The changes to print as JSON or YAML, with `(hidden)` for each marker. Hidden values then
    /// all look alike, so risk is judged before this.
    pub fn for_display(mut self) -> Self {
        for step in &mut self.steps {
            let fields = step.fields.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]);
            for value in fields.chain([&mut step.before, &mut step.after]) {
                *value = marker::without_hashes(value);
            }
        }
        self
    }

    pub fn has_hidden_values(&self) -> bool {
        self.steps.iter().any(|step| marker::is_in(&step.before) || marker::is_in(&step.after))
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
}
