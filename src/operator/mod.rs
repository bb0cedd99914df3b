//! The controller, with one task for each config and one for each environment.
//!
//! `docs/architecture.md` says what each folder is for, and where a change goes.

mod admission;
pub mod cache;
pub mod claims;
pub mod command;
pub mod conditions;
pub mod config;
mod context;
pub mod environment;
pub mod events;
mod gauges;
mod run;
pub mod runtime;
pub mod secrets;
mod watches;
