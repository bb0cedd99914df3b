//! Finds a resource that comes back under a new key. A key cannot be renamed, so that is a create,
//! and with prune a delete too.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use super::{Action, Changeset, Plan, State, Step};
use crate::document::{ResourceId, Value, marker};

/// A create that looks like a resource which the document lacks and the plan does not delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptRename {
    pub old: ResourceId,
    pub new: ResourceId,
}

impl fmt::Display for KeptRename {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { old, new } = self;
        write!(
            f,
            "Creating {new} looks like a rename of {old}, but a key cannot be renamed: {old} stays \
             with all that it holds, and the new one starts without its users and secrets. If it \
             is one resource, keep the old key."
        )
    }
}

impl Changeset {
    /// Pairs of a delete and a create that look like one resource under a new key: the same
    /// kind, and the same `name` or else the same spec apart from it.
    pub fn likely_renames(&self) -> Vec<(&Step, &Step)> {
        let with = |action| self.steps.iter().filter(move |step| step.action == action);
        let mut deleted = BTreeMap::new();
        for step in with(Action::Delete) {
            deleted.extend(traits(&step.before).map(|it| ((&step.kind, it), step)));
        }
        if deleted.is_empty() {
            return Vec::new();
        }
        let mut paired = BTreeSet::new();
        let pairs = with(Action::Create).filter_map(|new| {
            let mut candidates = traits(&new.after).filter_map(|it| deleted.get(&(&new.kind, it)));
            Some((*candidates.find(|old| paired.insert(old.id()))?, new))
        });
        pairs.collect()
    }
}

/// The likely renames of a plan that leaves the old resources in `state`.
pub fn kept_renames(plan: &Plan, state: &State) -> Vec<KeptRename> {
    let creates = || plan.changes.iter().filter(|change| change.action == Action::Create);
    let mut unlisted = BTreeMap::new();
    for kind in BTreeSet::from_iter(creates().map(|change| &change.kind)) {
        let of_kind = plan.changes.iter().filter(|change| change.kind == *kind);
        let listed: foldhash::HashSet<&str> = of_kind.map(|change| change.key.as_str()).collect();
        for (key, stored) in state.of_kind(kind) {
            if !listed.contains(key) {
                let telling = traits(&stored.spec).filter(is_telling);
                unlisted.extend(telling.map(|it| ((kind, it), key)));
            }
        }
    }
    if unlisted.is_empty() {
        return Vec::new();
    }
    let mut paired = BTreeSet::new();
    let renames = creates().filter_map(|new| {
        let mut candidates =
            traits(new.spec.as_ref()?).filter_map(|it| unlisted.get(&(&new.kind, it)));
        let old = candidates.find(|old| paired.insert((&new.kind, **old)))?;
        Some(KeptRename {
            old: ResourceId::new(&new.kind, old),
            new: ResourceId::new(&new.kind, &new.key),
        })
    });
    renames.collect()
}

/// A spec's name, and the spec apart from it.
fn traits(spec: &Value) -> impl Iterator<Item = Value> + use<> {
    // A marker's hash covers the key, which a rename changes.
    let spec = marker::without_hashes(spec);
    let rest = spec.as_object().map(|spec| spec.with("name", None).into());
    [spec.get("name").cloned(), rest].into_iter().flatten()
}

/// Among all that an environment holds, many specs are the same few choices and no more.
fn is_telling(of_spec: &Value) -> bool {
    of_spec.as_str().is_some()
        || of_spec.get("identifier").is_some()
        || of_spec.members().any(|(_, value)| value.count() > 1)
}
