//! The cache behind its lock, and the ways by which news reaches it and wakes tasks.
//!
//! News comes from watches, from reads and from our own writes, in any order. The newest version
//! wins.

use std::sync::Arc;

use kube::{Resource, core::object::HasStatus};
use parking_lot::{RwLock, RwLockReadGuard};

use super::{Cache, Cached, Wakeups, effects::Change};
use crate::{
    cluster::{ObjectKey, Version},
    operator::runtime::ListMark,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum By {
    Us,
    Others,
}

pub struct SharedCache {
    cache: RwLock<Cache>,
    wake: Box<dyn Fn(Wakeups) + Send + Sync>,
}

impl SharedCache {
    pub fn new(cache: Cache, wake: impl Fn(Wakeups) + Send + Sync + 'static) -> Self {
        Self { cache: RwLock::new(cache), wake: Box::new(wake) }
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Cache> {
        self.cache.read()
    }

    /// The tasks are woken once the lock is free.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Cache, &mut Wakeups) -> T) -> T {
        let mut wakeups = Wakeups::default();
        let result = edit(&mut self.cache.write(), &mut wakeups);
        (self.wake)(wakeups);
        result
    }

    pub fn wake(&self, configs: impl IntoIterator<Item = ObjectKey>) {
        (self.wake)(Wakeups { configs: configs.into_iter().collect(), environments: Vec::new() });
    }

    pub fn version<K: Cached>(&self, key: &ObjectKey) -> Option<Version> {
        K::store(&mut self.cache.write()).version(key)
    }

    /// The API server has shown this version. `parse` runs only if that is news, and without the lock.
    pub fn seen<K: Cached>(
        &self,
        key: &ObjectKey,
        version: Version,
        parse: impl FnOnce() -> Option<K>,
    ) {
        let is_news = |cached| cached < Some(version);
        if is_news(self.version::<K>(key)) {
            self.replace(key, parse(), version, By::Others, is_news);
        }
    }

    /// The same for an object that was cached when it was asked for. If it is gone by now, it stays gone.
    pub fn seen_again<K: Cached>(
        &self,
        key: &ObjectKey,
        version: Version,
        parse: impl FnOnce() -> Option<K>,
    ) {
        let is_news = |cached: Option<Version>| cached.is_some_and(|cached| cached < version);
        if is_news(self.version::<K>(key)) {
            self.replace(key, parse(), version, By::Others, is_news);
        }
    }

    /// The API server has shown that the object is gone, in this version and any before it.
    pub fn gone<K: Cached>(&self, key: &ObjectKey, version: Version) {
        self.replace::<K>(key, None, version, By::Others, |cached| cached <= Some(version));
    }

    pub fn start_list<K: Cached>(&self) -> ListMark {
        K::store(&mut self.cache.write()).start_list()
    }

    /// Like [`Self::seen`], for an object in a list.
    pub fn listed<K: Cached>(
        &self,
        list: ListMark,
        key: &ObjectKey,
        version: Version,
        parse: impl FnOnce() -> Option<K>,
    ) {
        let mut cache = self.cache.write();
        let store = K::store(&mut cache);
        let is_news = store.is_news_in_list(key, version, list);
        let compared_with = store.version(key);
        store.mark_listed(key);
        drop(cache);
        if is_news {
            let is_still_news = |cached| cached == compared_with || cached < Some(version);
            self.replace(key, parse(), version, By::Others, is_still_news);
        }
    }

    pub fn end_list<K: Cached>(&self, list: ListMark, namespace: Option<&str>) {
        let unlisted = K::store(&mut self.cache.write()).unlisted(namespace, list);
        for key in unlisted {
            self.replace::<K>(&key, None, Version::default(), By::Others, |_| true);
        }
    }

    /// We have created it.
    pub fn created<K: Cached>(&self, key: &ObjectKey, object: K, version: Version) {
        self.replace(key, Some(object), version, By::Us, |cached| cached < Some(version));
    }

    /// We have changed it. If it is gone by now, it stays gone.
    pub fn written<K: Cached>(&self, key: &ObjectKey, object: K, version: Version) {
        let is_news = |cached: Option<Version>| cached.is_some_and(|cached| cached <= version);
        self.replace(key, Some(object), version, By::Us, is_news);
    }

    /// The same for a new status of an object that is cached whole.
    pub fn status_written<K>(&self, observed: &K, status: K::Status, version: Version)
    where
        K: Cached + Clone + Resource + HasStatus,
    {
        let mut object = observed.clone();
        object.meta_mut().resource_version = Some(version.to_string());
        *object.status_mut() = Some(status);
        self.written(&ObjectKey::of(observed), object, version);
    }

    /// We have deleted it.
    pub fn deleted<K: Cached>(&self, key: &ObjectKey) {
        self.replace::<K>(key, None, Version::default(), By::Us, |_| true);
    }

    /// Stores or removes an object, if `is_news` says so of the version that is cached.
    fn replace<K: Cached>(
        &self,
        key: &ObjectKey,
        new: Option<K>,
        version: Version,
        by: By,
        is_news: impl FnOnce(Option<Version>) -> bool,
    ) {
        let new = new.map(Arc::new);
        self.edit(|cache, wakeups| {
            let store = K::store(cache);
            if !is_news(store.version(key)) {
                return;
            }
            let old = match &new {
                Some(new) => store.insert(key, new.clone(), version),
                None => store.remove(key),
            };
            let (old, new) = (old.as_deref(), new.as_deref());
            K::changed(Change { key, old, new }, cache, wakeups);
            if by == By::Others {
                for object in old.into_iter().chain(new) {
                    object.wake_owner(key, wakeups);
                }
            }
        });
    }
}
