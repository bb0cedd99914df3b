//! Why a pass ends. `conclude` says what each reason does to the plan and the status.

use jiff::Timestamp;

use super::PlanRequest;
use crate::{
    api::ApplyRequest,
    crd::{InputsHash, Reason, Rejected},
    operator::conditions::Outcome,
};

pub(super) enum Stop {
    /// `confirmed` are the inputs for which the environment has just found no change.
    InSync {
        confirmed: Option<InputsHash>,
    },
    /// For a person, a time or a change elsewhere. The open plan stays.
    Waits(Outcome),
    /// The same, in the environment's queue to plan.
    WaitsToPlan(Outcome),
    /// `besides` is what would have stopped it anyway, and still takes its effect.
    Suspended {
        besides: Option<Box<Stop>>,
    },
    /// The config needs a fix. The open plan ends.
    Refused(Outcome),
    /// The same for a namespace that may not use the environment, whose claims lapse.
    NotServed(Outcome),
    /// The same, and it is not tried again until these inputs change.
    Failed(Outcome, InputsHash),
    /// A person has rejected these very changes. The open plan ends.
    Rejected(Rejected),
    NeedsExport,
    NeedsPlan(PlanRequest),
    /// To learn what became of the open plan's apply.
    NeedsLookup {
        id: String,
    },
    /// The open plan is to be applied, unless that takes until `not_after`.
    Applies {
        request: ApplyRequest,
        not_after: Timestamp,
    },
}

impl Stop {
    pub fn waits(reason: Reason, message: String) -> Self {
        Self::Waits(Outcome::new(reason, message))
    }

    pub fn refused(reason: Reason, message: String) -> Self {
        Self::Refused(Outcome::new(reason, message))
    }
}
