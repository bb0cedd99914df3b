//! The rules that need the environment's state: references must hold after the change, and a
//! key must be free.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Action, Plan, State, doomed};
use crate::document::{
    Code, Document, Kind, Problems, Resource, ResourceId, Text, Value, abridged,
    kinds::{SYSTEM_API_KEY, is_valid_key},
    limits,
    pointer::{Path, RESOURCES},
    suggestion,
    table::{Record, Shape},
};

/// Ends the wait of an API's document and its client's for each other.
const RENAMING: &str = "to rename it, list both names in the API until the grants have moved";

pub struct CheckOptions<'a> {
    pub prune: bool,
    /// Whether a message may name a stored resource of a kind.
    pub may_name: &'a dyn Fn(&Kind) -> bool,
    /// Whether the environment may have resources of a kind that the state does not show.
    pub is_unseen: &'a dyn Fn(&Kind) -> bool,
}

impl CheckOptions<'_> {
    /// For a reader who sees the whole state.
    pub fn new(prune: bool) -> Self {
        Self { prune, may_name: &|_| true, is_unseen: &|_| false }
    }
}

/// A reference that would not hold after a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenReference {
    /// The resource that refers.
    pub holder: ResourceId,
    pub target: ResourceId,
    /// Set if the target is an API that would exist without this permission.
    pub permission: Option<Text>,
    /// Where the document writes the reference. `None` if it is the environment's, and the
    /// document takes its target away.
    pub pointer: Option<String>,
}

/// First those that the document writes, then those that it breaks.
pub fn broken_references(document: &Document, state: &State, prune: bool) -> Vec<BrokenReference> {
    let (mut after, mut broken) = (After::applying(document, state, prune), Vec::new());
    let reference = |holder, target: Target, pointer| BrokenReference {
        holder,
        target: ResourceId::new(target.kind, target.key),
        permission: target.permission.map(Text::from),
        pointer,
    };
    for resource in document.resources() {
        let at = RESOURCES.item(resource.index);
        visit(&resource.id.kind, &resource.spec, &at.member("spec"), &mut |target, at| {
            if !after.holds(&target) {
                broken.push(reference(resource.id.clone(), target, Some(at.to_string())));
            }
        });
    }
    after.broken_elsewhere(&mut |kind, key, target| {
        broken.push(reference(ResourceId::new(kind, key), target, None));
    });
    broken
}

/// Reports keys in use, and references that would not hold. Pointers are into the document,
/// except `/prune`.
pub fn check(document: &Document, state: &State, prune: bool, problems: &mut Problems) {
    check_with(document, state, &CheckOptions::new(prune), problems);
}

/// Like [`check`], for a reader who does not see the whole state.
pub fn check_with(
    document: &Document,
    state: &State,
    options: &CheckOptions,
    problems: &mut Problems,
) {
    let mut after = After::applying(document, state, options.prune);
    for Resource { id, spec, index } in document.resources() {
        let at = RESOURCES.item(*index);
        if is_taken(state, &id.kind, &id.key) {
            problems.add(Code::KeyInUse, at.member("key"), || {
                format!("{id} exists and is not managed by configuration; choose another key")
            });
        }
        visit(&id.kind, spec, &at.member("spec"), &mut |target, at| {
            let may_exist = target.permission.is_none() && (options.is_unseen)(target.kind);
            if !may_exist && !after.holds(&target) {
                problems.add(Code::UnresolvedReference, at, || after.explain(&target));
            }
        });
    }
    after.broken_elsewhere(&mut |kind, key, target| {
        let who = || match (options.may_name)(kind) {
            true => format!("{kind}/{}", abridged(key)),
            false => format!("another {kind}"),
        };
        let (Some(api), Some(permission)) = (document.get(target.kind, target.key), target.permission) else {
            return problems.add(Code::StillReferenced, "/prune", || {
                let Target { kind, key, .. } = target;
                format!("{} still refers to {kind}/{key}, which prune would delete", who())
            });
        };
        let at = RESOURCES.item(api.index);
        problems.add(Code::StillReferenced, at.member("spec").member("permissions"), || {
            format!(
                "drops the permission `{}`, which {} is still granted; remove that grant too or, {RENAMING}",
                abridged(permission),
                who()
            )
        });
    });
}

