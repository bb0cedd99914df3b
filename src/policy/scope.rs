//! What a namespace may manage in an environment.

use std::collections::BTreeSet;

use kube::ResourceExt;

use crate::{
    crd::{AllowedNamespace, KeenauthEnvironment},
    document::{Document, Kind},
};

/// The environment's own, and those that it lists.
pub fn served_namespaces(environment: &KeenauthEnvironment) -> BTreeSet<String> {
    let listed = environment.spec.allowed_namespaces.iter().map(|entry| entry.name.clone());
    listed.chain(environment.namespace()).collect()
}

/// A namespace may have several entries, and may do what any of them allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope(Vec<AllowedNamespace>);

impl Scope {
    /// `None` if the namespace may not use the environment at all.
    pub fn of(environment: &KeenauthEnvironment, namespace: &str) -> Option<Self> {
        let entries = environment.spec.allowed_namespaces.iter();
        let entries: Vec<_> = entries.filter(|entry| entry.name == namespace).cloned().collect();
        if !entries.is_empty() {
            return Some(Self(entries));
        }
        let is_own = environment.metadata.namespace.as_deref() == Some(namespace);
        is_own.then(|| Self(vec![AllowedNamespace::default()]))
    }

    fn entries_for(&self, kind: &Kind) -> impl Iterator<Item = &AllowedNamespace> {
        self.0.iter().filter(|entry| match &entry.kinds {
            Some(kinds) => kinds.iter().any(|name| name == kind.as_str()),
            None => true,
        })
    }

    pub fn allows(&self, kind: &Kind, key: &str) -> bool {
        self.entries_for(kind).any(|entry| match &entry.key_prefixes {
            None => true,
            // A singleton is everyone's, so only naming its kind grants it.
            Some(_) if kind.is_singleton() => entry.kinds.is_some(),
            Some(prefixes) => prefixes.iter().any(|prefix| key.starts_with(prefix.as_str())),
        })
    }

    /// Each entry in words.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|entry| {
            let kinds = match &entry.kinds {
                Some(kinds) => format!("the kinds [{}]", kinds.join(", ")),
                None => "any kind".into(),
            };
            match &entry.key_prefixes {
                Some(prefixes) => {
                    format!("{kinds} with the key prefixes [{}]", prefixes.join(", "))
                }
                None => kinds,
            }
        })
    }

    /// What the document names and may not.
    pub fn violations(&self, document: &Document) -> Vec<String> {
        let ids = document.resources().iter().map(|resource| &resource.id);
        let resources = ids.filter(|id| !self.allows(&id.kind, &id.key)).map(ToString::to_string);
        let kinds = document.kinds().iter().filter(|kind| self.entries_for(kind).next().is_none());
        resources.chain(kinds.map(|kind| format!("the kind {kind}"))).collect()
    }
}
