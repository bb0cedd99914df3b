//! The events that a change of status amounts to. So a settled config has none.

use super::{Event, EventKind};
use crate::crd::{
    self, Class, CountedApproval, Decision, KeenauthConfigStatus, KeenauthPlanStatus, Phase,
    Reason, names,
};
use crate::operator::cache::PlanHead;

/// `old` is `None` for a plan that is being published.
pub fn of_plan(
    plan: &PlanHead,
    old: Option<&KeenauthPlanStatus>,
    new: &KeenauthPlanStatus,
) -> Vec<Event> {
    let mut events = Vec::new();
    if old.is_none() {
        let note = format!("Plan {}: {}; risk {}.", plan.name(), totals(plan), plan.risk);
        events.push(Event::new(EventKind::Planned, &note));
    }
    let earlier = old.map_or(&[][..], |old| &old.approvals);
    for decision in new.approvals.iter().filter(|decision| !earlier.contains(decision)) {
        events.push(of_decision(plan, decision));
    }
    if new.phase != old.and_then(|old| old.phase) {
        events.extend(of_new_phase(plan, new));
    }
    events
}

fn totals(plan: &PlanHead) -> String {
    let summary = plan.summary;
    format!(
        "{} to create, {} to update, {} to delete",
        summary.create, summary.update, summary.delete
    )
}

fn of_decision(plan: &PlanHead, decision: &CountedApproval) -> Event {
    let kind = match decision.decision {
        Decision::Approve => EventKind::Approved,
        Decision::Reject => EventKind::Rejected,
    };
    let CountedApproval { approver, comment, .. } = decision;
    let (verb, name, digest) = (kind.as_str(), plan.name(), &plan.digest);
    Event::new(kind, format!("{verb} by {approver}: plan {name}, {digest}. {comment}").trim_end())
}

fn of_new_phase(plan: &PlanHead, new: &KeenauthPlanStatus) -> Option<Event> {
    let name = plan.name();
    let message = crd::condition(&new.conditions, names::READY).map_or("", |ready| &ready.message);
    let (kind, note) = match new.phase? {
        Phase::Applied => {
            let approvers: Vec<_> = new.approvals.iter().map(|it| it.approver.as_str()).collect();
            let note = format!(
                "Plan {name} ({}) was applied as {}; approved by {}; {}.",
                totals(plan),
                new.id,
                approvers.join(", "),
                plan.digest
            );
            (EventKind::Applied, note)
        }
        Phase::Failed => (EventKind::Failed, message.into()),
        Phase::Expired => {
            (EventKind::Expired, format!("Plan {name} has expired. It can still be approved."))
        }
        Phase::Superseded => {
            (EventKind::Superseded, format!("Plan {name} is superseded. {message}"))
        }
        // A rejection is told as a decision.
        Phase::Pending | Phase::Applying | Phase::Rejected => return None,
    };
    Some(Event::new(kind, &note))
}

pub fn of_config(old: Option<&KeenauthConfigStatus>, new: &KeenauthConfigStatus) -> Vec<Event> {
    let mut events = Vec::new();
    for condition in &new.conditions {
        let earlier = old.and_then(|old| crd::condition(&old.conditions, &condition.type_));
        if earlier.is_some_and(|earlier| earlier.reason == condition.reason) {
            continue;
        }
        let kind = match (condition.type_.as_str(), Reason::parse(&condition.reason)) {
            (names::READY, Some(reason)) if is_trouble(reason) => EventKind::Trouble(reason),
            (names::DRIFTED, _) => EventKind::Drifted,
            (names::KIND_UNMANAGED, _) => EventKind::KindUnmanaged,
            _ => continue,
        };
        events.push(Event::new(kind, &condition.message));
    }
    events
}

fn is_trouble(reason: Reason) -> bool {
    match reason {
        // Their plans have said so.
        Reason::PlanRejected | Reason::ApplyFailed => false,
        Reason::SecretMissing | Reason::WaitingForReference | Reason::SourceUnavailable => true,
        _ => reason.class() == Class::NeedsFix,
    }
}
