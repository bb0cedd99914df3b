//! The comparison itself.

use rayon::prelude::*;

use super::{Action, Change, Plan, SECRET_REQUIRED, State, Stored, Warning, diff};
use crate::document::{
    Document, Kind, Object, POOL, Resource, Value, secrets, sort_sets, with_defaults,
};

/// Resources that a thread compares before it takes more.
const BATCH: usize = 32;

/// What applying `document` to `state` would do. [`super::check`] says whether that is allowed.
pub fn compute(document: &Document, state: &State, prune: bool) -> Plan {
    let (mut changes, warnings) = compare_all(document, state);
    if prune {
        changes.extend(doomed(document, state).map(|(kind, key, stored)| Change {
            kind: kind.clone(),
            key: key.into(),
            action: Action::Delete,
            object_version: stored.version,
            requires_secret: false,
            fields: Vec::new(),
            spec: None,
        }));
        changes.sort_by(|a, b| (&a.kind, &a.key).cmp(&(&b.kind, &b.key)));
    }
    let summary = changes.iter().map(|change| change.action).collect();
    Plan { prune, kinds: document.kinds().iter().cloned().collect(), summary, changes, warnings }
}

/// The resources that prune would delete.
pub fn doomed<'a>(
    document: &'a Document,
    state: &'a State,
) -> impl Iterator<Item = (&'a Kind, &'a str, &'a Stored)> {
    let kinds = document.kinds().iter().filter(|kind| !kind.is_singleton());
    // Both sides are in one order, so one pass over each is enough.
    let written = document.resources().iter().map(|it| (&it.id.kind, it.id.key.as_str()));
    let mut written = written.peekable();
    kinds.flat_map(|kind| state.of_kind(kind).map(move |(key, stored)| (kind, key, stored))).filter(
        move |&(kind, key, _)| {
            while written.next_if(|id| *id < (kind, key)).is_some() {}
            written.next_if_eq(&(kind, key)).is_none()
        },
    )
}

/// Whether each spec equals the exported one whole (a singleton: in the fields written). It
/// leans on none of our defaults, which the environment may not share.
pub fn matches_export(document: &Document, state: &State) -> bool {
    document.resources().iter().all(|Resource { id, spec, .. }| {
        state.get(&id.kind, &id.key).is_some_and(|stored| {
            let desired = desired(&id.kind, spec, &stored.spec);
            desired == stored.spec || {
                let [old, new] = [&stored.spec, &desired].map(|spec| sort_sets(&id.kind, spec));
                diff::fields(&id.kind, &old, &new).is_empty()
            }
        })
    })
}

/// A singleton keeps the fields that the document leaves out.
pub(super) fn desired(kind: &Kind, written: &Value, current: &Value) -> Value {
    match (current, written) {
        (Value::Object(current), Value::Object(written)) if kind.is_singleton() => {
            current.overlaid(written).into()
        }
        _ => written.clone(),
    }
}

fn compare_all(document: &Document, state: &State) -> (Vec<Change>, Vec<Warning>) {
    let compare_batch = |batch: &[Resource]| {
        let mut warnings = Vec::new();
        (Vec::from_iter(batch.iter().map(|it| compare(it, state, &mut warnings))), warnings)
    };
    if !document.is_large() {
        return compare_batch(document.resources());
    }
    let batches: Vec<_> =
        POOL.install(|| document.resources().par_chunks(BATCH).map(compare_batch).collect());
    let (mut changes, mut warnings) = (Vec::with_capacity(document.resources().len()), Vec::new());
    for (more_changes, more_warnings) in batches {
        changes.extend(more_changes);
        warnings.extend(more_warnings);
    }
    (changes, warnings)
}

fn compare(resource: &Resource, state: &State, warnings: &mut Vec<Warning>) -> Change {
    let Resource { id, spec: written, .. } = resource;
    let stored = state.get(&id.kind, &id.key);
    let mut change = Change {
        kind: id.kind.clone(),
        key: id.key.clone(),
        action: Action::NoOp,
        object_version: stored.and_then(|stored| stored.version),
        requires_secret: false,
        fields: Vec::new(),
        spec: None,
    };
    // A singleton exists even where an export of other kinds does not show it.
    let unwritten = id.kind.is_singleton().then(|| Value::from(Object::default()));
    let current = stored.map(|stored| &stored.spec).or(unwritten.as_ref());
    match current {
        Some(current) if current == written => return change,
        Some(current) => {
            let after = with_defaults(&id.kind, &desired(&id.kind, written, current));
            change.fields = diff::fields(&id.kind, &with_defaults(&id.kind, current), &after);
            if !change.fields.is_empty() {
                (change.action, change.spec) = (Action::Update, Some(after));
            }
        }
        None => {
            (change.action, change.spec) = (Action::Create, Some(with_defaults(&id.kind, written)));
        }
    }
    for (pointer, name) in secrets::placeholders(&id.kind, written) {
        if !current.is_some_and(|current| secrets::keeps_secret(current, &pointer, name)) {
            change.requires_secret = true;
            let (code, kind) = (SECRET_REQUIRED.into(), id.kind.as_str().into());
            warnings.push(Warning { code, kind, key: id.key.clone(), pointer });
        }
    }
    change
}
