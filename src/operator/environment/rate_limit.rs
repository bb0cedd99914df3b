//! When an environment may be called again, and whose turn it is. All its configs share one.

use std::{collections::VecDeque, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use jiff::Timestamp;

use crate::operator::{Key, config::decide::Outcome};
use crate::{api::Error, crd::Reason};

/// Even `Retry-After: 0` does not turn into a tight loop.
const SHORTEST: Duration = Duration::from_millis(200);

/// Doubling waits with jitter, up to between 15 and 30 seconds.
pub fn backoff() -> ExponentialBackoff {
    let doubling = ExponentialBuilder::new().with_min_delay(SHORTEST).without_max_times();
    doubling.with_max_delay(Duration::from_secs(15)).with_jitter().build()
}

/// Plans have a limit of their own, and an apply frees quota, so one never waits for the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Export,
    Plan,
    Apply,
    /// Getting a plan. That it works says nothing for an apply that keeps failing.
    Lookup,
}

impl Lane {
    /// What metrics and the log name its call.
    pub fn call(self) -> &'static str {
        match self {
            Self::Export => "export",
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Lookup => "get",
        }
    }
}

#[derive(Debug, Default)]
struct Pause {
    /// Its `until` is when the pause ends.
    cause: Option<Outcome>,
    waits: Option<ExponentialBackoff>,
}

#[derive(Debug, Default)]
pub struct Budget {
    lanes: [Pause; 4],
    /// The configs that wait to plan, longest first.
    line: VecDeque<Key>,
}

impl Budget {
    /// Why a lane is paused, if it is.
    pub fn pause(&self, lane: Lane, now: Timestamp) -> Option<Outcome> {
        self.lanes[lane as usize].cause.clone().filter(|cause| cause.until > Some(now))
    }

    /// Why `config` may not plan now. One that is not first in line has no time to wait for: it is
    /// woken when its turn comes.
    pub fn hold_on_plan(&self, config: &Key, now: Timestamp) -> Option<Outcome> {
        if self.line.front().is_none_or(|first| first == config) {
            return self.pause(Lane::Plan, now);
        }
        let queued = || Outcome::new(Reason::Planning, "It waits its turn to plan. Nothing to do.");
        let cause = self.lanes[Lane::Plan as usize].cause.clone().unwrap_or_else(queued);
        Some(Outcome { until: None, ..cause })
    }

    /// Why a plan may not be looked up or applied now.
    pub fn hold_on_apply(&self, now: Timestamp) -> Option<Outcome> {
        self.pause(Lane::Apply, now).or_else(|| self.pause(Lane::Lookup, now))
    }

    /// Returns whether it is first.
    pub fn join(&mut self, config: &Key) -> bool {
        if !self.line.contains(config) {
            self.line.push_back(config.clone());
        }
        self.line.front() == Some(config)
    }

    /// Returns the config whose turn has come by this.
    pub fn leave(&mut self, config: &Key) -> Option<Key> {
        let place = self.line.iter().position(|waiting| waiting == config)?;
        self.line.remove(place);
        self.line.front().filter(|_| place == 0).cloned()
    }

    /// The environment gave a final answer, good or bad.
    pub fn answered(&mut self, lane: Lane, now: Timestamp) {
        // A call that was already under way does not lift a pause.
        self.lanes[lane as usize] = Pause { cause: self.pause(lane, now), waits: None };
    }

    /// The call may work later. Returns the pause that it causes.
    pub fn failed(&mut self, lane: Lane, error: &Error, now: Timestamp) -> Outcome {
        let waits = self.lanes[lane as usize].waits.get_or_insert_with(backoff);
        let wait = match error.retry_after() {
            Some(asked) => asked + SHORTEST.mul_f64(1.0 + fastrand::f64()),
            None => waits.next().unwrap_or(SHORTEST),
        };
        let until = now + wait;
        let limited = error.refusal().is_some_and(|refusal| refusal.status == 429);
        let cause = if limited {
            let next =
                "It is tried again in turn. If this lasts, make fewer edits or raise the tier.";
            Outcome::new(
                Reason::RateLimited,
                format!("Paused until {until:.0}, as {error}. {next}"),
            )
        } else {
            let next = "It is tried again. If this lasts, check the KeenauthEnvironment's url.";
            Outcome::new(Reason::EnvironmentUnavailable, format!("A call failed: {error}. {next}"))
        };
        let cause = Outcome { until: Some(until), ..cause };
        let everything = !limited && error.retry_after().is_some();
        for (index, pause) in self.lanes.iter_mut().enumerate() {
            let longer = pause.cause.as_ref().is_none_or(|old| old.until < cause.until);
            if longer && (everything || index == lane as usize) {
                pause.cause = Some(cause.clone());
            }
        }
        cause
    }
}
