//! Plan, approve and apply Keenauth configuration from Git.
//!
//! Each module may use only those above it in this list:
//!
//! - [`document`] reads, validates and normalises a configuration document.
//! - [`plan`] compares a document with an environment, and gives the risk and the digest.
//! - [`render`] shows a plan in a terminal or as Markdown.
//! - [`api`] is the planning API's wire format and client.
//! - [`service`] is `keenauth serve`.
//! - [`crd`] defines the custom resources.
//! - [`review`] assembles a config's document, stores a plan and counts approvals.
//! - [`operator`] observes, decides and acts. It does not use `service`.
//! - [`cli`] is the command lines.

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
