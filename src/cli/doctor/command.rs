//! The options of `keenauth doctor`, and the steps of a run.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};

use super::{
    calls::Calls,
    reading,
    report::{Evidence, Report},
    samples,
    scratch::Scratch,
    trial,
    verdict::not_checked,
};
use crate::{
    cli::{
        config::remote::RemoteArgs,
        terminal::{self, Listed},
    },
    daemon::stop_signal,
};

/// The most plans that a run asks for, without and with `--write`.
pub const READING_PLANS: usize = 4;
pub const WRITING_PLANS: usize = 10;

pub const EXAMPLES: &str = "Examples:
  keenauth doctor
  keenauth doctor --write
  keenauth doctor -o json

Without --write it only exports and plans. It exits with 1 if an assumption differs.";

#[derive(Debug, Args)]
pub struct Options {
    /// Also check applying, on a disabled connection that it creates and removes
    #[arg(long)]
    write: bool,
    /// Do not ask before writing
    #[arg(short, long, requires = "write")]
    yes: bool,
    /// The form of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    remote: RemoteArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Options {
    pub async fn run(self) -> Result<ExitCode> {
        let calls = Calls(self.remote.connect()?);
        let url = &calls.0.url;
        let key = format!("keenauth-doctor-{}", samples::random_text(6)?);
        if self.write && !self.yes {
            terminal::confirm(&format!(
                "Create the disabled connection {key} in {url}, write to it, and remove it?"
            ))?;
        }
        // After the question, so that Ctrl-C still ends the wait for an answer.
        let stop = stop_signal()?;
        let plans = if self.write { WRITING_PLANS } else { READING_PLANS };
        terminal::note(&format!(
            "Checking {url} with at most {plans} plans. It waits where their rate is limited."
        ));
        let scratch = Scratch::new(&calls, &key);
        let result = tokio::select! {
            result = self.examine(&calls, &scratch) => result,
            () = stop => Err(anyhow!("interrupted")),
        };
        match result {
            Err(error) if self.write => {
                Err(Listed { summary: format!("{error:#}"), lines: scratch.leftovers() }.into())
            }
            other => other,
        }
    }

    async fn examine(&self, calls: &Calls, scratch: &Scratch<'_>) -> Result<ExitCode> {
        let Some(reading) = reading::read(calls, scratch.key).await? else {
            return self.print(&Report::new(None));
        };
        let trial = match self.write {
            true => trial::run(calls, scratch, &reading).await,
            false => Ok(not_checked("it needs --write")),
        };
        let removal = scratch.remove(&reading.asked_kinds, trial.is_ok()).await;
        // The results are of use even if the connection could not be removed.
        let code = self.print(&Report::new(Some(&Evidence { reading, trial: trial? })))?;
        removal.map(|()| code)
    }

    fn print(&self, report: &Report) -> Result<ExitCode> {
        match self.output {
            Format::Text => terminal::print(&report.text())?,
            Format::Json => terminal::print_json(report)?,
        }
        Ok(if report.has_difference() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
