//! Which approvals count.
//!
//! The admission policy has proved that an approval's `approver` made it and may approve for its
//! `environment`. What is left to check is that the policy was in force, and that the approval is
//! for exactly this plan.

use jiff::Timestamp;
use kube::ResourceExt;

use super::windows::Window;
use crate::{
    crd::{ApprovalRules, CountedApproval, Decision, KeenauthApproval, KeenauthPlan, Phase},
    plan::{Risk, SecretReason},
};

/// The approver that a plan names when the environment's `auto` rule approved it.
pub const AUTO_APPROVER: &str = "policy:auto";

/// What is known of the admission policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// It is in force, and has been without a break since then.
    Since(Timestamp),
    /// It is not, for this reason.
    Missing(String),
}

/// What an approval's status says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub counts: bool,
    pub reason: &'static str,
    pub message: String,
}

impl Verdict {
    fn counted(plan: &str) -> Self {
        let message = format!("It counts for plan {plan}; see `kubectl keenauth show {plan}`.");
        Self { counts: true, reason: "Counted", message }
    }

    fn lapses_before_window(plan: &str, lapse: Timestamp, opening: Timestamp) -> Self {
        let message = format!(
            "It counts for plan {plan}, but lapses at {lapse}, before the next window opens at \
             {opening}. Approve again nearer that time."
        );
        Self { counts: true, reason: "LapsesBeforeWindow", message }
    }

    fn ignored(reason: &'static str, message: String) -> Self {
        Self { counts: false, reason, message }
    }

    pub fn unknown_plan(plan: &str) -> Self {
        let message = format!(
            "This namespace has no plan {plan}. Find the one that waits with `kubectl get keenauthplans`."
        );
        Self::ignored("UnknownPlan", message)
    }

    /// For an approval of a plan that has ended.
    pub fn afterwards(
        approval: &KeenauthApproval,
        plan: &KeenauthPlan,
        phase: Phase,
        recorded: &[CountedApproval],
    ) -> Self {
        let created = approval.creation_timestamp().map(|time| time.0);
        let mut recorded = recorded.iter();
        let was_counted =
            recorded.any(|it| it.approval == approval.metadata.name && Some(it.at) == created);
        if was_counted && phase != Phase::Superseded {
            return Self::counted(&approval.spec.plan);
        }
        let message = format!(
            "Plan {} is {phase}, and an approval never moves to another plan. See what waits now \
             with `kubectl keenauth status {}`.",
            approval.spec.plan, plan.spec.config
        );
        Self::ignored("PlanClosed", message)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// One for each approval given, in the same order.
    pub verdicts: Vec<Verdict>,
    /// The decisions that count, oldest first, with one approval for each approver.
    pub counted: Vec<CountedApproval>,
}

impl Tally {
    pub fn rejection(&self) -> Option<&CountedApproval> {
        self.counted.iter().find(|it| it.decision == Decision::Reject)
    }

    pub fn approvers(&self) -> usize {
        self.counted.iter().filter(|it| it.decision == Decision::Approve).count()
    }

