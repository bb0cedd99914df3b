//! What prune deletes and what it spares, of all that a document leaves out.

use std::collections::BTreeSet;

use super::Peers;
use crate::{
    cluster::ObjectKey,
    crd::{Baseline, Claim, Claims},
    document::{Document, Kind, Resource, Value, limits},
    plan::{State, doomed},
    policy::scope::Scope,
};

/// The default is for a config that does not prune.
#[derive(Default)]
pub struct Pruning<'a> {
    is_on: bool,
    kinds: Vec<&'a Kind>,
    pub deleted: BTreeSet<(&'a Kind, &'a str)>,
    /// Another config's, or outside the namespace's scope.
    spared: Vec<(&'a Kind, &'a str, &'a Value)>,
    /// What is spared only because a config lists it that may not manage it.
    pub withheld: Vec<(Claim, ObjectKey)>,
}

impl<'a> Pruning<'a> {
    pub fn new(document: &'a Document, state: &'a State, scope: &Scope, peers: &Peers) -> Self {
        let kinds = document.kinds().iter().filter(|kind| !kind.is_singleton()).collect();
        let mut pruning = Self { is_on: true, kinds, ..Self::default() };
        for (kind, key, stored) in doomed(document, state) {
            let claim = Claim::resource(kind, key);
            let is_in_scope = scope.allows(kind, key);
            if is_in_scope && peers.free.contains(&claim) {
                pruning.deleted.insert((kind, key));
                continue;
            }
            pruning.spared.push((kind, key, &stored.spec));
            if is_in_scope && let Some(lister) = peers.listed_elsewhere.get(&claim) {
                pruning.withheld.push((claim, lister.clone()));
            }
        }
        pruning
    }

    pub fn deletes(&self, kind: &Kind, key: &str) -> bool {
        self.deleted.contains(&(kind, key))
    }

    pub fn deletes_any(&self) -> bool {
        !self.deleted.is_empty()
    }

    /// The API's prune knows no exceptions, so what is spared is sent along as it was exported.
    pub fn sends_spared(&self) -> bool {
        self.deletes_any() && !self.spared.is_empty()
    }

    /// The `prune` to send.
    pub fn flag_to_send(&self) -> bool {
        self.is_on && (self.spared.is_empty() || self.deletes_any())
    }

    pub fn document_to_send(&self, document: &Document) -> Value {
        let written = document.written();
        match written.as_object() {
            Some(fields) if self.sends_spared() => {
                let own = fields.get("resources").map_or(&[][..], Value::items).iter().cloned();
                let spared = self.spared.iter();
                let spared =
                    spared.map(|(kind, key, spec)| Resource::entry(kind, key, (*spec).clone()));
                fields.with("resources", Some(Value::array(own.chain(spared)))).into()
            }
            _ => written.clone(),
        }
    }

    /// Notes the kinds that are pruned, and what was there before the pruning of its kind began.
    pub fn noted_in(&self, mut claims: Claims) -> Claims {
        let pruned_before = BTreeSet::from_iter(std::mem::take(&mut claims.prunes));
        claims.prunes = self.kinds.iter().map(ToString::to_string).collect();
        for (kind, key) in &self.deleted {
            if !pruned_before.contains(kind.as_str()) && claims.dropped.len() < limits::RESOURCES {
                claims.dropped.entry(Claim::resource(kind, key)).or_insert(Baseline::Found);
            }
        }
        claims
    }
}
