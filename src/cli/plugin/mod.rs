//! `kubectl keenauth`: review plans and steer configs in a cluster.

mod cluster;
mod complete;
mod decide;
mod history;
mod outcome;
mod show;
mod status;
mod steer;
mod table;
mod undo;

use std::{env, path::Path, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::cluster::ClusterArgs;
use super::{options::Completions, terminal};

const EXAMPLES: &str = "Examples:
  kubectl get keenauthplans
  kubectl keenauth show login-3
  kubectl keenauth approve login-3 --wait
  kubectl keenauth status -A";

const COMPLETIONS: &str = "Examples:
  source <(kubectl-keenauth completions bash)

That completes `kubectl-keenauth`. For `kubectl keenauth`, with the names of plans and configs, put a \
link to this program named `kubectl_complete-keenauth` on your PATH; kubectl's completion finds it.";

/// Review, approve and follow Keenauth plans.
#[derive(Debug, Parser)]
#[command(name = "kubectl-keenauth", bin_name = "kubectl keenauth", version, after_help = EXAMPLES)]
pub struct Plugin {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show what a plan would change, checked against its digest
    #[command(after_help = show::EXAMPLES)]
    Show(show::Options),
    /// Show a plan, ask, and approve it
    #[command(after_help = decide::APPROVE_EXAMPLES)]
    Approve(decide::Approve),
    /// Reject a plan, which is final
    #[command(after_help = decide::REJECT_EXAMPLES)]
    Reject(decide::Options),
    /// Print the document that takes an applied plan back
    #[command(after_help = undo::EXAMPLES)]
    Undo(undo::Options),
    /// Say what a config is waiting for
    #[command(after_help = status::EXAMPLES)]
    Status(table::Selection),
    /// List a config's plans, with who decided what and when
    #[command(after_help = history::EXAMPLES)]
    History(table::Selection),
    /// Ask for a new plan, also after a rejection or a failure
    #[command(after_help = "Examples:\n  kubectl keenauth replan login")]
    Replan(steer::Target),
    /// Ask for a plan that sends a config's secrets again
    #[command(after_help = steer::ROTATE_EXAMPLES)]
    Rotate(steer::Rotate),
    /// Stop planning and applying a config, in a way that a GitOps sync leaves alone
    #[command(after_help = "Examples:\n  kubectl keenauth suspend login")]
    Suspend(steer::Target),
    /// Take back a suspend
    #[command(after_help = "Examples:\n  kubectl keenauth resume login")]
    Resume(steer::Target),
    /// Print a completion script for a shell
    #[command(after_help = COMPLETIONS)]
    Completions(Completions),
}

pub fn main() -> ExitCode {
    terminal::exit(run())
}

fn run() -> Result<ExitCode> {
    let words = Vec::from_iter(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    if words.first().and_then(|it| Path::new(it).file_stem()) == Some(complete::PROGRAM.as_ref()) {
        return complete::run(Plugin::command(), &words[1..]).map(|()| ExitCode::SUCCESS);
    }
    let Plugin { command, cluster } = Plugin::try_parse()?;
    terminal::block_on(async {
        let cluster = cluster.connect();
        match command {
            Command::Show(options) => options.run(&cluster.await?).await,
            Command::Approve(options) => options.run(&cluster.await?).await,
            Command::Reject(options) => options.reject(&cluster.await?).await,
            Command::Undo(options) => options.run(&cluster.await?).await,
            Command::Status(selection) => status::run(&cluster.await?, &selection).await,
            Command::History(selection) => history::run(&cluster.await?, &selection).await,
            Command::Replan(target) => target.replan(&cluster.await?).await,
            Command::Rotate(options) => options.run(&cluster.await?).await,
            Command::Suspend(target) => target.suspend(&cluster.await?).await,
            Command::Resume(target) => target.resume(&cluster.await?).await,
            Command::Completions(shell) => shell.run(Plugin::command(), "kubectl-keenauth"),
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
