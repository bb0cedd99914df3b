//! The top level of the `keenauth` command.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::{
    config::Config,
    doctor,
    options::Completions,
    service::{Admin, Serve},
    terminal,
};

const EXAMPLES: &str = "Examples:
  export KEENAUTH_API_URL=http://127.0.0.1:8470 KEENAUTH_SECRET_KEY=…
  keenauth config export > keenauth.yaml
  keenauth config plan -f keenauth.yaml
  keenauth config apply -f keenauth.yaml";

/// Plan and apply Keenauth configuration, or serve the planning API.
#[derive(Debug, Parser)]
#[command(name = "keenauth", version, after_help = EXAMPLES)]
pub struct Keenauth {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Plan, apply, export and validate documents
    #[command(subcommand, after_help = EXAMPLES)]
    Config(Config),
    /// Check that an environment behaves as this project assumes
    #[command(after_help = doctor::EXAMPLES)]
    Doctor(doctor::Options),
    /// Run the planning API
    Serve(Serve),
    /// Manage the environments and keys of `keenauth serve`, also while it runs
    #[command(subcommand)]
    Admin(Admin),
    /// Print a completion script for a shell
    #[command(after_help = "Examples:\n  source <(keenauth completions bash)")]
    Completions(Completions),
}

pub fn main() -> ExitCode {
    terminal::exit(run())
}

fn run() -> Result<ExitCode> {
    match Keenauth::try_parse()?.command {
        Command::Config(config) => return config.run(),
        Command::Doctor(doctor) => return terminal::block_on(doctor.run()),
        Command::Serve(serve) => serve.run()?,
        Command::Admin(admin) => admin.run()?,
        Command::Completions(shell) => shell.run(Keenauth::command(), "keenauth")?,
    }
    Ok(ExitCode::SUCCESS)
}
