//! The field differences between two normalised specs, and the way back from them.

use std::collections::BTreeMap;

use super::{FieldChange, Op};
use crate::document::{
    Kind, Object, Value, limits,
    pointer::{self, Path},
    secrets,
};

/// Descends into objects and compares lists whole. Outside lists, two placeholders never differ.
pub(super) fn fields(kind: &Kind, before: &Value, after: &Value) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    if let (Value::Object(before), Value::Object(after)) = (before, after) {
        let secret = |name: &str| secrets::may_hold_placeholders(kind, name);
        objects(before, after, &pointer::SPEC, &secret, &mut changes);
    }
    changes
}

fn objects(
    before: &Object,
    after: &Object,
    at: &Path,
    may_be_secret: &dyn Fn(&str) -> bool,
    changes: &mut Vec<FieldChange>,
) {
    let (mut old, mut new) = (before.iter().peekable(), after.iter().peekable());
    while let Some(name) = old.peek().into_iter().chain(new.peek()).map(|(name, _)| *name).min() {
        let before = old.next_if(|(n, _)| *n == name).map(|(_, value)| value);
        let after = new.next_if(|(n, _)| *n == name).map(|(_, value)| value);
        if before == after {
            continue;
        }
        let (at, secret) = (at.member(name), may_be_secret(name));
        let is_placeholder =
            |v: Option<_>| secret && v.and_then(secrets::placeholder_name).is_some();
        let op = match (before, after, is_placeholder(before), is_placeholder(after)) {
            (_, _, true, true) => continue,
            (Some(Value::Object(before)), Some(Value::Object(after)), false, false)
                if at.length() <= limits::POINTER =>
            {
                objects(before, after, &at, &|_| secret, changes);
                continue;
            }
            (None, ..) => Op::Add,
            (_, None, ..) => Op::Remove,
            _ => Op::Replace,
        };
        let [before, after] = [before, after].map(|value| value.cloned().unwrap_or_default());
        changes.push(FieldChange { pointer: at.to_string(), op, before, after });
    }
}

/// The spec as it was before `changes` turned it into `after`.
pub(super) fn revert(after: &Value, changes: &[FieldChange]) -> Value {
    let paths: Vec<Vec<String>> =
        changes.iter().map(|change| pointer::segments(&change.pointer).collect()).collect();
    let edits = paths.iter().zip(changes).filter_map(|(path, change)| {
        let (_, within) = path.split_first().filter(|(first, _)| *first == "spec")?;
        Some((within, (change.op != Op::Add).then_some(&change.before)))
    });
    edited(Some(after), edits.collect()).unwrap_or_default()
}

/// A path, and the value to put there or `None` to remove it.
type Edit<'a> = (&'a [String], Option<&'a Value>);

/// Rebuilds each object once however many of its members change.
fn edited(value: Option<&Value>, edits: Vec<Edit>) -> Option<Value> {
    let mut by_member: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
    for (path, replacement) in edits {
        let Some((name, rest)) = path.split_first() else {
            return replacement.cloned();
        };
        by_member.entry(name).or_default().push((rest, replacement));
    }
    let kept = value.into_iter().flat_map(Value::members);
    let mut members: Vec<(&str, Value)> = kept
        .filter(|(name, _)| !by_member.contains_key(name))
        .map(|(n, v)| (n, v.clone()))
        .collect();
    for (name, edits) in by_member {
        members.extend(edited(value.and_then(|v| v.get(name)), edits).map(|v| (name, v)));
    }
    Some(Value::object(members))
}
