//! What to do about one config: a pure function of what was observed, the memory and the time.
//!
//! Start at `steps`, which lists the steps in order. Each takes what it needs and returns a value, or
//! a `Stop`. `conclude` turns those into statuses, writes and at most one call to the environment.
//! The answer to that call goes into the [`Memory`], and another pass follows.

mod admit;
mod check;
mod conclude;
mod decision;
mod draft;
mod effect;
mod findings;
mod gates;
mod history;
mod input;
mod memory;
mod observed;
mod past;
mod plans;
mod proposal;
mod references;
mod refusals;
mod reply;
mod request;
mod review;
mod secret_needs;
mod settle;
mod size;
mod status;
mod steps;
mod stop;
mod survey;
mod verdicts;

pub use conclude::write_refused;
pub use decision::{
    Apply, Call, ConfigWrite, Decision, Next, PlanRequest, PlanTarget, PlanWrite, Rest,
    VerdictWrite, Write,
};
pub use memory::Memory;
pub use observed::Observed;
pub use steps::decide;
pub use verdicts::verdicts_without_plan;
