//! Plan, approve and apply Keenauth configuration from Git.
//!
//! `docs/architecture.md` says what each module is for, and which others it may use.

pub mod api;
pub mod cli;
pub mod cluster;
pub mod crd;
mod daemon;
pub mod document;
mod memory_budget;
pub mod operator;
pub mod plan;
pub mod policy;
pub mod render;
pub mod service;
