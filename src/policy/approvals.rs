//! Which approvals count.
//!
//! The admission policy has proved that an approval's `approver` made it and may approve for its
//! `environment`. What is left to check is that the policy was in force, and that the approval is
//! for exactly this plan.

use std::collections::HashSet;

use jiff::Timestamp;

use super::{verdict::Verdict, windows::Window};
use crate::{
    crd::{ApprovalRules, CountedApproval, Decision, KeenauthApproval},
    plan::Digest,
};

/// What is known of the admission policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// It is in force, and has been without a break since then.
    Since(Timestamp),
    /// It is not, for this reason.
    Missing(String),
}

/// What the approvals of one open plan are judged by.
pub struct Criteria<'a> {
    /// The plan's KeenauthEnvironment, as `namespace/name`.
    pub environment: &'a str,
    pub digest: &'a Digest,
    pub rules: &'a ApprovalRules,
    pub proof: &'a Proof,
    pub window: Window,
    pub now: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// One for each approval given, in the same order.
    pub verdicts: Vec<Verdict>,
    /// The decisions that count, oldest first, with one approval for each approver.
    pub counted: Vec<CountedApproval>,
    /// When the first of those becomes too old.
    pub next_lapse: Option<Timestamp>,
}

impl Tally {
    pub fn rejection(&self) -> Option<&CountedApproval> {
        self.counted.iter().find(|counted| counted.decision == Decision::Reject)
    }

    pub fn approvers(&self) -> usize {
        self.counted.iter().filter(|counted| counted.decision == Decision::Approve).count()
    }
}

/// When an approval that was made at this time no longer counts.
pub fn lapses_at(made: Timestamp, rules: &ApprovalRules) -> Timestamp {
    made.checked_add(rules.valid_for.0).unwrap_or(Timestamp::MAX)
}

fn made_at(approval: &KeenauthApproval) -> Timestamp {
    approval.metadata.creation_timestamp.as_ref().map_or(Timestamp::MIN, |time| time.0)
}

/// Whether an approval is among those that a plan's status has recorded.
pub fn is_recorded(approval: &KeenauthApproval, recorded: &[CountedApproval]) -> bool {
    recorded.iter().any(|it| it.approval == approval.metadata.name && it.at == made_at(approval))
}

/// Judges the approvals that name one plan.
pub fn tally(approvals: &[&KeenauthApproval], criteria: &Criteria) -> Tally {
    let mut verdicts = Vec::from_iter(approvals.iter().map(|approval| judge(approval, criteria)));
    let mut oldest_first = Vec::from_iter(approvals.iter().zip(&mut verdicts));
    oldest_first.sort_by_key(|(approval, _)| (made_at(approval), &approval.metadata.name));
    let mut decided = HashSet::new();
    let mut counted = Vec::new();
    for (approval, verdict) in oldest_first {
        if !verdict.counts() {
            continue;
        }
        let spec = &approval.spec;
        let is_first = decided.insert((&spec.approver, spec.decision));
        if !is_first {
            *verdict = Verdict::SameApprover;
            continue;
        }
        counted.push(CountedApproval {
            approver: spec.approver.clone(),
            decision: spec.decision,
            at: made_at(approval),
            comment: spec.comment.clone(),
            approval: approval.metadata.name.clone(),
        });
    }
    let next_lapse = counted.first().map(|oldest| lapses_at(oldest.at, criteria.rules));
    Tally { verdicts, counted, next_lapse }
}

