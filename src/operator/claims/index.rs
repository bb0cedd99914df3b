//! Who claims what in each real environment, and whom a change of that concerns. It is an index
//! over the configs' stored statuses, and holds nothing that they do not.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use crate::{
    cluster::ObjectKey,
    crd::{Claim, Claims, KeenauthConfig, KeenauthConfigStatus, Reason},
};

/// The earlier wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Holds,
    Lists,
    /// Its namespace may not manage it.
    Lapsed,
}

/// The least wins: by standing, and then by age.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Claimant {
    standing: Standing,
    created_at: Timestamp,
    first_claimed_at: Timestamp,
    pub config: ObjectKey,
}

impl Claimant {
    /// `claims` are the config's stored ones, if it has any yet.
    pub fn new(config: &KeenauthConfig, claims: Option<&Claims>, claim: &Claim) -> Self {
        let holds = claims.is_some_and(|claims| claims.held.contains_key(claim));
        Self {
            standing: if holds { Standing::Holds } else { Standing::Lists },
            created_at: config
                .metadata
                .creation_timestamp
                .as_ref()
                .map_or(Timestamp::MAX, |time| time.0),
            first_claimed_at: claims.map_or(Timestamp::MAX, |claims| claims.since),
            config: ObjectKey::of(config),
        }
    }

    pub fn has_lapsed(&self) -> bool {
        self.standing == Standing::Lapsed
    }
}

/// What a config must be woken for, besides its own claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    /// A resource that no config manages.
    Strays,
    /// Any new claim, since it may be about to delete that resource.
    NewClaims,
    /// That another config's claims have become known.
    ClaimsKnown,
    /// Any change in the environment.
    Export,
}

/// One config's part of the index.
#[derive(Debug, Default, PartialEq)]
struct Entry<'c> {
    environment_id: &'c str,
    claims: BTreeMap<&'c Claim, Claimant>,
    interests: Vec<Interest>,
    is_unreadable: bool,
}

impl<'c> Entry<'c> {
    fn of(config: &'c KeenauthConfig) -> Option<Self> {
        let status = config.status.as_ref()?;
        let stored = status.claims.as_ref()?;
        let claimant = |claim| Claimant::new(config, Some(stored), claim);
        let mut claims = BTreeMap::new();
        claims
            .extend(stored.held.keys().chain(&stored.listed).map(|claim| (claim, claimant(claim))));
        for claim in &stored.lapsed {
            claims.insert(claim, Claimant { standing: Standing::Lapsed, ..claimant(claim) });
        }
        // A document that the environment refuses may have a misspelt key.
        let failure = status.failure.as_ref().and_then(|failure| Reason::parse(&failure.reason));
        Some(Self {
            environment_id: &stored.environment_id,
            claims,
            interests: interests(config.reason(), status, stored),
            is_unreadable: stored.incomplete || failure == Some(Reason::InvalidDocument),
        })
    }
}

fn interests(
    reason: Option<Reason>,
    status: &KeenauthConfigStatus,
    claims: &Claims,
) -> Vec<Interest> {
    let prunes = !claims.prunes.is_empty();
    let has_dropped = !claims.dropped.is_empty();
    let plan_may_delete = status.plan.as_ref().is_none_or(|plan| plan.summary.delete > 0);
    let may_delete = prunes && reason != Some(Reason::InSync) && plan_may_delete;
    let mut interests = Vec::new();
    if prunes {
        interests.push(Interest::Strays);
    }
    if may_delete || has_dropped {
        interests.push(Interest::NewClaims);
    }
    if matches!(reason, Some(Reason::WaitingForClaims | Reason::PruneRefused)) {
        interests.push(Interest::ClaimsKnown);
    }
    if has_dropped || matches!(reason, Some(Reason::WaitingForReference | Reason::PruneRefused)) {
        interests.push(Interest::Export);
    }
    interests
}

/// The claims in one real environment.
#[derive(Debug, Default)]
struct EnvironmentClaims {
    /// Each list is sorted, so its first wins.
    claimants: HashMap<Claim, Vec<Claimant>>,
    interested: BTreeMap<Interest, BTreeSet<ObjectKey>>,
    unreadable: BTreeSet<ObjectKey>,
}

