//! Finds the fields of an export that change by themselves, such as the time of a last sign-in, and
//! leaves them out. Otherwise each change would cost a plan, and end one that waits. No I/O.
//!
//! A field *moves* when the export has another value for it, while the environment plans the same as
//! before and leaves it alone. One that has moved twice is ignored, until a plan touches it. If it
//! moved only where documents leave it out, then also until a document names it.

use std::collections::{BTreeSet, HashMap};

use crate::{
    crd::IgnoredField,
    document::{Kind, ResourceId, Value, pointer, with_defaults},
    plan::{Action, Change, Digest, Plan, State},
};

/// They are kept in a status.
const MOST_FIELDS: usize = 50;
/// In a pointer, every item of a list.
const EACH: &str = "*";

pub type IgnoredFields = BTreeSet<IgnoredField>;

/// A resource as it was when it was last planned.
struct Sighting {
    /// Of the spec that was sent and the change that came back.
    plan: Digest,
    exported: Value,
}

#[derive(Default)]
pub(super) struct Learner {
    pub ignored: IgnoredFields,
    moved_once: IgnoredFields,
    /// They have moved where documents leave them out, but another document names them.
    named_elsewhere: IgnoredFields,
    /// Only resources that have fields which their document does not name.
    sightings: HashMap<ResourceId, Sighting>,
}

impl Learner {
    pub fn new(ignored: IgnoredFields) -> Self {
        Self { ignored, ..Self::default() }
    }

    /// `plan` is the environment's answer to `document`, and `export` the newest that we have.
    pub fn learn(&mut self, document: &Value, plan: &Plan, export: &State) {
        let sent = State::from_export(document).unwrap_or_default();
        let mut moved = IgnoredFields::new();
        for change in &plan.changes {
            let sent = sent.get(&change.kind, &change.key).map(|sent| &sent.spec);
            let is_named =
                |field: &IgnoredField| !field.even_if_named && names(change, sent, field);
            self.named_elsewhere.extend(self.ignored.extract_if(.., is_named));
            self.ignored.retain(|field| !touches(change, field));
            self.moved_once.retain(|field| !touches(change, field));
            // A field that one config leaves out of a singleton may be another's.
            if let Some(exported) = export.get(&change.kind, &change.key)
                && !change.kind.is_singleton()
            {
                moved.extend(self.note_sighting(change, sent, &exported.spec));
            }
        }
        for field in moved.difference(&self.named_elsewhere) {
            let has_moved_before = !self.moved_once.insert(field.clone());
            if has_moved_before && self.ignored.len() < MOST_FIELDS {
                self.ignored.insert(field.clone());
            }
        }
        // Sweeping only when the map would have to grow keeps the cost constant.
        if self.sightings.len() == self.sightings.capacity() {
            self.sightings.retain(|id, _| export.get(&id.kind, &id.key).is_some());
        }
    }

    /// Returns the fields that have moved since the last sighting.
    fn note_sighting(
        &mut self,
        change: &Change,
        sent: Option<&Value>,
        exported: &Value,
    ) -> Vec<IgnoredField> {
        let id = ResourceId::new(&change.kind, &change.key);
        let earlier = self.sightings.remove(&id);
        let named = named_fields(&change.kind, sent, exported);
        if !has_unnamed(exported, &named) {
            return Vec::new();
        }
        // A delete touches no field, so only its version shows that the resource is the same.
        let version = change.object_version.filter(|_| change.action == Action::Delete);
        let plan = Digest::of_json(&(sent, change.action, &change.fields, version));
        let mut pointers = BTreeSet::new();
        if let Some(earlier) = earlier.filter(|earlier| earlier.plan == plan) {
            find_moved(&earlier.exported, exported, Some(&named), &pointer::SPEC, &mut pointers);
        }
        self.sightings.insert(id, Sighting { plan, exported: exported.clone() });
        let fields = pointers.into_iter().map(|pointer| {
            let field =
                IgnoredField { kind: change.kind.to_string(), pointer, even_if_named: false };
            IgnoredField { even_if_named: names(change, sent, &field), ..field }
        });
        fields.filter(|field| !touches(change, field)).collect()
    }
}

