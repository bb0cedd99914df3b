//! Whether an approval counts, as its status says it.

use jiff::Timestamp;

use crate::crd::{Interval, KeenauthApprovalSpec, Phase};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Counted,
    /// It counts now, but will be too old when the plan may be applied.
    LapsesBeforeWindow {
        lapses_at: Timestamp,
        opens_at: Timestamp,
    },
    UnknownPlan,
    PlanClosed {
        phase: Phase,
        config: String,
    },
    PolicyMissing {
        why: String,
    },
    BeforePolicy {
        in_force_since: Timestamp,
    },
    WrongEnvironment {
        of_plan: String,
    },
    WrongDigest,
    ServiceAccountNotListed,
    TooOld {
        valid_for: Interval,
    },
    SameApprover,
}

impl Verdict {
    pub fn counts(&self) -> bool {
        matches!(self, Self::Counted | Self::LapsesBeforeWindow { .. })
    }

    pub fn reason(&self) -> &'static str {
        match self {
            Self::Counted => "Counted",
            Self::LapsesBeforeWindow { .. } => "LapsesBeforeWindow",
            Self::UnknownPlan => "UnknownPlan",
            Self::PlanClosed { .. } => "PlanClosed",
            Self::PolicyMissing { .. } | Self::BeforePolicy { .. } => "PolicyMissing",
            Self::WrongEnvironment { .. } => "WrongEnvironment",
            Self::WrongDigest => "WrongDigest",
            Self::ServiceAccountNotListed => "ServiceAccountNotListed",
            Self::TooOld { .. } => "TooOld",
            Self::SameApprover => "SameApprover",
        }
    }

    /// It ends with what to do next.
    pub fn message(&self, approval: &KeenauthApprovalSpec) -> String {
        let KeenauthApprovalSpec { plan, approver, environment, decision, .. } = approval;
        let again = format!("Decide again with `kubectl keenauth {} {plan}`.", decision.verb());
        match self {
            Self::Counted => {
                format!("It counts for plan {plan}; see `kubectl keenauth show {plan}`.")
            }
            Self::LapsesBeforeWindow { lapses_at, opens_at } => format!(
                "It counts for plan {plan}, but lapses at {lapses_at}, before the next window opens \
                 at {opens_at}. Approve again nearer that time."
            ),
            Self::UnknownPlan => format!(
                "This namespace has no plan {plan}. Find the one that waits with `kubectl get \
                 keenauthplans`."
            ),
            Self::PlanClosed { phase, config } => format!(
                "Plan {plan} is {phase}, and an approval never moves to another plan. See what \
                 waits now with `kubectl keenauth status {config}`."
            ),
            Self::PolicyMissing { why } => format!("No approver can be proved: {why}. {again}"),
            Self::BeforePolicy { in_force_since } => format!(
                "It was made before the admission policy was proved in force at {in_force_since}. \
                 {again}"
            ),
            Self::WrongEnvironment { of_plan } => {
                format!("The plan is for the environment {of_plan}. {again}")
            }
            Self::WrongDigest => {
                format!("Its digest is not the plan's, so it is for other content. {again}")
            }
            Self::ServiceAccountNotListed => format!(
                "A service account counts only if it is listed. Ask a person, or add it to \
                 spec.approval.serviceAccounts of the KeenauthEnvironment {environment}."
            ),
            Self::TooOld { valid_for } => {
                format!("It is older than the {valid_for} that it is valid for. {again}")
            }
            Self::SameApprover => format!(
                "{approver} is counted for this plan already, and counts once. Ask another approver."
            ),
        }
    }
}
