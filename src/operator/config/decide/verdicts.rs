//! Tells each approval whether it counts, since that is where its author looks.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Conditions, Pass, VerdictWrite, plans::approvals_of};
use crate::{
    crd::{self, COUNTED, KeenauthApproval, KeenauthApprovalStatus},
    policy::approvals::Verdict,
};

impl Pass<'_> {
    pub(super) fn verdicts(&self) -> Vec<VerdictWrite> {
        let (approvals, plans) = (&self.seen.approvals, self.own_plans());
        let mut writes = Vec::new();
        if let (Some(open), Some(tally)) = (&self.open, &self.tally) {
            let judged = approvals_of(approvals, &open.plan).zip(&tally.verdicts);
            writes.extend(
                judged.filter_map(|(approval, verdict)| write(approval, verdict, self.now)),
            );
        }
        for approval in approvals {
            let name = &approval.spec.plan;
            let mut drafts = self.closed.iter().chain(&self.open);
            let draft =
                drafts.find(|it| it.plan.name_any() == *name).map(|it| (&it.plan, &it.status));
            let stored = || {
                plans
                    .iter()
                    .find(|it| it.name_any() == *name)
                    .and_then(|it| Some((*it, it.status.as_ref()?)))
            };
            let Some((plan, status)) = draft.or_else(stored) else {
                writes.extend(verdicts_without_plan(std::slice::from_ref(approval), self.now));
                continue;
            };
            // The reason why one never counted says more than that its plan has ended.
            let was_refused = judged(approval) == Some(false);
            if let Some(phase) = status.phase.filter(|phase| phase.is_final() && !was_refused) {
                let verdict = Verdict::afterwards(approval, plan, phase, &status.approvals);
                writes.extend(write(approval, &verdict, self.now));
            }
        }
        writes
    }
}

/// For approvals whose plan does not exist. One that outlives its plan keeps its verdict.
pub fn verdicts_without_plan(
    approvals: &[Arc<KeenauthApproval>],
    now: Timestamp,
) -> Vec<VerdictWrite> {
    let unjudged = approvals.iter().filter(|approval| judged(approval).is_none());
    unjudged.filter_map(|it| write(it, &Verdict::unknown_plan(&it.spec.plan), now)).collect()
}

fn judged(approval: &KeenauthApproval) -> Option<bool> {
    crd::condition(&approval.status.as_ref()?.conditions, COUNTED).map(|it| it.status == "True")
}

fn write(
    approval: &Arc<KeenauthApproval>,
    verdict: &Verdict,
    now: Timestamp,
) -> Option<VerdictWrite> {
    let (stored, generation) =
        (approval.status.clone().unwrap_or_default(), approval.metadata.generation);
    let mut conditions = Conditions::new(&stored.conditions, generation, now);
    conditions.set(COUNTED, verdict.counts, verdict.reason, &verdict.message);
    let observed_generation = generation.unwrap_or_default();
    let status = KeenauthApprovalStatus { observed_generation, conditions: conditions.finish() };
    (status != stored).then(|| VerdictWrite { approval: approval.clone(), status })
}
