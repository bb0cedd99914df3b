//! Which of the plans that have ended are kept.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{
    input::Input,
    plans::{Plans, own_plans},
};
use crate::{crd::Phase, operator::cache::CachedPlan};

/// As long as the environment keeps a plan after it expires.
pub(super) const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Plans that were not applied, which a burst of edits can make many of.
const OTHERS_KEPT: usize = 10;

#[derive(Default)]
pub(super) struct Cleanup {
    pub delete_now: Vec<Arc<CachedPlan>>,
    /// When the next one is to go.
    pub next: Option<Timestamp>,
}

pub(super) fn cleanup(input: &Input, plans: &Plans) -> Cleanup {
    // Without its environment, the limit is not known.
    let limit = input.seen.environment.as_ref().map_or(u32::MAX, |it| it.spec.history_limit);
    let mut cleanup = Cleanup::default();
    let mut applied = 0;
    let mut others = 0;
    for plan in own_plans(input).into_iter().rev() {
        let just_ended = plans.ended.iter().find(|draft| draft.head.key == plan.head.key);
        let status = just_ended.map_or(&plan.status, |draft| &draft.status);
        let a_week_after =
            |time: Option<Timestamp>| time.or(plan.created_at)?.checked_add(KEPT_FOR).ok();
        let goes_at = match status.phase {
            Some(Phase::Applied) => {
                applied += 1;
                if applied > limit { a_week_after(status.applied_at) } else { None }
            }
            Some(phase) if phase.is_final() => {
                others += 1;
                if others > OTHERS_KEPT { Some(input.now) } else { a_week_after(status.expires_at) }
            }
            _ => None,
        };
        match goes_at {
            Some(time) if time <= input.now => cleanup.delete_now.push(plan.clone()),
            Some(time) => cleanup.next = Some(cleanup.next.map_or(time, |next| next.min(time))),
            None => {}
        }
    }
    cleanup
}
