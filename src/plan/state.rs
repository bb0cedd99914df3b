//! An environment's current configuration.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Code, Kind, Problems, Text, Value, abridged, pointer::RESOURCES};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    /// A placeholder in it means that the environment has that secret.
    pub spec: Value,
    /// `None` in an export.
    pub version: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    resources: BTreeMap<Kind, BTreeMap<Text, Stored>>,
    /// The keys of applications that exist and that configuration does not manage.
    pub unmanaged_applications: BTreeSet<Text>,
}

impl State {
    /// Reads an export. It may be larger than a document may be, and hold kinds that we do not
    /// know.
    pub fn from_export(export: &Value) -> Result<Self, Problems> {
        let (mut state, mut problems) = (Self::default(), Problems::default());
        let entries = export.get("resources").and_then(Value::as_array);
        if entries.is_none() {
            problems.add(Code::Invalid, RESOURCES, || "must be a list".into());
        }
        for (index, entry) in entries.unwrap_or_default().iter().enumerate() {
            let text = |name| entry.get(name).and_then(Value::as_str);
            let at = RESOURCES.item(index);
            if let (Some(kind), Some(key), Some(spec @ Value::Object(_))) =
                (text("kind"), text("key"), entry.get("spec"))
            {
                let stored = Stored { spec: spec.clone(), version: None };
                if state.set(&kind.into(), key, stored).is_some() {
                    problems.add(Code::Duplicate, at, || {
                        format!("repeats {}/{}", abridged(kind), abridged(key))
                    });
                }
            } else {
                problems.add(Code::Invalid, at, || "must have a kind, a key and a spec".into());
            }
        }
        problems.or(state)
    }

    pub fn get(&self, kind: &Kind, key: &str) -> Option<&Stored> {
        self.resources.get(kind)?.get(key)
    }

    /// Returns what it replaces.
    pub fn set(&mut self, kind: &Kind, key: &str, stored: Stored) -> Option<Stored> {
        self.resources.entry(kind.clone()).or_default().insert(key.into(), stored)
    }

    pub fn remove(&mut self, kind: &Kind, key: &str) -> Option<Stored> {
        self.resources.get_mut(kind)?.remove(key)
    }

    /// The resources of one kind, by key.
    pub fn of_kind<'s>(
        &'s self,
        kind: &Kind,
    ) -> impl Iterator<Item = (&'s str, &'s Stored)> + use<'s> {
        let resources = self.resources.get(kind).into_iter().flatten();
        resources.map(|(key, stored)| (key.as_str(), stored))
    }
}
