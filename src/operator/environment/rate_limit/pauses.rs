//! Stops calling an environment that has failed or has asked us to wait.

use std::time::Duration;

use jiff::Timestamp;

use super::Lane;
use crate::{
    api::Error,
    crd::Reason,
    operator::{
        conditions::Outcome,
        runtime::{Backoff, LONGEST_WAIT},
    },
};

/// Added to `Retry-After` once or twice, so that even 0 does not turn into a tight loop.
const MARGIN: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
struct Pause {
    /// Its `until` is when the pause ends.
    cause: Option<Outcome>,
    backoff: Backoff,
}

#[derive(Debug, Default)]
pub(super) struct Pauses([Pause; Lane::ALL.len()]);

impl Pauses {
    /// Why a lane is paused, if it is.
    pub fn of(&self, lane: Lane, now: Timestamp) -> Option<Outcome> {
        self.last_cause(lane).filter(|cause| cause.until > Some(now)).cloned()
    }

    /// Why a lane was paused, if no call has worked since.
    pub fn last_cause(&self, lane: Lane) -> Option<&Outcome> {
        self.0[lane as usize].cause.as_ref()
    }

    /// The environment gave a final answer, good or bad.
    pub fn answered(&mut self, lane: Lane, now: Timestamp) {
        // A call that was already under way does not lift a pause.
        self.0[lane as usize] = Pause { cause: self.of(lane, now), backoff: Backoff::default() };
    }

    /// The call may work later.
    pub fn failed(&mut self, lane: Lane, error: &Error, now: Timestamp) {
        let wait = match error.retry_after() {
            Some(asked) => asked + MARGIN.mul_f64(1.0 + fastrand::f64()),
            None => self.0[lane as usize].backoff.next_wait(),
        };
        let cause = describe(error, now + wait);
        // An environment that says when it will be back is down for every call.
        let is_down =
            cause.reason == Reason::EnvironmentUnavailable && error.retry_after().is_some();
        let lanes = if is_down { &Lane::ALL[..] } else { &[lane] };
        for &lane in lanes {
            let pause = &mut self.0[lane as usize];
            if pause.cause.as_ref().is_none_or(|earlier| earlier.until < cause.until) {
                pause.cause = Some(cause.clone());
            }
        }
    }

    /// Ends the pauses that a failure caused, and keeps those of a 429. Returns whether any ended.
    pub fn lift_outage(&mut self, now: Timestamp) -> bool {
        let mut lifted = false;
        for lane in Lane::ALL {
            if self.of(lane, now).is_some_and(|it| it.reason == Reason::EnvironmentUnavailable) {
                self.lift(lane);
                lifted = true;
            }
        }
        lifted
    }

    pub fn lift(&mut self, lane: Lane) {
        self.0[lane as usize].cause = None;
    }
}

fn describe(error: &Error, until: Timestamp) -> Outcome {
    let is_limited = error.refusal().is_some_and(|refusal| refusal.status == 429);
    let outcome = if is_limited {
        let next = "It is tried again in turn. If this lasts, make fewer edits or raise the tier.";
        Outcome::new(Reason::RateLimited, format!("Paused until {until:.0}, as {error}. {next}"))
    } else if error.retry_after().is_some() {
        let next =
            "To try sooner, ask to re-plan, or give the KeenauthEnvironment another url or key.";
        let message = format!("Paused until {until:.0}, as {error}. {next}");
        Outcome::new(Reason::EnvironmentUnavailable, message)
    } else {
        let message = format!(
            "A call failed: {error}. It is tried again within {LONGEST_WAIT}. If this lasts, check \
             the KeenauthEnvironment's url."
        );
        Outcome::new(Reason::EnvironmentUnavailable, message)
    };
    outcome.until(until)
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::{super::lane::tests::refused, *};

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn paused(pauses: &Pauses, now: Timestamp) -> Vec<Lane> {
        Lane::ALL.into_iter().filter(|lane| pauses.of(*lane, now).is_some()).collect()
    }

    #[test]
    fn a_failed_plan_pauses_what_its_reply_calls_for() {
        use Reason::{EnvironmentUnavailable, RateLimited};
        // The error, the lanes that it pauses, why, for how many seconds, and whether a person can
        // end the pause.
        for (error, lanes, reason, seconds, can_be_lifted) in [
            (refused(429, "", Some(60)), &[Lane::Plan][..], RateLimited, 60, false),
            (refused(429, "", Some(0)), &[Lane::Plan], RateLimited, 0, false),
            (refused(503, "", Some(60)), &Lane::ALL, EnvironmentUnavailable, 60, true),
            (refused(503, "", None), &[Lane::Plan], EnvironmentUnavailable, 0, true),
        ] {
            let mut pauses = Pauses::default();
            pauses.failed(Lane::Plan, &error, NOW);
            assert_eq!(pauses.of(Lane::Plan, NOW).unwrap().reason, reason, "{error}");
            assert_eq!(paused(&pauses, NOW + seconds.seconds()), lanes, "{error}");
            assert_eq!(paused(&pauses, NOW + (seconds + 1).seconds()), [], "{error}");
            assert_eq!(pauses.lift_outage(NOW), can_be_lifted, "{error}");
            assert_eq!(paused(&pauses, NOW).is_empty(), can_be_lifted, "{error}");
        }
    }

    #[test]
    fn a_call_that_was_under_way_neither_lifts_nor_shortens_a_pause() {
        let mut pauses = Pauses::default();
        pauses.failed(Lane::Apply, &refused(429, "", Some(60)), NOW);
        pauses.answered(Lane::Apply, NOW);
        pauses.failed(Lane::Apply, &refused(429, "", Some(1)), NOW);
        assert_eq!(paused(&pauses, NOW + 59.seconds()), [Lane::Apply]);
    }
}
