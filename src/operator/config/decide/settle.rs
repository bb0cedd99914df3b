//! Learns what became of a plan that is `Applying`.

use super::{
    draft::Draft,
    input::{Input, held_by},
    memory::{Fate, Reply},
    stop::Stop,
};
use crate::{crd::Phase, operator::conditions::to_the_second};

/// `None` if no apply is under way.
pub(super) fn fate_of_apply<'a>(
    input: &Input<'a>,
    plan: Option<&Draft>,
) -> Result<Option<&'a Fate>, Stop> {
    let Some(plan) = plan.filter(|plan| plan.phase() == Some(Phase::Applying)) else {
        return Ok(None);
    };
    if let Some(Reply::Fate { id, fate }) = input.memory.reply.as_deref()
        && *id == plan.status.id
    {
        return Ok(Some(fate));
    }
    if let Err(cause) = &input.seen.export {
        return Err(Stop::Waits(cause.clone()));
    }
    held_by(input.memory.hold_on_lookup(&plan.status.id, input.now))?;
    input.may_call_about_a_plan()?;
    Err(Stop::NeedsLookup { id: plan.status.id.clone() })
}

pub(super) fn settle(input: &Input, mut plan: Draft, fate: &Fate) -> Draft {
    // A plan that prunes also names the resources that it spares, and their owners may change
    // them. Planning again shows whether anything that was approved is different.
    let may_be_the_same = plan.head.summary.delete > 0;
    match fate {
        Fate::Planned => {
            plan.status.phase = Some(Phase::Pending);
            plan
        }
        Fate::Stale if !may_be_the_same => {
            plan.superseded(input, "The environment changed after it was made.")
        }
        Fate::Expired | Fate::Stale => {
            plan.status.phase = Some(Phase::Expired);
            plan.status.expires_at = plan.status.expires_at.min(Some(to_the_second(input.now)));
            plan
        }
        Fate::Applied => {
            plan.status.applied_at = plan.basis_mut().sent_at.take();
            let message = format!("It was applied as {}. Nothing to do.", plan.status.id);
            plan.ended(Phase::Applied, &message, input.now)
        }
        Fate::Failed(cause) => {
            let message = format!(
                "Plan {} failed: {cause}. Fix the cause, then run `{}`.",
                plan.name(),
                input.command("replan")
            );
            plan.ended(Phase::Failed, &message, input.now)
        }
    }
}
