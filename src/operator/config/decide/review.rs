//! Lets the open plan expire, counts its approvals, and ends it if one of them rejects it.

use std::sync::Arc;

use jiff::Timestamp;

use super::{draft::Draft, history::KEPT_FOR, input::Input};
use crate::{
    cluster::names::environment_of,
    crd::{KeenauthApproval, KeenauthEnvironment, Phase},
    operator::events::{Event, EventKind},
    policy::{
        approvals::{Criteria, is_recorded, tally},
        verdict::Verdict,
        windows::{Window, Windows},
    },
};

pub(super) fn review(input: &Input, mut plan: Draft) -> Draft {
    let expires_at = plan.status.expires_at.unwrap_or(input.now);
    if given_up_at(expires_at) <= input.now {
        return plan.superseded(input, "It expired 7 days ago.");
    }
    plan.status.phase = Some(if expires_at <= input.now { Phase::Expired } else { Phase::Pending });
    // The rules of another environment do not apply, and such a plan is about to end.
    let is_for_this_one = plan.head.environment == environment_of(&input.seen.config).to_string();
    match &input.seen.environment {
        Some(environment) if is_for_this_one => count(input, plan, environment),
        _ => plan,
    }
}

/// When an expired plan is replaced.
fn given_up_at(expires_at: Timestamp) -> Timestamp {
    expires_at.checked_add(KEPT_FOR).unwrap_or(Timestamp::MAX)
}

/// When time alone would change the outcome of a review.
pub(super) fn next_review(plan: &Draft) -> Option<Timestamp> {
    let expires_at = plan.status.expires_at?;
    let next_phase = match plan.phase()? {
        Phase::Pending => expires_at,
        Phase::Expired => given_up_at(expires_at),
        _ => return None,
    };
    let next_lapse = plan.tally.as_ref().and_then(|tally| tally.next_lapse);
    Some(next_lapse.map_or(next_phase, |lapse| lapse.min(next_phase)))
}

/// In the order of a tally's verdicts.
pub(super) fn approvals_of<'a>(input: &Input<'a>, plan: &Draft) -> Vec<&'a Arc<KeenauthApproval>> {
    input.seen.approvals.iter().filter(|approval| approval.spec.plan == plan.name()).collect()
}

fn count(input: &Input, mut plan: Draft, environment: &KeenauthEnvironment) -> Draft {
    let windows = Windows::parse(&environment.spec.apply_windows);
    let criteria = Criteria {
        environment: &plan.head.environment,
        digest: &plan.head.digest,
        rules: &environment.spec.approval,
        proof: &input.seen.proof,
        window: windows.map_or(Window::Open, |windows| windows.at(input.now)),
        now: input.now,
    };
    let approvals = Vec::from_iter(approvals_of(input, &plan).into_iter().map(Arc::as_ref));
    let tally = tally(&approvals, &criteria);
    for (approval, verdict) in approvals.iter().zip(&tally.verdicts) {
        if let Verdict::TooOld { valid_for } = verdict
            && is_recorded(approval, &plan.status.approvals)
        {
            let note = format!(
                "The approval of plan {} by {} has lapsed, as it is valid for {valid_for}. Approve it \
                 again.",
                approval.spec.plan, approval.spec.approver
            );
            plan.events.push(Event::new(EventKind::ApprovalLapsed, &note));
        }
    }
    plan.status.approvals = tally.counted.clone();
    if let Some(rejection) = tally.rejection() {
        let message =
            rejection_message(input, plan.name(), &rejection.approver, &rejection.comment);
        return plan.ended(Phase::Rejected, &message, input.now);
    }
    plan.tally = Some(tally);
    plan
}

pub(super) fn rejection_message(input: &Input, plan: &str, by: &str, comment: &str) -> String {
    let comment = if comment.is_empty() { String::new() } else { format!(" (\"{comment}\")") };
    format!(
        "{by} rejected these changes in plan {plan}{comment}. Change the document, or offer them \
         again with `{}`.",
        input.command("replan")
    )
}
