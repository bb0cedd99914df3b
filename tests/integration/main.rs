//! Every integration test, in one binary so that they link once.

#[path = "../support/mod.rs"]
pub mod support;

mod assumptions;
mod cli;
mod engine;
mod operator;
mod platform;
mod plugin;
mod service;
mod simulation;
