//! Options that both command lines take.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use clap::{Args, Command, ValueEnum};
use clap_complete::Shell;
use globset::{Glob, GlobSet};
use jiff::SignedDuration;

use super::terminal;
use crate::{
    document::{Kind, suggestion},
    plan::{Changeset, Risk},
    render::Filter,
};

#[derive(Debug, Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Show only changes to these kinds
    #[arg(long = "kind", alias = "kinds", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Show only changes to keys that match, such as 'shop-*,db'
    #[arg(long = "key", alias = "keys", value_name = "GLOB", value_parser = globs)]
    keys: Vec<Glob>,
    /// Show only changes with at least this risk
    #[arg(long, ignore_case = true)]
    risk: Option<RiskName>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum RiskName {
    Low,
    Sensitive,
    Destructive,
}

impl FilterArgs {
    /// A misspelt kind would hide every change, and leave a plan that looks harmless.
    pub fn filter(&self, changeset: &Changeset) -> Result<Filter> {
        let steps = changeset.steps.iter().map(|step| &step.kind);
        let kinds: BTreeSet<&Kind> = Kind::KNOWN.iter().chain(steps).collect();
        if let Some(kind) = self.kinds.iter().find(|kind| !kinds.contains(kind)) {
            let hint = suggestion(kind.as_str(), kinds.iter().map(|kind| kind.as_str()));
            anyhow::bail!("--kind {kind} is not a known kind, nor one of this plan{hint}");
        }
        let risk = match self.risk {
            None | Some(RiskName::Low) => Risk::Low,
            Some(RiskName::Sensitive) => Risk::Sensitive,
            Some(RiskName::Destructive) => Risk::Destructive,
        };
        Ok(Filter { kinds: self.kinds.clone(), keys: GlobSet::new(&self.keys)?, risk })
    }

    /// JSON and YAML are read by programs, which would take a part of a plan for all of it.
    pub fn refuse(&self) -> Result<()> {
        let unset = self.kinds.is_empty() && self.keys.is_empty() && self.risk.is_none();
        anyhow::ensure!(unset, "--kind, --key and --risk work with -o text and -o markdown only");
        Ok(())
    }
}

/// For clap: globs with commas between them. A comma inside one, as in `shop-{eu,us}`, stays.
pub fn globs(text: &str) -> Result<Glob, globset::Error> {
    let whole = Glob::new(text)?;
    if !text.contains(',') {
        return Ok(whole);
    }
    let alternatives = Vec::from_iter(text.split(',').map(str::trim));
    Glob::new(&format!("{{{}}}", alternatives.join(",")))
}

/// For clap: a length of time such as `90s` or `1h30m`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<SignedDuration>().ok().and_then(|it| it.try_into().ok());
    parsed.ok_or("write a length of time with its unit, such as 90s or 1h30m")
}

#[derive(Debug, Args)]
pub struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

impl Completions {
    pub fn run(&self, mut command: Command, program: &str) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, program, &mut script);
        terminal::print(&String::from_utf8(script)?)
    }
}