    /// When the first of the approvals becomes too old.
    pub fn next_lapse(&self, rules: &ApprovalRules) -> Option<Timestamp> {
        self.counted.iter().filter_map(|it| it.at.checked_add(rules.valid_for.0).ok()).min()
    }
}

/// Judges approvals that name `plan`, which has not ended.
pub fn tally(
    plan: &KeenauthPlan,
    approvals: &[&KeenauthApproval],
    rules: &ApprovalRules,
    proof: &Proof,
    window: Window,
    now: Timestamp,
) -> Tally {
    let created = |approval: &KeenauthApproval| {
        approval.creation_timestamp().map_or(Timestamp::MIN, |time| time.0)
    };
    let mut oldest_first: Vec<_> = approvals.iter().enumerate().collect();
    oldest_first.sort_by_key(|(_, approval)| (created(approval), &approval.metadata.name));
    let verdicts = vec![Verdict::counted(&plan.name_any()); approvals.len()];
    let mut tally = Tally { verdicts, counted: Vec::new() };
    for (index, approval) in oldest_first {
        let (spec, at) = (&approval.spec, created(approval));
        let repeats =
            |it: &CountedApproval| (&it.approver, it.decision) == (&spec.approver, spec.decision);
        if let Some(verdict) = fault(approval, at, plan, rules, proof, now) {
            tally.verdicts[index] = verdict;
        } else if tally.counted.iter().any(repeats) {
            let message = format!(
                "{} is counted for this plan already, and counts once. Ask another approver.",
                spec.approver
            );
            tally.verdicts[index] = Verdict::ignored("SameApprover", message);
        } else {
            if let (Decision::Approve, Window::Closed(Some(opening))) = (spec.decision, window)
                && let Ok(lapse) = at.checked_add(rules.valid_for.0)
                && lapse <= opening
            {
                tally.verdicts[index] = Verdict::lapses_before_window(&spec.plan, lapse, opening);
            }
            tally.counted.push(CountedApproval {
                approver: spec.approver.clone(),
                decision: spec.decision,
                at,
                comment: spec.comment.clone(),
                approval: approval.metadata.name.clone(),
            });
        }
    }
    tally
}

fn fault(
    approval: &KeenauthApproval,
    created: Timestamp,
    plan: &KeenauthPlan,
    rules: &ApprovalRules,
    proof: &Proof,
    now: Timestamp,
) -> Option<Verdict> {
    let spec = &approval.spec;
    let verb = format!("{:?}", spec.decision).to_lowercase();
    let again = format!("Decide again with `kubectl keenauth {verb} {}`.", spec.plan);
    let is_robot = spec.approver.starts_with("system:serviceaccount:");
    let (reason, message) = match proof {
        Proof::Missing(why) => {
            ("PolicyMissing", format!("No approver can be proved: {why}. {again}"))
        }
        Proof::Since(since) if created < *since => (
            "PolicyMissing",
            format!(
                "It was made before the admission policy was proved in force at {since}. {again}"
            ),
        ),
        _ if spec.environment != plan.spec.environment => (
            "WrongEnvironment",
            format!("The plan is for the environment {}. {again}", plan.spec.environment),
        ),
        _ if spec.digest != plan.spec.digest => (
            "WrongDigest",
            format!("Its digest is not the plan's, so it is for other content. {again}"),
        ),
        _ if is_robot && !rules.service_accounts.contains(&spec.approver) => (
            "ServiceAccountNotListed",
            format!(
                "A service account counts only if it is listed. Ask a person, or add it to \
                 spec.approval.serviceAccounts of the KeenauthEnvironment {}.",
                spec.environment
            ),
        ),
        _ if spec.decision == Decision::Approve
            && now.duration_since(created) >= rules.valid_for.0 =>
        {
            (
                "TooOld",
                format!("It is older than the {} that it is valid for. {again}", rules.valid_for),
            )
        }
        _ => return None,
    };
    Some(Verdict::ignored(reason, message))
}

/// Whether the environment's `auto` rule approves a plan.
pub fn is_automatic(
    plan: &KeenauthPlan,
    writes: &[SecretReason],
    undoes_drift: bool,
    rules: &ApprovalRules,
) -> bool {
    let auto = &rules.auto;
    // The preview starts with the most dangerous change. `spec.risk` also counts rotations,
    // which have their own switch.
    let changes = plan.spec.changes.first().map(|change| change.risk);
    let secret = |reason: &SecretReason| match reason {
        SecretReason::Required => auto.up_to.covers(Risk::Sensitive),
        SecretReason::Rotation => auto.rotations,
    };
    let summary = plan.spec.summary;
    let only_secrets = summary.create + summary.update + summary.delete == 0 && !writes.is_empty();
    changes.map_or(only_secrets, |risk| auto.up_to.covers(risk))
        && writes.iter().all(secret)
        && (auto.drift || !undoes_drift && plan.spec.undoes_drift.is_empty())
}
