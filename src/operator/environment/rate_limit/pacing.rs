//! Slows a config that asks for many plans and applies none. It goes by the config's name, so
//! deleting the config and creating it again changes nothing.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::{cluster::ObjectKey, crd::Reason, operator::conditions::Outcome};

/// A config may ask for `BURST` plans at once, and then for one each `PACE`, until one is applied.
/// So a single edit is planned at once, and a burst of edits costs few plans.
pub const PACE: SignedDuration = SignedDuration::from_secs(4);
pub const BURST: i32 = 3;
/// A plan that is never applied counts against the environment's 100 open ones until it expires.
/// From this many of those, each makes the config wait `SLOWER_BY` longer, so it stays under 50.
const MANY_OPEN: usize = 20;
const SLOWER_BY: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Default)]
struct Pace {
    /// When the plans so far would have been spread out at `PACE`.
    paid_off_at: Timestamp,
    last_plan_at: Timestamp,
    /// When each plan that was not applied expires.
    open_until: Vec<Timestamp>,
}

impl Pace {
    fn open_plans(&self, now: Timestamp) -> usize {
        self.open_until.iter().filter(|until| **until > now).count()
    }
}

#[derive(Debug, Default)]
pub(super) struct Pacing(HashMap<ObjectKey, Pace>);

impl Pacing {
    pub fn hold(&self, config: &ObjectKey, now: Timestamp) -> Option<Outcome> {
        let pace = self.0.get(config)?;
        let open = pace.open_plans(now);
        let too_many = (open + 1).saturating_sub(MANY_OPEN);
        let (until, message) = if too_many > 0 {
            let until = pace.last_plan_at + SLOWER_BY * too_many as i32;
            let message = format!(
                "It has asked for {open} plans within an hour that were not applied, so the next \
                 waits until {until:.0}. Nothing to do."
            );
            (until, message)
        } else {
            let message =
                "Several edits came at once, so it plans within 4 seconds. Nothing to do.";
            (pace.paid_off_at - PACE * (BURST - 1), message.into())
        };
        (until > now).then(|| Outcome::new(Reason::Planning, message).until(until))
    }

    /// `open_until` is `None` if the environment refused, and so stored nothing.
    pub fn planned(&mut self, config: &ObjectKey, open_until: Option<Timestamp>, now: Timestamp) {
        // Sweeping only when the map would have to grow keeps the cost constant.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, pace| pace.paid_off_at > now || pace.open_plans(now) > 0);
        }
        let pace = self.0.entry(config.clone()).or_default();
        pace.paid_off_at = pace.paid_off_at.max(now) + PACE;
        pace.last_plan_at = now;
        pace.open_until.retain(|until| *until > now);
        pace.open_until.extend(open_until);
    }

    /// What is applied is always the config's newest plan.
    pub fn applied(&mut self, config: &ObjectKey) {
        let Some(pace) = self.0.get_mut(config) else { return };
        pace.open_until.pop();
        if pace.open_until.is_empty() {
            self.0.remove(config);
        } else {
            pace.paid_off_at = Timestamp::default();
            pace.last_plan_at = Timestamp::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn config() -> ObjectKey {
        ObjectKey::new("shop", "login")
    }

    fn seconds_to_wait(pacing: &Pacing, now: Timestamp) -> i64 {
        let until = pacing.hold(&config(), now).and_then(|hold| hold.until);
        until.map_or(0, |until| now.duration_until(until).as_secs())
    }

    #[test]
    fn the_wait_grows_with_the_plans_that_were_not_applied() {
        // How many plans, how many seconds apart, and the wait after the last.
        for (plans, apart, wait) in [
            (2, 0, 0),
            (3, 0, 4),
            (4, 0, 8),
            (19, 60, 0),
            (20, 60, 10),
            (30, 60, 110),
            (30, 600, 0),
        ] {
            let mut pacing = Pacing::default();
            let mut now = NOW;
            for _ in 0..plans {
                now += apart.seconds();
                pacing.planned(&config(), Some(now + 1.hour()), now);
            }
            assert_eq!(seconds_to_wait(&pacing, now), wait, "{plans} plans, {apart} s apart");
            assert!(pacing.hold(&ObjectKey::new("shop", "other"), now).is_none());
            pacing.applied(&config());
            assert_eq!(seconds_to_wait(&pacing, now), 0);
        }
    }
}
