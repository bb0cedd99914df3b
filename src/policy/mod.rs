//! The rules of a KeenauthEnvironment: who may manage what, which approvals count, and when an
//! apply may start. No I/O and no clock.

pub mod approvals;
pub mod scope;
pub mod windows;
