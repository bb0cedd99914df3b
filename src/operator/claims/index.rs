//! Who claims what in each environment. It is an index over the configs' stored statuses, and
//! holds nothing that they do not.
//!
//! A claim is `kind/key`, or `kind.field` for a singleton.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use crate::{cluster::ObjectKey, operator::environment::Snapshot};
use crate::{
    crd::{Claims, KeenauthConfig, Reason},
    document::{Document, Kind, Resource, Value, kinds::SINGLETON_KEY},
    plan::{State, doomed},
};

/// Each claim that a resource makes, with its field if it is a singleton's.
pub fn claims_of(resource: &Resource) -> impl Iterator<Item = (String, Option<&str>)> {
    claims_in(&resource.id.kind, &resource.id.key, &resource.spec)
}

fn claims_in<'s>(
    kind: &'s Kind,
    key: &str,
    spec: &'s Value,
) -> impl Iterator<Item = (String, Option<&'s str>)> + use<'s> {
    let whole = (!kind.is_singleton()).then(|| (format!("{kind}/{key}"), None));
    let fields = kind.is_singleton().then(|| spec.members()).into_iter().flatten();
    whole.into_iter().chain(fields.map(move |(field, _)| (format!("{kind}.{field}"), Some(field))))
}

pub fn kind_of(claim: &str) -> Kind {
    claim.split(['/', '.']).next().unwrap_or_default().into()
}

/// What the environment has under a claim.
pub fn value_of<'s>(claim: &str, state: &'s State) -> Option<&'s Value> {
    let kind = kind_of(claim);
    let rest = claim.get(kind.as_str().len() + 1..)?;
    if kind.is_singleton() {
        state.get(&kind, SINGLETON_KEY)?.spec.get(rest)
    } else {
        state.get(&kind, rest).map(|stored| &stored.spec)
    }
}

/// The claims whose value differs between two exports.
pub fn changed_claims(old: &Snapshot, new: &Snapshot) -> Vec<String> {
    let mut claims = Vec::new();
    for (one, other) in [(old, new), (new, old)] {
        for kind in &one.kinds {
            let changed = one.state.of_kind(kind).filter(|(key, stored)| {
                other.state.get(kind, key).is_none_or(|other| other.spec != stored.spec)
            });
            claims.extend(
                changed.flat_map(|(key, it)| claims_in(kind, key, &it.spec)).map(|it| it.0),
            );
        }
    }
    claims
}

/// What other configs mean for one config.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Peers {
    /// Each claim of its document that another config wins, with that config.
    pub conflicts: Vec<(String, ObjectKey)>,
    /// With prune: of what its document leaves out, the claims that no other config makes.
    pub free: BTreeSet<String>,
    /// Of the rest, each that only configs list whose namespaces may not manage it, with one of them.
    pub listed_elsewhere: BTreeMap<String, ObjectKey>,
    /// A config of the environment whose claims are not known.
    pub unknown: Option<ObjectKey>,
    /// A config whose document is unusable, and so may list more than its stored claims.
    pub unreadable: Option<ObjectKey>,
    /// A namespace that may use the environment, and that the operator does not watch.
    pub unwatched: Option<String>,
}

/// The least wins: one that holds, and else the oldest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claimant {
    has_lapsed: bool,
    only_lists: bool,
    age: (Timestamp, Timestamp),
    config: ObjectKey,
}

impl Claimant {
    fn new(config: &KeenauthConfig, claims: Option<&Claims>, claim: &str) -> Self {
        let created = config.metadata.creation_timestamp.as_ref().map_or(Timestamp::MAX, |t| t.0);
        Self {
            has_lapsed: false,
            only_lists: !claims.is_some_and(|claims| claims.held.contains_key(claim)),
            age: (created, claims.map_or(Timestamp::MAX, |claims| claims.since)),
            config: ObjectKey::of(config),
        }
    }
}

/// What a config must hear of, besides its own claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    /// A resource that nobody claims.
    Strays,
    /// Any new claim, since it may be about to delete that resource.
    Claims,
    /// That another config's claims have become known.
    Reads,
    /// Any change in the environment.
    Export,
    /// Nothing: it is others who need to know that its document is unusable.
    Unreadable,
}