impl EnvironmentClaims {
    fn interested_in(&self, interest: Interest) -> impl Iterator<Item = ObjectKey> {
        self.interested.get(&interest).into_iter().flatten().cloned()
    }

    fn claimants(&self, claim: &Claim) -> &[Claimant] {
        self.claimants.get(claim).map_or(&[], Vec::as_slice)
    }

    /// Returns the configs that this may concern.
    fn replace(&mut self, key: &ObjectKey, old: &Entry, new: &Entry) -> BTreeSet<ObjectKey> {
        let mut concerned = BTreeSet::new();
        let mut news = BTreeSet::new();
        let claims: BTreeSet<&Claim> =
            old.claims.keys().chain(new.claims.keys()).copied().collect();
        for claim in
            claims.into_iter().filter(|claim| old.claims.get(claim) != new.claims.get(claim))
        {
            let earlier_winner = self.claimants(claim).first().cloned();
            self.set_claimant(claim, key, new.claims.get(claim));
            let claimants = self.claimants(claim);
            if claimants.iter().any(|claimant| claimant.config != *key) {
                // It may have decided before its rival was entered.
                concerned.insert(key.clone());
                if claimants.first() != earlier_winner.as_ref() {
                    concerned.extend(claimants.iter().map(|claimant| claimant.config.clone()));
                }
            }
            let is_stray = claimants.first().is_none_or(Claimant::has_lapsed);
            if is_stray || earlier_winner.is_some_and(|winner| winner.has_lapsed()) {
                news.insert(Interest::Strays);
            }
            if !old.claims.contains_key(claim) {
                news.insert(Interest::NewClaims);
            }
        }
        if old.is_unreadable && !new.is_unreadable {
            news.insert(Interest::ClaimsKnown);
        }
        concerned.extend(news.into_iter().flat_map(|interest| self.interested_in(interest)));
        // It has not heard of what happened while it decided.
        if new.interests.iter().any(|interest| !old.interests.contains(interest)) {
            concerned.insert(key.clone());
        }
        self.set_interests(key, new);
        concerned
    }

    fn set_claimant(&mut self, claim: &Claim, key: &ObjectKey, new: Option<&Claimant>) {
        let claimants = self.claimants.entry(claim.clone()).or_default();
        claimants.retain(|claimant| claimant.config != *key);
        if let Some(new) = new {
            // Nearly every claim has one claimant, and a list would start with room for four.
            claimants.reserve_exact(1);
            claimants.insert(claimants.partition_point(|other| other < new), new.clone());
        }
        if claimants.is_empty() {
            self.claimants.remove(claim);
        }
    }

    fn set_interests(&mut self, key: &ObjectKey, new: &Entry) {
        for configs in self.interested.values_mut().chain([&mut self.unreadable]) {
            configs.remove(key);
        }
        for interest in &new.interests {
            self.interested.entry(*interest).or_default().insert(key.clone());
        }
        if new.is_unreadable {
            self.unreadable.insert(key.clone());
        }
    }
}

/// By the real environment's id.
#[derive(Debug, Default)]
pub struct ClaimIndex(HashMap<String, EnvironmentClaims>);

impl ClaimIndex {
    /// Follows a config from `old` to `new`, and returns the configs that this may concern.
    pub fn update(
        &mut self,
        key: &ObjectKey,
        old: Option<&KeenauthConfig>,
        new: Option<&KeenauthConfig>,
    ) -> BTreeSet<ObjectKey> {
        let absent = Entry::default();
        match (old.and_then(Entry::of), new.and_then(Entry::of)) {
            (old, new) if old == new => BTreeSet::new(),
            (Some(old), Some(new)) if old.environment_id == new.environment_id => {
                self.environment(&new).replace(key, &old, &new)
            }
            (old, new) => {
                let mut concerned = BTreeSet::new();
                if let Some(old) = old {
                    concerned.extend(self.environment(&old).replace(key, &old, &absent));
                }
                if let Some(new) = new {
                    concerned.extend(self.environment(&new).replace(key, &absent, &new));
                }
                concerned
            }
        }
    }

    fn environment(&mut self, entry: &Entry) -> &mut EnvironmentClaims {
        self.0.entry(entry.environment_id.into()).or_default()
    }

    /// The configs that wait to learn another's claims.
    pub fn waiting_for_claims(&self) -> Vec<ObjectKey> {
        self.0.values().flat_map(|claims| claims.interested_in(Interest::ClaimsKnown)).collect()
    }

