//! Which of the plans that have ended are kept.

use jiff::{SignedDuration, Timestamp};

use super::{Pass, Write};
use crate::crd::Phase;

/// As long as the environment keeps a plan after it expires.
pub(super) const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Plans that were not applied, which a burst of edits can make many of.
const OTHERS_KEPT: usize = 10;

impl Pass<'_> {
    pub(super) fn history(&mut self) -> Vec<Write> {
        // Without its environment, the limit is not known.
        let limit = self.seen.environment.as_ref().map_or(u32::MAX, |it| it.spec.history_limit);
        let (mut applied, mut others, mut deletes) = (0, 0, Vec::new());
        for plan in self.own_plans().into_iter().rev() {
            let ended = self.closed.iter().find(|it| it.plan.metadata.name == plan.metadata.name);
            let Some(status) = ended.map(|it| &it.status).or(plan.status.as_ref()) else {
                continue;
            };
            let a_week_after = |time: Option<Timestamp>| {
                let created = plan.metadata.creation_timestamp.as_ref().map(|time| time.0);
                time.or(created)?.checked_add(KEPT_FOR).ok()
            };
            let end = match status.phase.filter(|phase| phase.is_final()) {
                None => continue,
                Some(Phase::Applied) => {
                    applied += 1;
                    a_week_after(status.applied_at).filter(|_| applied > limit)
                }
                Some(_) => {
                    others += 1;
                    if others > OTHERS_KEPT {
                        Some(self.now)
                    } else {
                        a_week_after(status.expires_at)
                    }
                }
            };
            match end {
                Some(end) if end <= self.now => deletes.push(Write::DeletePlan(plan.clone())),
                later => self.wake_at(later),
            }
        }
        deletes
    }
}