/// The fields that are never ignored: those of the spec that was sent, with its defaults, or for a
/// delete all that our table knows.
fn named_fields(kind: &Kind, sent: Option<&Value>, exported: &Value) -> Value {
    let is_known = |name| kind.table().is_none_or(|table| table.field(name).is_some());
    let spec = sent.map_or_else(|| exported.clone(), |sent| with_defaults(kind, sent));
    // A document that began as an export holds an old value of each field that moves.
    let is_copy = |name, value: &Value| value.depth() == 0 && exported.get(name) != Some(value);
    let named = spec
        .members()
        .filter(|(name, value)| is_known(name) || sent.is_some() && !is_copy(name, value));
    Value::object(named.map(|(name, value)| (name, value.clone())))
}

/// `named` is what a document has at the same place.
fn has_unnamed(exported: &Value, named: &Value) -> bool {
    let is_unnamed =
        |(name, member)| named.get(name).is_none_or(|named| has_unnamed(member, named));
    let mut items = exported.items().iter().zip(named.items());
    exported.members().any(is_unnamed) || items.any(|(item, named)| has_unnamed(item, named))
}

fn find_moved(
    earlier: &Value,
    later: &Value,
    named: Option<&Value>,
    at: &pointer::Path,
    found: &mut BTreeSet<String>,
) {
    if earlier == later {
        return;
    }
    if named.is_none() && later.as_object().is_none() {
        found.insert(at.to_string());
    }
    for (name, later) in later.members() {
        if let Some(earlier) = earlier.get(name) {
            find_moved(earlier, later, named.and_then(|it| it.get(name)), &at.member(name), found);
        }
    }
    let items = earlier.items().iter().zip(later.items());
    for ((earlier, later), named) in items.zip(named.map_or(&[][..], Value::items)) {
        find_moved(earlier, later, Some(named), &at.member(EACH), found);
    }
}

/// Whether the spec that was sent for a change gives that field a value.
fn names(change: &Change, sent: Option<&Value>, field: &IgnoredField) -> bool {
    let path = Vec::from_iter(pointer::segments(&field.pointer).skip(1));
    change.kind.as_str() == field.kind && sent.is_some_and(|sent| without(sent, &path) != *sent)
}

