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
        let mut entries: Vec<_> = entries.filter(|it| it.name == namespace).cloned().collect();
        if entries.is_empty() && environment.namespace().as_deref() == Some(namespace) {
            entries.push(AllowedNamespace::default());
        }
        (!entries.is_empty()).then_some(Self(entries))
    }

    fn entries_for(&self, kind: &Kind) -> impl Iterator<Item = &AllowedNamespace> {
        let lists = |kinds: &Vec<String>| kinds.iter().any(|name| name == kind.as_str());
        self.0.iter().filter(move |entry| entry.kinds.as_ref().is_none_or(lists))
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
        self.0.iter().map(|AllowedNamespace { kinds, key_prefixes, .. }| {
            let kinds = kinds
                .as_ref()
                .map_or("any kind".into(), |it| format!("the kinds [{}]", it.join(", ")));
            let keys = key_prefixes
                .as_ref()
                .map(|it| format!(" with the key prefixes [{}]", it.join(", ")));
            kinds + &keys.unwrap_or_default()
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
