//! What stands between an open plan and its apply. Each gate is a question that stops the pass or
//! lets it through, and `steps::pass_gates` asks them in order.

use jiff::Timestamp;

use super::{
    draft::Draft,
    input::Input,
    review::{approvals_of, next_review},
    secret_needs,
    stop::Stop,
    survey::Survey,
};
use crate::{
    api::ApplyRequest,
    cluster::{ObjectKey, names::command},
    crd::{ApprovalRules, CountedApproval, Decision, Mode, Phase, Reason},
    operator::conditions::{Outcome, listed, to_the_second},
    policy::{
        approvals::{Proof, lapses_at},
        automatic::{self, AUTO_APPROVER, Automatic, Candidate},
        windows::{Window, Windows},
    },
};

pub(super) fn mode(survey: &Survey, plan: &Draft) -> Result<(), Stop> {
    let environment = survey.subject.environment;
    if environment.spec.mode == Mode::Apply {
        return Ok(());
    }
    let message = format!(
        "The KeenauthEnvironment {} only plans. Read the plan with `{}`, and set spec.mode there to \
         Apply to apply it.",
        ObjectKey::of(environment),
        command("show", &plan.head.key)
    );
    Err(Stop::waits(Reason::PlanOnly, message))
}

pub(super) fn secrets(survey: &Survey, plan: &Draft) -> Result<(), Stop> {
    let Some(missing) = secret_needs::missing(&plan.basis().secrets, &survey.slots) else {
        return Ok(());
    };
    let message = format!("Plan {} waits for a secret: {missing}", plan.name());
    Err(Stop::waits(Reason::SecretMissing, message))
}

/// Returns the approval to record if it is the `auto` rule that lets the plan through.
pub(super) fn approval(
    input: &Input,
    survey: &Survey,
    plan: &Draft,
) -> Result<Option<CountedApproval>, Stop> {
    let rules = &survey.subject.environment.spec.approval;
    if approvers(plan) >= required(rules) {
        return Ok(None);
    }
    let candidate = Candidate {
        riskiest_change: plan.head.riskiest_change,
        secret_writes: plan.basis().secrets.values().map(|pin| pin.reason).collect(),
        undoes_drift: !plan.head.undoes_drift.is_empty() || !survey.comparison.drift.is_empty(),
        takes_over: !survey.comparison.takeovers.is_empty(),
    };
    match automatic::judge(&candidate, &rules.auto) {
        Automatic::Yes if uncounted_rejection(input, plan).is_none() => {
            others_are_readable(input, plan)?;
            Ok(Some(automatic_approval(input, survey, plan)))
        }
        not_automatic => Err(unapproved(input, survey, plan, not_automatic)),
    }
}

/// The name of a rejection that has not ended the plan, since it could not be proved. Whoever wrote
/// it, a person must then decide.
fn uncounted_rejection(input: &Input, plan: &Draft) -> Option<String> {
    let rejection = approvals_of(input, plan).into_iter().find(|approval| {
        approval.spec.decision == Decision::Reject && approval.spec.digest == plan.head.digest
    });
    rejection?.metadata.name.clone()
}

fn approvers(plan: &Draft) -> usize {
    plan.tally.as_ref().map_or(0, |tally| tally.approvers())
}

fn required(rules: &ApprovalRules) -> usize {
    rules.required.max(1) as usize
}

/// No delete is automatic while another config may want the resource.
fn others_are_readable(input: &Input, plan: &Draft) -> Result<(), Stop> {
    match &input.seen.peers.unreadable {
        Some(config) if plan.head.summary.delete > 0 => {
            let message = format!(
                "Plan {} deletes what the KeenauthConfig {config} may want, and that one's document \
                 cannot be read. Fix it, or decide with `{}`.",
                plan.name(),
                command("approve", &plan.head.key)
            );
            Err(Stop::waits(Reason::WaitingForClaims, message))
        }
        _ => Ok(()),
    }
}