#[derive(Debug, Default)]
struct Book {
    claimants: HashMap<String, Vec<Claimant>>,
    interested: BTreeMap<Interest, BTreeSet<ObjectKey>>,
}

impl Book {
    fn with(&self, interest: Interest) -> impl Iterator<Item = ObjectKey> {
        self.interested.get(&interest).into_iter().flatten().cloned()
    }

    fn claimants(&self, claim: &str) -> &[Claimant] {
        self.claimants.get(claim).map_or(&[], Vec::as_slice)
    }
}

/// One config's part in a book.
#[derive(Debug, Default, PartialEq)]
struct Entry<'c> {
    environment: &'c str,
    claims: BTreeMap<&'c str, Claimant>,
    interests: Vec<Interest>,
}

impl<'c> Entry<'c> {
    fn of(config: &'c KeenauthConfig) -> Option<Self> {
        let status = config.status.as_ref()?;
        let stored = status.claims.as_ref()?;
        let reason = config.reason();
        let prunes = !stored.prunes.is_empty();
        let may_delete = reason != Some(Reason::InSync)
            && status.plan.as_ref().is_none_or(|plan| plan.summary.delete > 0);
        let interests = [
            (Interest::Strays, prunes),
            (
                Interest::Unreadable,
                stored.incomplete
                    || status
                        .failure
                        .as_ref()
                        .is_some_and(|it| it.reason == Reason::InvalidDocument.as_str()),
            ),
            (Interest::Reads, reason == Some(Reason::WaitingForClaims)),
            (Interest::Claims, prunes && may_delete || !stored.dropped.is_empty()),
            (
                Interest::Export,
                !stored.dropped.is_empty()
                    || matches!(reason, Some(Reason::WaitingForReference | Reason::PruneRefused)),
            ),
        ];
        let claims = stored.held.keys().chain(&stored.listed).map(|it| (it, false));
        let claims =
            claims.chain(stored.lapsed.iter().map(|it| (it, true))).map(|(it, has_lapsed)| {
                (&**it, Claimant { has_lapsed, ..Claimant::new(config, Some(stored), it) })
            });
        Some(Self {
            environment: &stored.environment_id,
            claims: claims.collect(),
            interests: interests.into_iter().filter_map(|(it, has)| has.then_some(it)).collect(),
        })
    }
}

#[derive(Debug, Default)]
pub struct ClaimIndex(HashMap<String, Book>);

impl ClaimIndex {
    /// Follows a config from `old` to `new`, and returns the configs that this may concern.
    pub fn update(
        &mut self,
        key: &ObjectKey,
        old: Option<&KeenauthConfig>,
        new: Option<&KeenauthConfig>,
    ) -> BTreeSet<ObjectKey> {
        let (old, new) = (old.and_then(Entry::of), new.and_then(Entry::of));
        let (none, mut concerned) = (Entry::default(), BTreeSet::new());
        match (&old, &new) {
            _ if old == new => {}
            (Some(old), Some(new)) if old.environment == new.environment => {
                self.replace(key, new.environment, old, new, &mut concerned);
            }
            _ => {
                old.iter()
                    .for_each(|it| self.replace(key, it.environment, it, &none, &mut concerned));
                new.iter()
                    .for_each(|it| self.replace(key, it.environment, &none, it, &mut concerned));
            }
        }
        concerned
    }

