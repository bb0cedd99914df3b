//! Shares an environment's quotas of plans among the namespaces that it serves.
//!
//! While half of a quota is free, any namespace may plan. After that, one that has used its equal
//! share waits. So a busy namespace is not held to a small share that nobody else needs, and cannot
//! take what the others are about to need.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::{cluster::ObjectKey, crd::Reason, document::Text, operator::conditions::Outcome};

/// How long an environment stores a plan after it has expired.
const STORED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug)]
struct SpentPlan {
    namespace: Text,
    id: String,
    expires_at: Timestamp,
    is_applied: bool,
}

struct Quota {
    limit: usize,
    name: &'static str,
    advice: &'static str,
    /// Until when a plan counts against it.
    counts_until: fn(&SpentPlan) -> Timestamp,
}

const OPEN: Quota = Quota {
    limit: 100,
    name: "open plans",
    advice: "To go on sooner, apply one of its plans.",
    counts_until: |plan| if plan.is_applied { Timestamp::MIN } else { plan.expires_at },
};

const STORED: Quota = Quota {
    limit: 2_000,
    name: "plans a week",
    advice: "Make fewer edits.",
    counts_until: |plan| plan.expires_at.checked_add(STORED_FOR).unwrap_or(Timestamp::MAX),
};

#[derive(Debug, Default)]
pub(super) struct Shares {
    /// By KeenauthEnvironment. One whose real environment has no quota has no entry.
    served: BTreeMap<ObjectKey, BTreeSet<String>>,
    namespaces: usize,
    /// Oldest first.
    spent: VecDeque<SpentPlan>,
}

impl Shares {
    pub fn serve(&mut self, environment: &ObjectKey, namespaces: BTreeSet<String>) {
        if namespaces.is_empty() {
            self.served.remove(environment);
        } else {
            self.served.insert(environment.clone(), namespaces);
        }
        self.namespaces = self.served.values().flatten().collect::<BTreeSet<_>>().len();
    }

    pub fn planned(&mut self, namespace: &Text, id: &str, expires_at: Timestamp) {
        if self.spent.len() == STORED.limit {
            self.spent.pop_front();
        }
        if !self.served.is_empty() {
            let namespace = namespace.clone();
            self.spent.push_back(SpentPlan {
                namespace,
                id: id.into(),
                expires_at,
                is_applied: false,
            });
        }
    }

    pub fn applied(&mut self, id: &str) {
        if let Some(plan) = self.spent.iter_mut().rfind(|plan| plan.id == id) {
            plan.is_applied = true;
        }
    }

    /// Each namespace that has used its share, and why it waits.
    pub fn used_up(&self, now: Timestamp) -> HashMap<&Text, Outcome> {
        let mut holds = HashMap::new();
        if self.namespaces > 1 {
            // The later wins, and a week's quota takes longer to free.
            holds.extend(self.used_up_of(&OPEN, now));
            holds.extend(self.used_up_of(&STORED, now));
        }
        holds
    }

    fn used_up_of(&self, quota: &Quota, now: Timestamp) -> Vec<(&Text, Outcome)> {
        let counted = || self.spent.iter().filter(|plan| (quota.counts_until)(plan) > now);
        if counted().count() < quota.limit / 2 {
            return Vec::new();
        }
        let mut freed_at: HashMap<&Text, Vec<Timestamp>> = HashMap::new();
        for plan in counted() {
            freed_at.entry(&plan.namespace).or_default().push((quota.counts_until)(plan));
        }
        let share = (quota.limit / self.namespaces).max(1);
        let mut holds = Vec::new();
        for (namespace, mut times) in freed_at {
            let Some(beyond_share) = times.len().checked_sub(share) else { continue };
            times.sort_unstable();
            holds.push((namespace, hold(quota, namespace, share, times[beyond_share])));
        }
        holds
    }
}

fn hold(quota: &Quota, namespace: &str, share: usize, until: Timestamp) -> Outcome {
    let Quota { limit, name, advice, .. } = quota;
    let message = format!(
        "The namespace {namespace} has used its share ({share}) of the environment's {limit} \
         {name}, and plans again by {until:.0}. {advice}"
    );
    Outcome::new(Reason::RateLimited, message).until(until)
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn a_namespace_waits_once_it_has_its_share_of_a_half_used_quota() {
        // How many namespaces are served, the plans of the first and of the second, whether those
        // were applied, and how many hours the first then waits.
        for (served, plans, are_applied, hours) in [
            (0, [99, 0], false, None),
            (1, [99, 0], false, None),
            (4, [49, 0], false, None),
            (4, [50, 0], false, Some(1)),
            (4, [25, 25], false, Some(1)),
            (4, [24, 26], false, None),
            (4, [999, 0], true, None),
            (4, [1_000, 0], true, Some(1 + 7 * 24)),
        ] {
            let mut shares = Shares::default();
            let namespaces = (0..served).map(|number| number.to_string());
            shares.serve(&ObjectKey::new("platform", "production"), namespaces.collect());
            for (namespace, count) in ["0", "1"].into_iter().zip(plans) {
                for _ in 0..count {
                    shares.planned(&namespace.into(), "id", NOW + 1.hour());
                    if are_applied {
                        shares.applied("id");
                    }
                }
            }
            let until = shares.used_up(NOW).get(&Text::from("0")).and_then(|hold| hold.until);
            assert_eq!(until, hours.map(|it: i64| NOW + it.hours()), "{served} served, {plans:?}");
            assert!(shares.used_up(until.unwrap_or(NOW) + 200.hours()).is_empty());
        }
    }
}
