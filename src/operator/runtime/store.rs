//! The objects of one kind, indexed by what each refers to.
//!
//! Our own writes are stored as they succeed, so a pass never sees older objects than the pass
//! before it wrote, and the watch's echo of a write wakes nobody.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use crate::crd::SourceKind;
use crate::operator::Key;

/// What kind of object is referred to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Config,
    Environment,
    Secret,
    ConfigMap,
    Source(SourceKind),
}

pub trait Refers {
    fn references(&self, own: &Key) -> Vec<(Target, Key)>;
}

/// A `resourceVersion`. Those of one kind are ordered as numbers.
pub fn version(text: Option<&str>) -> u64 {
    text.and_then(|text| text.parse().ok()).unwrap_or(0)
}

struct Entry<T> {
    object: Arc<T>,
    version: u64,
    /// The store's `clock` when the object was last known to exist.
    seen: u64,
}

pub struct Store<T> {
    entries: HashMap<Key, Entry<T>>,
    /// What is referred to, and by whom.
    index: BTreeSet<(Target, Key, Key)>,
    clock: u64,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), index: BTreeSet::new(), clock: 0 }
    }
}

impl<T: Refers> Store<T> {
    pub fn get(&self, key: &Key) -> Option<&Arc<T>> {
        self.entries.get(key).map(|entry| &entry.object)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Arc<T>)> {
        self.entries.iter().map(|(key, entry)| (key, &entry.object))
    }

    pub fn referring(&self, target: Target, to: &Key) -> impl Iterator<Item = (&Key, &Arc<T>)> {
        let from = self.index.range((target, to.clone(), Key::default())..);
        let keys = from.take_while(move |(t, key, _)| (*t, key) == (target, to));
        keys.filter_map(|(_, _, key)| Some((key, self.get(key)?)))
    }

    pub fn version(&self, key: &Key) -> Option<u64> {
        self.entries.get(key).map(|entry| entry.version)
    }

    /// Returns what it replaces.
    pub fn replace(&mut self, key: &Key, new: Option<(Arc<T>, u64)>) -> Option<Arc<T>> {
        let old = self.entries.remove(key).map(|entry| entry.object);
        for (target, to) in old.iter().flat_map(|old| old.references(key)) {
            self.index.remove(&(target, to, key.clone()));
        }
        if let Some((object, version)) = new {
            let references = object.references(key).into_iter();
            self.index.extend(references.map(|(target, to)| (target, to, key.clone())));
            self.entries.insert(key.clone(), Entry { object, version, seen: self.clock });
        }
        old
    }

    /// Marks the start of a list.
    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Whether a listed version should replace ours. Unless we wrote ours during the list, even an
    /// older one does: etcd may have been restored.
    pub fn is_news_in_list(&mut self, key: &Key, version: u64, started: u64) -> bool {
        let Some(entry) = self.entries.get_mut(key) else { return true };
        let written_since = std::mem::replace(&mut entry.seen, self.clock) >= started;
        version > entry.version || version < entry.version && !written_since
    }

    /// What a list of one namespace, or of all, has shown to be gone.
    pub fn unlisted(&self, namespace: Option<&str>, started: u64) -> Vec<Key> {
        let covered = |key: &Key| namespace.is_none_or(|namespace| key.namespace == namespace);
        let gone = self.entries.iter().filter(|(key, entry)| covered(key) && entry.seen < started);
        gone.map(|(key, _)| key.clone()).collect()
    }
}
