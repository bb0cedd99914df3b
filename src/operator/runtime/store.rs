//! The objects of one kind, indexed by what each refers to.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use crate::cluster::{ObjectKey, Version};

pub trait Refers {
    /// Names another object, and its kind.
    type Reference: Clone + Ord;

    fn references(&self, _own: &ObjectKey) -> Vec<Self::Reference> {
        Vec::new()
    }
}

/// The start of a list. Marks are ordered in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListMark(u64);

struct Entry<T> {
    object: Arc<T>,
    version: Version,
    /// The newest list that had started when the object was last known to exist.
    seen_in: ListMark,
}

pub struct Store<T: Refers> {
    entries: HashMap<ObjectKey, Entry<T>>,
    /// What is referred to, and by whom.
    index: BTreeSet<(T::Reference, ObjectKey)>,
    newest_list: ListMark,
}

impl<T: Refers> Default for Store<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), index: BTreeSet::new(), newest_list: ListMark::default() }
    }
}

impl<T: Refers> Store<T> {
    pub fn get(&self, key: &ObjectKey) -> Option<&Arc<T>> {
        self.entries.get(key).map(|entry| &entry.object)
    }

    pub fn version(&self, key: &ObjectKey) -> Option<Version> {
        self.entries.get(key).map(|entry| entry.version)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ObjectKey, &Arc<T>)> {
        self.entries.iter().map(|(key, entry)| (key, &entry.object))
    }

    /// In the order of their keys.
    pub fn referring_to(&self, to: T::Reference) -> impl Iterator<Item = (&ObjectKey, &Arc<T>)> {
        let from_first = self.index.range((to.clone(), ObjectKey::default())..);
        let referring = from_first.take_while(move |(reference, _)| *reference == to);
        referring.map(|(_, key)| (key, &self.entries[key].object))
    }

    /// Returns what it replaces.
    pub fn insert(&mut self, key: &ObjectKey, object: Arc<T>, version: Version) -> Option<Arc<T>> {
        let old = self.remove(key);
        self.index.extend(object.references(key).into_iter().map(|to| (to, key.clone())));
        self.entries.insert(key.clone(), Entry { object, version, seen_in: self.newest_list });
        old
    }

    pub fn remove(&mut self, key: &ObjectKey) -> Option<Arc<T>> {
        let old = self.entries.remove(key)?.object;
        for to in old.references(key) {
            self.index.remove(&(to, key.clone()));
        }
        Some(old)
    }

    pub fn start_list(&mut self) -> ListMark {
        self.newest_list.0 += 1;
        self.newest_list
    }

    /// Whether a listed version should replace ours. Unless ours was stored during the list, even an
    /// older one does: etcd may have been restored.
    pub fn is_news_in_list(&self, key: &ObjectKey, version: Version, list: ListMark) -> bool {
        let Some(entry) = self.entries.get(key) else { return true };
        version > entry.version || (version < entry.version && entry.seen_in < list)
    }

    pub fn mark_listed(&mut self, key: &ObjectKey) {
        if let Some(entry) = self.entries.get_mut(key) {
            entry.seen_in = self.newest_list;
        }
    }

    /// What a list of one namespace, or of all, has shown to be gone.
    pub fn unlisted(&self, namespace: Option<&str>, list: ListMark) -> Vec<ObjectKey> {
        let is_covered = |key: &ObjectKey| namespace.is_none_or(|listed| key.namespace == listed);
        let gone =
            self.entries.iter().filter(|(key, entry)| is_covered(key) && entry.seen_in < list);
        gone.map(|(key, _)| key.clone()).collect()
    }
}