/// The kinds that a plan reads: its own and, with prune, those that may refer to them.
pub fn kinds_read(kinds: &BTreeSet<Kind>, prune: bool) -> BTreeSet<Kind> {
    let referrers = kinds.iter().filter(|_| prune).flat_map(Kind::referrers);
    referrers.cloned().chain(kinds.iter().cloned()).collect()
}

/// Whether a plan made earlier can be applied to `state`: none of its resources has changed,
/// and every reference would hold.
pub fn still_holds(plan: &Plan, state: &State) -> bool {
    let mut changed = HashMap::new();
    for change in &plan.changes {
        let version = state.get(&change.kind, &change.key).and_then(|stored| stored.version);
        if version != change.object_version || is_taken(state, &change.kind, &change.key) {
            return false;
        }
        if change.action != Action::NoOp {
            changed.insert((&change.kind, change.key.as_str()), change.spec.as_ref());
        }
    }
    let (mut after, mut holds) = (After::new(state, changed), true);
    for change in &plan.changes {
        if let Some(spec) = &change.spec {
            visit(&change.kind, spec, &Path::Root, &mut |target, _| holds &= after.holds(&target));
        }
    }
    after.broken_elsewhere(&mut |_, _, _| holds = false);
    holds
}

fn is_taken(state: &State, kind: &Kind, key: &str) -> bool {
    match kind {
        Kind::Api => key == SYSTEM_API_KEY,
        Kind::Application => state.unmanaged_applications.contains(key),
        _ => false,
    }
}

/// What a spec refers to: a resource, or one permission of an API.
struct Target<'a> {
    kind: &'a Kind,
    key: &'a str,
    permission: Option<&'a str>,
}

fn visit<'a>(kind: &Kind, spec: &'a Value, at: &Path, found: &mut dyn FnMut(Target<'a>, &Path)) {
    if let Some(table) = kind.table() {
        visit_record(table, spec, at, found);
    }
}

fn visit_record<'a>(
    table: &'static Record,
    record: &'a Value,
    at: &Path,
    found: &mut dyn FnMut(Target<'a>, &Path),
) {
    for field in &table.0 {
        let shape = field.shape.item().unwrap_or(&field.shape);
        let refers = matches!(shape, Shape::Reference(_) | Shape::Permission | Shape::Record(_));
        let Some(value) = refers.then(|| record.get(field.name)).flatten() else {
            continue;
        };
        let mut one = |value: &'a Value, at: &Path| match (shape, value.as_str()) {
            (Shape::Record(table), _) => visit_record(table, value, at, found),
            // A malformed key is reported by validation.
            (Shape::Reference(kind), Some(key)) if is_valid_key(key) => {
                found(Target { kind, key, permission: None }, at);
            }
            (Shape::Permission, permission @ Some(_)) => {
                // No API has a longer key, and it would be hashed again for each permission.
                let key = record.get(table.0[0].name).and_then(Value::as_str);
                if let Some(key) = key.filter(|key| key.len() <= limits::NAME) {
                    found(Target { kind: &Kind::Api, key, permission }, at);
                }
            }
            _ => {}
        };
        let at = at.member(field.name);
        match value.as_array() {
            Some(items) => items.iter().enumerate().for_each(|(i, item)| one(item, &at.item(i))),
            None => one(value, &at),
        }
    }
}

/// Specs that are written (`Some`) and deleted (`None`).
type Changed<'a> = HashMap<(&'a Kind, &'a str), Option<&'a Value>>;

/// The state as a change would leave it, without copying the state.
struct After<'a> {
    state: &'a State,
    changed: Changed<'a>,
    permissions: HashMap<&'a str, Option<HashSet<&'a str>>>,
}

