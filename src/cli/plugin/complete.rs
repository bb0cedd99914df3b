//! Completes a `kubectl keenauth` line. kubectl's own completion asks a program named
//! `kubectl_complete-keenauth` for that, which is a link to this one.

use std::time::Duration;

use anyhow::Result;
use clap::{Arg, ArgMatches, Command, FromArgMatches, ValueHint};
use kube::ResourceExt;

use super::cluster::ClusterArgs;
use crate::{
    cli::terminal,
    crd::{KeenauthConfig, KeenauthPlan, Phase},
};

pub const PROGRAM: &str = "kubectl_complete-keenauth";
/// The last line tells the shell whether to offer file names too.
const FILES: &str = ":0";
const NO_FILES: &str = ":4";
/// A cluster that is out of reach must not freeze the prompt.
const PATIENCE: Duration = Duration::from_secs(3);

/// `words` follow `kubectl keenauth`, and the last is the one being typed.
pub fn run(program: Command, words: &[String]) -> Result<()> {
    let (start, before) = words.split_last().map_or(("", words), |(last, rest)| (last, rest));
    let mut program = program.ignore_errors(true).no_binary_name(true);
    program.build();
    let matches = program.clone().try_get_matches_from(before).unwrap_or_default();
    let command = matches.subcommand_name().and_then(|name| program.find_subcommand(name));
    let scope = command.unwrap_or(&program);
    let mut files = NO_FILES;
    let candidates: Vec<String> = if let Some(option) = awaiting_value(scope, before) {
        if matches!(option.get_value_hint(), ValueHint::AnyPath | ValueHint::FilePath) {
            files = FILES;
        }
        option.get_possible_values().iter().map(|it| it.get_name().into()).collect()
    } else if start.starts_with('-') {
        scope.get_arguments().filter_map(|it| Some(format!("--{}", it.get_long()?))).collect()
    } else if let Some((verb, given)) = matches.subcommand() {
        let names = async { tokio::time::timeout(PATIENCE, names(scope, verb, given)).await? };
        terminal::block_on(names).unwrap_or_default()
    } else {
        let about = |it: &Command| it.get_about().map(ToString::to_string).unwrap_or_default();
        program.get_subcommands().map(|it| format!("{}\t{}", it.get_name(), about(it))).collect()
    };
    let lines = candidates.iter().map(String::as_str).filter(|it| it.starts_with(start));
    terminal::print(&(Vec::from_iter(lines.chain([files])).join("\n") + "\n"))
}

/// The option that the last word names, if it takes a value.
fn awaiting_value<'c>(command: &'c Command, words: &[String]) -> Option<&'c Arg> {
    let last = words.last()?;
    command.get_arguments().filter(|it| it.get_action().takes_values()).find(|it| {
        it.get_long().is_some_and(|long| *last == format!("--{long}"))
            || it.get_short().is_some_and(|short| *last == format!("-{short}"))
    })
}

/// The plans or the configs that the command can act on, unless it has one already.
async fn names(command: &Command, verb: &str, given: &ArgMatches) -> Result<Vec<String>> {
    let lacks = |argument| matches!(given.try_get_one::<String>(argument), Ok(None));
    let takes = |argument| command.get_positionals().any(|it| it.get_id() == argument);
    let Some(wanted) = ["plan", "config"].into_iter().find(|it| takes(*it) && lacks(it)) else {
        return Ok(Vec::new());
    };
    let cluster = ClusterArgs::from_arg_matches(given)?.connect().await?;
    if wanted == "config" {
        return cluster.names::<KeenauthConfig>().await;
    }
    let fits = |plan: &&KeenauthPlan| match verb {
        "approve" | "reject" => matches!(plan.phase(), Some(Phase::Pending | Phase::Expired)),
        "undo" => plan.phase() == Some(Phase::Applied),
        _ => true,
    };
    let plans = cluster.list::<KeenauthPlan>(false, "").await?;
    Ok(plans.iter().filter(fits).map(ResourceExt::name_any).collect())
}