/// One that is recorded already keeps its time.
fn automatic_approval(input: &Input, survey: &Survey, plan: &Draft) -> CountedApproval {
    let recorded = plan.stored_status().map_or(&[][..], |status| &status.approvals);
    let recorded = recorded.iter().find(|counted| counted.approval.is_none());
    recorded.cloned().unwrap_or_else(|| CountedApproval {
        approver: AUTO_APPROVER.into(),
        decision: Decision::Approve,
        at: to_the_second(input.now),
        comment: format!(
            "Within spec.approval.auto of {}.",
            ObjectKey::of(survey.subject.environment)
        ),
        approval: None,
    })
}

fn unapproved(input: &Input, survey: &Survey, plan: &Draft, automatic: Automatic) -> Stop {
    let approve = command("approve", &plan.head.key);
    if let Proof::Missing(why) = &input.seen.proof {
        let message = format!(
            "No approval counts, as {why}. Install the operator's admission policies again, then \
             run `{approve}`."
        );
        return Stop::waits(Reason::ApprovalPolicyMissing, message);
    }
    let needs = required(&survey.subject.environment.spec.approval);
    let mut count = format!(
        "Plan {} ({}) has {} of {needs} approvals.",
        plan.name(),
        plan.head.risk,
        approvers(plan)
    );
    if !plan.head.undoes_drift.is_empty() {
        count += " It undoes a change made outside Git, which may be an emergency fix.";
    } else if automatic == Automatic::NotForTakeover {
        let foreign = listed(&survey.comparison.takeovers, ", ");
        count += &format!(" It is not automatic, since {foreign} did not come from this config.");
    } else if let (Automatic::Yes, Some(name)) = (automatic, uncounted_rejection(input, plan)) {
        count +=
            &format!(" It is not automatic, since {name} rejects it, though that does not count.");
    }
    if plan.phase() == Some(Phase::Expired) {
        let next = "It has expired, and is applied if planning again gives the same.";
        Stop::waits(Reason::PlanExpired, format!("{count} {next} Run `{approve}`."))
    } else {
        Stop::waits(Reason::AwaitingApproval, format!("{count} Review it with `{approve}`."))
    }
}

pub(super) fn window(input: &Input, survey: &Survey, plan: &Draft) -> Result<(), Stop> {
    let Window::Closed(opening) = windows(survey)?.at(input.now) else { return Ok(()) };
    let rules = &survey.subject.environment.spec.approval;
    let next = match opening {
        Some(opening) if !is_still_approved_at(opening, plan, rules) => format!(
            "which opens at {opening}, but an approval lapses before that. Approve again nearer that \
             time, or change"
        ),
        Some(opening) => format!("which opens at {opening}. Wait, or change"),
        None => "and none will open. Change".into(),
    };
    let message = format!(
        "Plan {} is approved and waits for a window, {next} the KeenauthEnvironment's applyWindows.",
        plan.name()
    );
    Err(Stop::Waits(Outcome::new(Reason::OutsideWindow, message).until(opening)))
}

fn windows(survey: &Survey) -> Result<Windows, Stop> {
    Windows::parse(&survey.subject.environment.spec.apply_windows)
        .map_err(|cause| Stop::waits(Reason::InvalidEnvironment, cause))
}

fn is_still_approved_at(time: Timestamp, plan: &Draft, rules: &ApprovalRules) -> bool {
    let approvals = &plan.status.approvals;
    let is_automatic = approvals.iter().any(|counted| counted.approval.is_none());
    let lasting = approvals.iter().filter(|counted| lapses_at(counted.at, rules) > time);
    is_automatic || lasting.count() >= required(rules)
}

/// For a plan that has passed every gate and has not expired.
pub(super) fn apply(input: &Input, survey: &Survey, plan: &Draft) -> Result<Stop, Stop> {
    input.may_call_about_a_plan()?;
    let ends = [next_review(plan), windows(survey)?.closes_at(input.now)];
    let not_after = ends.into_iter().flatten().min().unwrap_or(Timestamp::MAX);
    let request = ApplyRequest {
        secrets: survey.slots.values(&plan.basis().secrets),
        has_hidden_values: survey.changeset(input, &survey.estimate).has_hidden_values(),
    };
    Ok(Stop::Applies { request, not_after })
}
