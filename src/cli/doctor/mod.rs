//! `keenauth doctor`: tries what we assume about hosted Keenauth against one environment.
//!
//! `reading` and `trial` make the calls and keep the answers. `assumptions` is the table, whose
//! checks judge those answers without any I/O.

mod assumptions;
mod calls;
mod command;
mod export_checks;
mod plan_checks;
mod reading;
mod report;
mod samples;
mod scratch;
mod trial;
mod trial_checks;
mod verdict;

pub use assumptions::{ASSUMPTIONS, Assumption, Check};
pub use command::{EXAMPLES, Options, READING_PLANS, WRITING_PLANS};
