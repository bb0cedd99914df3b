//! What is worth an Event or an audit record. Both follow from a change of status, so a settled
//! config has none.

use kube::ResourceExt;

use super::conditions::shown;
use crate::crd::{
    self, Class, Decision, KeenauthConfigStatus, KeenauthPlan, KeenauthPlanStatus, Phase, Reason,
    names,
};

/// The API server refuses an Event with a longer note.
const NOTE_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub reason: String,
    pub note: String,
    pub is_warning: bool,
}

impl Notice {
    fn new(reason: &str, note: &str, is_warning: bool) -> Self {
        Self { reason: reason.into(), note: shown(note, NOTE_BYTES), is_warning }
    }

    /// Whether it is a decision or the end of an apply.
    pub fn is_audited(&self) -> bool {
        matches!(self.reason.as_str(), "Approved" | "Rejected" | "Applied" | "Failed")
    }
}

pub(super) fn of_plan(plan: &KeenauthPlan, new: &KeenauthPlanStatus) -> Vec<Notice> {
    let (name, spec, old) = (plan.name_any(), &plan.spec, plan.status.as_ref());
    let (counts, digest) = (spec.summary, &spec.digest);
    let what = format!(
        "{} to create, {} to update, {} to delete",
        counts.create, counts.update, counts.delete
    );
    let mut notices = Vec::new();
    if old.is_none() {
        notices.push(Notice::new(
            "Planned",
            &format!("Plan {name}: {what}; risk {}.", spec.risk),
            false,
        ));
    }
    for decision in
        new.approvals.iter().filter(|it| old.is_none_or(|old| !old.approvals.contains(it)))
    {
        let verb = if decision.decision == Decision::Approve { "Approved" } else { "Rejected" };
        let note =
            format!("{verb} by {}: plan {name}, {digest}. {}", decision.approver, decision.comment);
        notices.push(Notice::new(verb, note.trim_end(), false));
    }
    let ready = crd::condition(&new.conditions, names::READY).map_or("", |it| &it.message);
    let (phase, note) = match new.phase.filter(|phase| Some(*phase) != plan.phase()) {
        Some(phase @ Phase::Applied) => {
            let approvers: Vec<_> = new.approvals.iter().map(|it| it.approver.as_str()).collect();
            let by = approvers.join(", ");
            (
                phase,
                format!(
                    "Plan {name} ({what}) was applied as {}; approved by {by}; {digest}.",
                    new.id
                ),
            )
        }
        Some(phase @ Phase::Failed) => (phase, ready.into()),
        Some(phase @ Phase::Expired) => {
            (phase, format!("Plan {name} has expired. It can still be approved."))
        }
        Some(phase @ Phase::Superseded) => (phase, format!("Plan {name} is superseded. {ready}")),
        _ => return notices,
    };
    notices.push(Notice::new(&phase.to_string(), &note, phase == Phase::Failed));
    notices
}

pub(super) fn of_config(
    old: Option<&KeenauthConfigStatus>,
    new: &KeenauthConfigStatus,
) -> Vec<Notice> {
    let is_trouble = |reason: Reason| match reason {
        // Their plans have said so.
        Reason::PlanRejected | Reason::ApplyFailed => false,
        Reason::SecretMissing | Reason::WaitingForReference | Reason::SourceUnavailable => true,
        _ => reason.class() == Class::NeedsFix,
    };
    let raised = new.conditions.iter().filter_map(|condition| {
        let earlier = old.and_then(|old| crd::condition(&old.conditions, &condition.type_));
        let reason = match condition.type_.as_str() {
            _ if earlier.is_some_and(|earlier| earlier.reason == condition.reason) => return None,
            names::READY if Reason::parse(&condition.reason).is_some_and(is_trouble) => {
                &condition.reason
            }
            names::DRIFTED | names::KIND_UNMANAGED => &condition.type_,
            _ => return None,
        };
        Some(Notice::new(reason, &condition.message, true))
    });
    raised.collect()
}