/// One approval by itself.
fn judge(approval: &KeenauthApproval, criteria: &Criteria) -> Verdict {
    let spec = &approval.spec;
    match criteria.proof {
        Proof::Missing(why) => return Verdict::PolicyMissing { why: why.clone() },
        Proof::Since(since) if made_at(approval) < *since => {
            return Verdict::BeforePolicy { in_force_since: *since };
        }
        Proof::Since(_) => {}
    }
    if spec.environment != criteria.environment {
        return Verdict::WrongEnvironment { of_plan: criteria.environment.into() };
    }
    if spec.digest != *criteria.digest {
        return Verdict::WrongDigest;
    }
    let is_service_account = spec.approver.starts_with("system:serviceaccount:");
    if is_service_account && !criteria.rules.service_accounts.contains(&spec.approver) {
        return Verdict::ServiceAccountNotListed;
    }
    // A rejection never grows too old.
    if spec.decision == Decision::Reject {
        return Verdict::Counted;
    }
    let lapses_at = lapses_at(made_at(approval), criteria.rules);
    match criteria.window {
        _ if lapses_at <= criteria.now => Verdict::TooOld { valid_for: criteria.rules.valid_for },
        Window::Closed(Some(opens_at)) if lapses_at <= opens_at => {
            Verdict::LapsesBeforeWindow { lapses_at, opens_at }
        }
        _ => Verdict::Counted,
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

    use super::*;
    use crate::crd::{Decision::*, KeenauthApprovalSpec};

    const ROBOT: &str = "system:serviceaccount:flux:listed";

    fn hour(hour: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour)
    }

    fn made(approver: &str, decision: Decision, at: i64) -> KeenauthApproval {
        let spec = KeenauthApprovalSpec {
            plan: "login-1".into(),
            digest: Digest::of(b"plan"),
            environment: "identity/production".into(),
            decision,
            approver: approver.into(),
            comment: String::new(),
        };
        let mut approval = KeenauthApproval::new(&format!("made-at-{at}"), spec);
        approval.metadata.creation_timestamp = Some(Time(hour(at)));
        approval
    }

    /// At hour 100, with approvals valid for 24 hours.
    fn count(approvals: &[KeenauthApproval], proof: Proof, window: Window) -> Tally {
        let criteria = Criteria {
            environment: "identity/production",
            digest: &Digest::of(b"plan"),
            rules: &ApprovalRules { service_accounts: vec![ROBOT.into()], ..Default::default() },
            proof: &proof,
            window,
            now: hour(100),
        };
        tally(&Vec::from_iter(approvals), &criteria)
    }

    #[test]
    fn each_approval_gets_the_reason_why_it_counts_or_not() {
        let edited = |edit: fn(&mut KeenauthApprovalSpec)| {
            let mut approval = made("a", Approve, 99);
            edit(&mut approval.spec);
            approval
        };
        for (approval, reason) in [
            (made("a", Approve, 99), "Counted"),
            (made(ROBOT, Approve, 99), "Counted"),
            (made("a", Reject, 10), "Counted"),
            (made("a", Approve, 86), "LapsesBeforeWindow"),
            (made("a", Approve, 76), "TooOld"),
            (made("a", Reject, 9), "PolicyMissing"),
            (made("system:serviceaccount:flux:other", Reject, 99), "ServiceAccountNotListed"),
            (edited(|spec| spec.digest = Digest::of(b"other")), "WrongDigest"),
            (edited(|spec| spec.environment = "identity/staging".into()), "WrongEnvironment"),
        ] {
            let tally = count(&[approval], Proof::Since(hour(10)), Window::Closed(Some(hour(110))));
            let counts = matches!(reason, "Counted" | "LapsesBeforeWindow");
            assert_eq!((tally.verdicts[0].reason(), tally.counted.len()), (reason, counts.into()));
        }
    }

    #[test]
    fn a_person_counts_once_by_the_oldest_approval_that_is_still_valid() {
        let approvals = [
            made("a", Approve, 95),
            made("b", Approve, 92),
            made("a", Approve, 90),
            made("a", Approve, 50),
        ];
        let tally = count(&approvals, Proof::Since(hour(0)), Window::Open);
        let reasons = Vec::from_iter(tally.verdicts.iter().map(Verdict::reason));
        assert_eq!(reasons, ["SameApprover", "Counted", "Counted", "TooOld"]);
        assert_eq!((tally.approvers(), tally.next_lapse), (2, Some(hour(114))));
    }

    #[test]
    fn an_approver_can_still_reject_and_nothing_counts_without_the_policy() {
        let approvals = [made("a", Approve, 90), made("a", Reject, 91)];
        assert!(count(&approvals, Proof::Since(hour(0)), Window::Open).rejection().is_some());
        assert!(count(&approvals, Proof::Missing("gone".into()), Window::Open).counted.is_empty());
    }
}
