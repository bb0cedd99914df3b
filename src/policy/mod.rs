//! The rules of a KeenauthEnvironment: who may manage what, which approvals count, what needs none,
//! and when an apply may start. No I/O and no clock.

pub mod approvals;
pub mod automatic;
pub mod scope;
pub mod verdict;
pub mod windows;
