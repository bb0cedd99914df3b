//! Puts the pauses, the pacing, the shares and the queue together.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Lane, pacing::Pacing, pauses::Pauses, queue::Queue, shares::Shares};
use crate::{
    api::{Error, PlanReply},
    cluster::ObjectKey,
    crd::Reason,
    operator::conditions::Outcome,
};

/// Plans are requested one at a time, so that a 429 stops all the rest. Once one has taken this
/// long, the others wait in the queue, where they hold no memory and keep nobody waiting.
pub const SLOW_PLAN: Duration = Duration::from_secs(1);
/// As documented. It bounds what an environment's own `expires_at` can make us wait.
const PLAN_LIFE: SignedDuration = SignedDuration::from_hours(1);

pub type SharedRateLimit = Arc<Mutex<RateLimit>>;

/// Why one config may not call now.
#[derive(Clone, Debug, Default)]
pub struct Holds {
    /// On a plan, because of the config's own recent plans.
    pub pace: Option<Outcome>,
    /// On a plan, because of the environment. The config waits for this in the queue.
    pub plan: Option<Outcome>,
    /// On an apply or a lookup.
    pub apply: Option<Outcome>,
}

#[derive(Debug, Default)]
pub struct RateLimit {
    pauses: Pauses,
    pacing: Pacing,
    shares: Shares,
    queue: Queue,
    /// When the plan request that is under way was sent.
    planning_since: Option<Timestamp>,
    /// The config that has been told that it is first.
    woken: Option<ObjectKey>,
}

impl RateLimit {
    pub fn holds(&self, config: &ObjectKey, now: Timestamp) -> Holds {
        Holds {
            pace: self.pacing.hold(config, now),
            plan: self.hold_on_plan(config, now),
            apply: self.pause(Lane::Apply, now).or_else(|| self.pause(Lane::Lookup, now)),
        }
    }

    pub fn pause(&self, lane: Lane, now: Timestamp) -> Option<Outcome> {
        self.pauses.of(lane, now)
    }

    fn hold_on_plan(&self, config: &ObjectKey, now: Timestamp) -> Option<Outcome> {
        let mut used_up = self.shares.used_up(now);
        if let Some(hold) = used_up.remove(&config.namespace) {
            return Some(hold);
        }
        let first = self.queue.first(|namespace| !used_up.contains_key(namespace));
        let is_behind_another = first.is_some_and(|first| first != config);
        let is_behind_a_slow_plan =
            self.planning_since.is_some_and(|since| since + SLOW_PLAN <= now);
        if !is_behind_another && !is_behind_a_slow_plan {
            return self.pause(Lane::Plan, now);
        }
        // It is woken when its turn comes, and so has no time to wait for.
        let cause = self.pauses.last_cause(Lane::Plan);
        Some(match cause {
            Some(cause) => Outcome::new(cause.reason, cause.message.clone()),
            None => Outcome::new(
                Reason::Planning,
                "It plans after the configs that asked first, each of which gets at most a minute. \
                 Nothing to do.",
            ),
        })
    }

    /// Says which namespaces share the quota through this KeenauthEnvironment.
    pub fn serve(&mut self, environment: &ObjectKey, namespaces: BTreeSet<String>) {
        self.shares.serve(environment, namespaces);
    }

    /// Learns from the result of any call.
    pub fn record<T>(&mut self, lane: Lane, result: &Result<T, Error>, now: Timestamp) {
        match result {
            Err(error) if !lane.is_final(error) => self.pauses.failed(lane, error, now),
            _ => self.pauses.answered(lane, now),
        }
    }

    pub fn start_plan(&mut self, now: Timestamp) {
        self.planning_since = Some(now);
    }

    pub fn end_plan(
        &mut self,
        config: &ObjectKey,
        result: &Result<PlanReply, Error>,
        now: Timestamp,
    ) {
        self.planning_since = None;
        self.woken = None;
        self.record(Lane::Plan, result, now);
        match result {
            Ok(reply) => {
                let expires_at = reply.expires_at.min(now + PLAN_LIFE);
                self.pacing.planned(config, Some(expires_at), now);
                self.shares.planned(&config.namespace, &reply.id, expires_at);
            }
            Err(error) if error.may_have_taken_effect() => {
                self.pacing.planned(config, Some(now + PLAN_LIFE), now);
                self.shares.planned(&config.namespace, "", now + PLAN_LIFE);
            }
            Err(error) if Lane::Plan.is_final(error) => self.pacing.planned(config, None, now),
            Err(_) => {}
        }
    }

    pub fn plan_applied(&mut self, config: &ObjectKey, id: &str) {
        self.pacing.applied(config);
        self.shares.applied(id);
    }

    pub fn join_queue(&mut self, config: &ObjectKey) {
        self.queue.join(config);
    }

    pub fn leave_queue(&mut self, config: &ObjectKey) {
        self.queue.leave(config);
        if self.woken.as_ref() == Some(config) {
            self.woken = None;
        }
    }

    /// The config whose turn has come and that does not know it yet. Ask after every change.
    pub fn take_next_to_wake(&mut self, now: Timestamp) -> Option<ObjectKey> {
        if self.queue.is_empty() {
            return None;
        }
        let used_up = self.shares.used_up(now);
        let first = self.queue.first(|namespace| !used_up.contains_key(namespace)).cloned();
        if first == self.woken {
            return None;
        }
        self.woken = first.clone();
        first
    }

    /// For a request to re-plan. A 429 is still obeyed. Returns whether a pause has ended.
    pub fn lift_outage(&mut self, now: Timestamp) -> bool {
        self.pauses.lift_outage(now)
    }

    /// For a new URL or key. Only an export can tell whether they are of the same environment.
    pub fn lift_for_new_endpoint(&mut self, now: Timestamp) {
        self.pauses.lift_outage(now);
        self.pauses.lift(Lane::Export);
    }
}