    fn replace(
        &mut self,
        key: &ObjectKey,
        environment: &str,
        old: &Entry,
        new: &Entry,
        concerned: &mut BTreeSet<ObjectKey>,
    ) {
        let book = self.0.entry(environment.into()).or_default();
        let added = new.claims.keys().filter(|claim| !old.claims.contains_key(*claim));
        let changed = old.claims.keys().filter(|it| old.claims.get(*it) != new.claims.get(*it));
        let mut released = false;
        for claim in added.clone().chain(changed) {
            let claimants = book.claimants.entry((*claim).into()).or_default();
            claimants.retain(|it| it.config != *key);
            let contested = !claimants.is_empty();
            claimants.reserve_exact(1);
            claimants.extend(new.claims.get(claim).cloned());
            // The config itself too: it may have decided before its rival was entered.
            concerned.extend(claimants.iter().filter(|_| contested).map(|it| it.config.clone()));
            released |= claimants.iter().all(|it| it.has_lapsed)
                || old.claims.get(claim).is_some_and(|it| it.has_lapsed);
            if claimants.is_empty() {
                book.claimants.remove(*claim);
            }
        }
        let gained = added.count() > 0;
        let [was_unreadable, is_unreadable] =
            [old, new].map(|it| it.interests.contains(&Interest::Unreadable));
        let was_read = was_unreadable && !is_unreadable;
        for (interest, happened) in
            [(Interest::Strays, released), (Interest::Claims, gained), (Interest::Reads, was_read)]
        {
            concerned.extend(happened.then(|| book.with(interest)).into_iter().flatten());
        }
        for interest in &old.interests {
            book.interested.entry(*interest).or_default().remove(key);
        }
        for interest in &new.interests {
            book.interested.entry(*interest).or_default().insert(key.clone());
            // It has not heard of what happened while it decided.
            let is_new = !old.interests.contains(interest) && *interest != Interest::Unreadable;
            concerned.extend(is_new.then(|| key.clone()));
        }
    }

    /// The configs that wait to learn another's claims.
    pub fn waiting_for_claims(&self) -> Vec<ObjectKey> {
        self.0.values().flat_map(|book| book.with(Interest::Reads)).collect()
    }

    /// The configs that a change of an environment's export concerns.
    pub fn concerned_by(&self, environment_id: &str, changed: &[String]) -> BTreeSet<ObjectKey> {
        let Some(book) = self.0.get(environment_id) else {
            return BTreeSet::new();
        };
        let (mut concerned, mut stray) = (BTreeSet::from_iter(book.with(Interest::Export)), false);
        for claim in changed {
            stray |= book.claimants(claim).iter().all(|it| it.has_lapsed);
            concerned.extend(book.claimants(claim).iter().map(|it| it.config.clone()));
        }
        concerned.extend(book.with(Interest::Strays).filter(|_| stray));
        concerned
    }

    /// Fills in `conflicts`, `free` and `unreadable`.
    pub fn peers(&self, config: &KeenauthConfig, document: &Document, export: &Snapshot) -> Peers {
        let (me, empty) = (ObjectKey::of(config), Book::default());
        let book = self.0.get(&export.environment_id).unwrap_or(&empty);
        let own = config.status.as_ref().and_then(|status| status.claims.as_ref());
        let own = own.filter(|claims| claims.environment_id == export.environment_id);
        let rival = |claim: &str| book.claimants(claim).iter().filter(|it| it.config != me).min();
        let conflicts = document.resources().iter().flat_map(claims_of).filter_map(|(claim, _)| {
            let winner = rival(&claim).filter(|it| **it < Claimant::new(config, own, &claim))?;
            Some((claim, winner.config.clone()))
        });
        let mut peers = Peers { conflicts: conflicts.collect(), ..Peers::default() };
        if config.spec.prune {
            peers.unreadable = book.with(Interest::Unreadable).find(|it| *it != me);
            let missing =
                doomed(document, &export.state).map(|(kind, key, _)| format!("{kind}/{key}"));
            let earlier = own.iter().flat_map(|it| it.held.keys().chain(it.dropped.keys()));
            let earlier = earlier.filter(|claim| {
                claim
                    .split_once('/')
                    .is_some_and(|(kind, key)| document.get(&kind.into(), key).is_none())
            });
            for claim in missing.chain(earlier.cloned()) {
                match rival(&claim) {
                    None => _ = peers.free.insert(claim),
                    Some(it) if it.has_lapsed => {
                        _ = peers.listed_elsewhere.insert(claim, it.config.clone())
                    }
                    Some(_) => {}
                }
            }
        }
        peers
    }
}
