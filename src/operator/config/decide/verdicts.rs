//! Tells each approval whether it counts, since that is where its author looks.

use std::{collections::HashMap, sync::Arc};

use jiff::Timestamp;

use super::{
    VerdictWrite,
    input::Input,
    plans::{Plans, own_plans},
    review::approvals_of,
};
use crate::{
    crd::{self, COUNTED, KeenauthApproval, KeenauthApprovalStatus, KeenauthPlanStatus, Phase},
    operator::conditions::Conditions,
    policy::{approvals::is_recorded, verdict::Verdict},
};

pub(super) fn verdicts(input: &Input, plans: &Plans) -> Vec<VerdictWrite> {
    let mut writes = Vec::new();
    if let Some(open) = &plans.open
        && let Some(tally) = &open.tally
    {
        for (approval, verdict) in approvals_of(input, open).into_iter().zip(&tally.verdicts) {
            writes.extend(write(approval, verdict, input.now));
        }
    }
    // A plan whose publishing broke off is about to be deleted.
    let published = own_plans(input).into_iter().filter(|plan| plan.phase().is_some());
    let stored = published.map(|plan| (plan.head.name(), &plan.status));
    let drafts = plans.ended.iter().chain(&plans.open).map(|plan| (plan.name(), &plan.status));
    let statuses: HashMap<_, _> = stored.chain(drafts).collect();
    for approval in &input.seen.approvals {
        let verdict = match statuses.get(approval.spec.plan.as_str()) {
            Some(status) => after_the_end(approval, status, &input.key.name),
            None => without_plan(approval),
        };
        writes.extend(verdict.and_then(|verdict| write(approval, &verdict, input.now)));
    }
    writes
}

/// For the approvals that name a config that does not exist.
pub fn verdicts_without_plan(
    approvals: &[Arc<KeenauthApproval>],
    now: Timestamp,
) -> Vec<VerdictWrite> {
    approvals.iter().filter_map(|approval| write(approval, &without_plan(approval)?, now)).collect()
}

/// One that outlives its plan keeps its verdict.
fn without_plan(approval: &KeenauthApproval) -> Option<Verdict> {
    counts_by_its_status(approval).is_none().then_some(Verdict::UnknownPlan)
}

/// `None` if the plan has not ended, or the approval keeps its verdict.
fn after_the_end(
    approval: &KeenauthApproval,
    plan: &KeenauthPlanStatus,
    config: &str,
) -> Option<Verdict> {
    let phase = plan.phase.filter(|phase| phase.is_final())?;
    // The reason why one never counted says more than that its plan has ended.
    if counts_by_its_status(approval) == Some(false) {
        return None;
    }
    if phase != Phase::Superseded && is_recorded(approval, &plan.approvals) {
        return Some(Verdict::Counted);
    }
    Some(Verdict::PlanClosed { phase, config: config.into() })
}

fn counts_by_its_status(approval: &KeenauthApproval) -> Option<bool> {
    let counted = crd::condition(&approval.status.as_ref()?.conditions, COUNTED)?;
    Some(counted.status == "True")
}

/// `None` if the approval says so already.
fn write(
    approval: &Arc<KeenauthApproval>,
    verdict: &Verdict,
    now: Timestamp,
) -> Option<VerdictWrite> {
    let stored = approval.status.clone().unwrap_or_default();
    let generation = approval.metadata.generation;
    let mut conditions = Conditions::new(&stored.conditions, generation, now);
    conditions.set(COUNTED, verdict.counts(), verdict.reason(), &verdict.message(&approval.spec));
    let observed_generation = generation.unwrap_or_default();
    let status = KeenauthApprovalStatus { observed_generation, conditions: conditions.finish() };
    (status != stored).then(|| VerdictWrite { approval: approval.clone(), status })
}