fn permission_names(api: &Value) -> impl Iterator<Item = &str> {
    let permissions = api.get("permissions").map_or(&[][..], Value::items);
    permissions.iter().filter_map(|permission| permission.get("name")?.as_str())
}

impl<'a> After<'a> {
    fn new(state: &'a State, changed: Changed<'a>) -> Self {
        Self { state, changed, permissions: HashMap::new() }
    }

    fn applying(document: &'a Document, state: &'a State, prune: bool) -> Self {
        let written = document.resources().iter();
        let written = written.map(|r| ((&r.id.kind, r.id.key.as_str()), Some(&r.spec)));
        let deleted = prune.then(|| doomed(document, state)).into_iter().flatten();
        let deleted = deleted.map(|(kind, key, _)| ((kind, key), None));
        Self::new(state, written.chain(deleted).collect())
    }

    fn spec(&self, kind: &'a Kind, key: &'a str) -> Option<&'a Value> {
        let stored = || self.state.get(kind, key).map(|stored| &stored.spec);
        self.changed.get(&(kind, key)).copied().unwrap_or_else(stored)
    }

    fn holds(&mut self, target: &Target<'a>) -> bool {
        let Target { kind, key, permission } = *target;
        let Some(permission) = permission else {
            return self.spec(kind, key).is_some() || is_taken(self.state, kind, key);
        };
        if let Some(names) = self.permissions.get(key) {
            // A missing API is reported once, and not again for each of its permissions.
            return names.as_ref().is_none_or(|names| names.contains(permission));
        }
        let names = self.spec(kind, key).map(|api| permission_names(api).collect());
        self.permissions.insert(key, names);
        self.holds(target)
    }

    /// Suggests only what the document holds, since the caller may not be allowed to read more.
    fn explain(&self, target: &Target<'a>) -> String {
        let Target { kind, key, permission } = *target;
        if let Some(permission) = permission {
            let api = self.changed.get(&(kind, key)).copied().flatten();
            let hint = match api {
                Some(api) => suggestion(permission, permission_names(api)),
                None => format!("; add it there first or, {RENAMING}"),
            };
            return format!("names a permission that api/{key} would not have{hint}");
        }
        let written = self.changed.iter().filter(|((k, _), spec)| *k == kind && spec.is_some());
        let hint = suggestion(key, written.map(|((_, key), _)| *key));
        format!("names no {kind} that would exist after the change{hint}")
    }

    /// Finds references that the change breaks in what it does not write.
    fn broken_elsewhere(&mut self, found: &mut dyn FnMut(&Kind, &str, Target<'a>)) {
        // Looking at every referrer costs as much as the environment is large, so it is done
        // only where something is taken away.
        let mut referrers = BTreeSet::new();
        for (&(kind, key), spec) in &self.changed {
            let loses_permission = |new: &Value| {
                let old = self.state.get(kind, key).map(|old| &old.spec);
                old.filter(|old| !permission_names(old).eq(permission_names(new))).is_some_and(
                    |old| {
                        let kept: HashSet<&str> = permission_names(new).collect();
                        permission_names(old).any(|name| !kept.contains(name))
                    },
                )
            };
            if spec.is_none_or(|new| *kind == Kind::Api && loses_permission(new)) {
                referrers.extend(kind.referrers());
            }
        }
        for kind in referrers {
            for (key, stored) in self.state.of_kind(kind) {
                let written = match self.changed.get(&(kind, key)) {
                    None => None,
                    Some(&written) if kind.is_singleton() => written,
                    Some(_) => continue,
                };
                visit(kind, &stored.spec, &Path::Root, &mut |target, at| {
                    let replaced = match (at, written) {
                        (Path::Member(_, name), Some(new)) => new.get(name).is_some(),
                        _ => false,
                    };
                    let touched = self.changed.contains_key(&(target.kind, target.key));
                    if touched && !replaced && !self.holds(&target) {
                        found(kind, key, target);
                    }
                });
            }
        }
    }
}
