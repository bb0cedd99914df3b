//! `keenauth config`: plan, apply and export without a cluster.

mod apply;
mod export;
mod manifest;
mod offline;
mod plan;
mod published_schema;
pub mod remote;
mod split;
mod validate;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

use super::terminal;

#[derive(Debug, Subcommand)]
pub enum Config {
    /// Show what applying a document would change
    #[command(after_help = plan::EXAMPLES)]
    Plan(plan::Options),
    /// Show a plan, ask, and apply it
    #[command(after_help = apply::EXAMPLES)]
    Apply(apply::Options),
    /// Print the environment's configuration as a document
    #[command(after_help = export::EXAMPLES)]
    Export(export::Options),
    /// Check a document against the schema, without an environment
    #[command(after_help = validate::EXAMPLES)]
    Validate(validate::Options),
    /// Print the JSON Schema of a document
    #[command(after_help = "Examples:\n  keenauth config schema > keenauth.schema.json")]
    Schema,
    /// Wrap a document in manifests that kubectl apply accepts
    #[command(after_help = manifest::EXAMPLES)]
    Manifest(manifest::Options),
}

impl Config {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Plan(options) => return options.run(),
            Self::Apply(options) => terminal::block_on(options.run())?,
            Self::Export(options) => terminal::block_on(options.run())?,
            Self::Validate(options) => options.run()?,
            Self::Schema => terminal::print_indented_json(&crate::document::json_schema())?,
            Self::Manifest(options) => options.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
