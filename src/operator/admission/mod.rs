//! Proves that the admission policy behind every approval is in force, and since when.
//!
//! The proof is a forged approval, sent as a dry run and refused. The policy and its binding are
//! identified by UID and generation, so one that was removed or edited and put back is seen to
//! have had a gap, even if the operator was not running then.

mod probe;
mod proof;
mod state;

pub use proof::Admission;