    /// The configs that it concerns when the values under these claims have changed.
    pub fn concerned_by(&self, environment_id: &str, changed: &[Claim]) -> BTreeSet<ObjectKey> {
        let Some(claims) = self.0.get(environment_id) else { return BTreeSet::new() };
        let mut concerned = BTreeSet::from_iter(claims.interested_in(Interest::Export));
        for claim in changed {
            concerned
                .extend(claims.claimants(claim).iter().map(|claimant| claimant.config.clone()));
        }
        if changed
            .iter()
            .any(|claim| claims.claimants(claim).first().is_none_or(Claimant::has_lapsed))
        {
            concerned.extend(claims.interested_in(Interest::Strays));
        }
        concerned
    }

    /// Of the configs besides `own` that make a claim, the one that wins.
    pub(super) fn best_rival(
        &self,
        environment_id: &str,
        claim: &Claim,
        own: &ObjectKey,
    ) -> Option<&Claimant> {
        self.0.get(environment_id)?.claimants(claim).iter().find(|claimant| claimant.config != *own)
    }

    pub(super) fn unreadable_besides(
        &self,
        environment_id: &str,
        own: &ObjectKey,
    ) -> Option<&ObjectKey> {
        self.0.get(environment_id)?.unreadable.iter().find(|key| *key != own)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Kind;

    /// `standing` is the list of its claims in which it has `application/web`.
    fn config(name: &str, year: u32, standing: &str) -> KeenauthConfig {
        let mut claims = json!({"environmentId": "env", "since": "2027-01-01T00:00:00Z"});
        claims[standing] = match standing {
            "held" => json!({"application/web": ""}),
            "prunes" => json!(["application"]),
            _ => json!(["application/web"]),
        };
        let created = format!("{year}-01-01T00:00:00Z");
        let config: Value = json!({
            "metadata": {"name": name, "namespace": "team", "creationTimestamp": created},
            "spec": {"environmentRef": {"name": "production"}},
            "status": {"claims": claims, "conditions": [{
                "type": "Ready", "status": "True", "reason": "InSync", "message": "",
                "lastTransitionTime": created,
            }]},
        });
        serde_json::from_value(config).unwrap()
    }

    fn index_of(configs: &[KeenauthConfig]) -> ClaimIndex {
        let mut index = ClaimIndex::default();
        for config in configs {
            index.update(&ObjectKey::of(config), None, Some(config));
        }
        index
    }

    #[test]
    fn a_holder_wins_and_else_the_older_and_a_lapsed_claim_only_alone() {
        let web = Claim::resource(&Kind::Application, "web");
        for (of_older, of_newer, winner) in [
            ("listed", "listed", "older"),
            ("held", "held", "older"),
            ("listed", "held", "newer"),
            ("lapsed", "listed", "newer"),
            ("lapsed", "lapsed", "older"),
        ] {
            let index =
                index_of(&[config("newer", 2027, of_newer), config("older", 2026, of_older)]);
            let best = index.best_rival("env", &web, &ObjectKey::default()).unwrap();
            assert_eq!(best.config.name, winner, "{of_older} against {of_newer}");
        }
    }

    #[test]
    fn a_change_wakes_only_those_whose_decision_it_can_change() {
        let (first, second) = (config("first", 2020, "held"), config("second", 2021, "listed"));
        let pruner = config("pruner", 2022, "prunes");
        for (others, old, new, woken) in [
            // One more loser changes nothing for the rest.
            (vec![&first, &second], None, Some(config("third", 2023, "listed")), vec!["third"]),
            (vec![&second], Some(&first), None, vec!["first", "second"]),
            (vec![&pruner], Some(&first), None, vec!["pruner"]),
            (vec![&pruner], Some(&first), Some(config("first", 2020, "lapsed")), vec!["pruner"]),
            (vec![&pruner], Some(&second), Some(config("second", 2021, "held")), vec![]),
        ] {
            let mut index = index_of(&Vec::from_iter(others.into_iter().chain(old).cloned()));
            let key = ObjectKey::of(old.or(new.as_ref()).unwrap());
            let concerned = index.update(&key, old, new.as_ref());
            assert_eq!(Vec::from_iter(concerned.iter().map(|key| key.name.as_str())), woken);
        }
    }
}