/// Whether a change is to that field, or to something in it.
fn touches(change: &Change, field: &IgnoredField) -> bool {
    let is_within = |pointer: &str| {
        pointer
            .strip_prefix(&field.pointer)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    change.kind.as_str() == field.kind && change.fields.iter().any(|it| is_within(&it.pointer))
}

/// The entries of an export, without the ignored fields.
pub(super) fn without_ignored(entries: &[Value], ignored: &IgnoredFields) -> Vec<Value> {
    let mut entries = entries.to_vec();
    for IgnoredField { kind, pointer, .. } in ignored {
        let path = Vec::from_iter(pointer::segments(pointer));
        for entry in &mut entries {
            if entry.get("kind").and_then(Value::as_str) == Some(kind) {
                *entry = without(entry, &path);
            }
        }
    }
    entries
}

fn without(value: &Value, path: &[String]) -> Value {
    match (value, path) {
        (Value::Object(object), [name]) => object.with(name, None).into(),
        (Value::Object(object), [name, rest @ ..]) => {
            object.with(name, object.get(name).map(|member| without(member, rest))).into()
        }
        (Value::Array(items), [each, rest @ ..]) if each == EACH => {
            Value::array(items.iter().map(|item| without(item, rest)))
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn document(spec: &str) -> Value {
        let entry = format!(r#"{{"kind": "connection", "key": "db", "spec": {spec}}}"#);
        let entry = if spec.is_empty() { "" } else { &entry };
        Value::from_json(format!(r#"{{"resources": [{entry}]}}"#).as_bytes()).unwrap()
    }

    /// In `exported` and `change`, `N` stands for the number of the plan.
    fn plan(learner: &mut Learner, number: u32, sent: &str, exported: &str, change: &str) {
        let numbered = |text: &str| text.replace('N', &number.to_string());
        let change = format!(r#"{{"kind": "connection", "key": "db", {}}}"#, numbered(change));
        let summary = json!({"create": 0, "update": 0, "delete": 0, "no_op": 0});
        let plan = format!(
            r#"{{"prune": false, "kinds": [], "summary": {summary}, "changes": [{change}]}}"#
        );
        let export = State::from_export(&document(&numbered(exported))).unwrap();
        learner.learn(&document(sent), &serde_json::from_str(&plan).unwrap(), &export);
    }

    const NO_OP: &str = r#""action": "no_op""#;
    const REMOVES: &str =
        r#""action": "update", "fields": [{"pointer": "/spec/used", "op": "remove"}]"#;

    #[test]
    fn a_field_is_ignored_once_three_plans_have_left_three_values_of_it_alone() {
        const DELETE: &str = r#""action": "delete", "object_version": 7"#;
        for (sent, exported, change, expected) in [
            ("{}", r#"{"used": N, "fixed": 1}"#, NO_OP, Some("/spec/used")),
            ("{}", r#"{"settings": {"a/b": {"c": N}}}"#, NO_OP, Some("/spec/settings/a~1b/c")),
            (r#"{"l": [{"a": 1}]}"#, r#"{"l": [{"a": 1, "b": N}]}"#, NO_OP, Some("/spec/l/*/b")),
            ("", r#"{"used": N}"#, DELETE, Some("/spec/used")),
            ("{}", r#"{"used": N}"#, REMOVES, None),
            (r#"{"used": 0}"#, r#"{"used": N}"#, NO_OP, Some("/spec/used")),
            (r#"{"name": "0"}"#, r#"{"name": "N", "fixed": 1}"#, NO_OP, None),
            ("{}", r#"{"display_name": "N", "fixed": 1}"#, NO_OP, None),
            ("", r#"{"settings": {"a": N}, "fixed": 1}"#, DELETE, None),
            ("", r#"{"used": N}"#, r#""action": "delete", "object_version": N"#, None),
        ] {
            let mut learner = Learner::default();
            for number in 1..=3 {
                assert_eq!(learner.ignored, IgnoredFields::new(), "{exported}");
                plan(&mut learner, number, sent, exported, change);
            }
            let pointers = Vec::from_iter(learner.ignored.iter().map(|it| it.pointer.as_str()));
            assert_eq!(pointers, Vec::from_iter(expected), "{exported}");
            let [one, other] = ["1", "2"].map(|number| {
                let export = document(&exported.replace('N', number));
                without_ignored(export.get("resources").unwrap().items(), &learner.ignored)
            });
            assert_eq!(one == other, expected.is_some(), "{exported}");
        }
    }

    #[test]
    fn a_field_counts_again_once_a_plan_touches_it_or_a_document_names_it() {
        let naming = r#"{"used": 0}"#;
        for (even_if_named, sent, change, stays) in [
            (false, "{}", NO_OP, true),
            (false, "{}", REMOVES, false),
            (false, naming, NO_OP, false),
            (true, naming, NO_OP, true),
            (true, naming, REMOVES, false),
        ] {
            let (kind, pointer) = ("connection".into(), "/spec/used".into());
            let mut learner = Learner::new([IgnoredField { kind, pointer, even_if_named }].into());
            plan(&mut learner, 1, sent, "{}", change);
            assert_eq!(learner.ignored.len(), usize::from(stays), "{sent}, {change}");
        }
    }

    #[test]
    fn a_field_that_a_document_names_is_not_learnt_again_from_one_that_leaves_it_out() {
        let mut learner = Learner::default();
        let is_ignored_after_moves = |learner: &mut Learner| {
            (1..=3).for_each(|number| plan(learner, number, "{}", r#"{"used": N}"#, NO_OP));
            !learner.ignored.is_empty()
        };
        assert!(is_ignored_after_moves(&mut learner));
        plan(&mut learner, 1, r#"{"used": 0}"#, "{}", NO_OP);
        assert!(!is_ignored_after_moves(&mut learner));
    }
}
