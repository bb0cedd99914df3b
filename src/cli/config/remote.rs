//! The environment that `KEENAUTH_API_URL` and `KEENAUTH_SECRET_KEY` name, called with patience.

use std::{
    env,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use clap::Args;
use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{self, Client, Endpoint, PlanReply, PlanStatus},
    cli::{input::Input, options, terminal},
    document::{Document, Kind, Problem, Problems, Value},
    plan::{self, Action, Changeset, KeptRename, Plan, SECRET_REQUIRED, State, random_hash},
    render::{Review, escape, words},
};

const URL_VARIABLE: &str = "KEENAUTH_API_URL";
pub const KEY_VARIABLE: &str = "KEENAUTH_SECRET_KEY";
/// A call that takes longer than this says what it is waiting for.
const SLOW: Duration = Duration::from_secs(3);

#[derive(Debug, Args)]
#[command(next_help_heading = "Environment (KEENAUTH_API_URL and KEENAUTH_SECRET_KEY name it)")]
pub struct RemoteArgs {
    /// How long to keep trying while the environment is busy or rate-limiting
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = options::duration)]
    timeout: Duration,
    /// PEM certificates to trust instead of the system's
    #[arg(long, value_name = "FILE", env = "KEENAUTH_CA_FILE", hide_env_values = true)]
    ca_file: Option<PathBuf>,
    /// Allow plain HTTP to a host other than loopback, which shows the key to the network
    #[arg(long)]
    insecure: bool,
}

pub struct Remote {
    pub client: Client,
    pub url: String,
    patience: Duration,
}

impl RemoteArgs {
    pub fn connect(&self) -> Result<Remote> {
        let variable = |name: &str, what: &str| {
            let value = env::var(name).ok().filter(|value| !value.trim().is_empty());
            value.with_context(|| format!("{name} is not set; set it to the environment's {what}"))
        };
        let url = variable(URL_VARIABLE, "URL")?.trim().to_owned();
        let key = variable(KEY_VARIABLE, "key")?.into();
        let read = |path: &PathBuf| {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let ca = self.ca_file.as_ref().map(read).transpose()?;
        let client = Client::new(&Endpoint { url: url.clone(), key, insecure: self.insecure, ca })
            .with_context(|| format!("cannot use {URL_VARIABLE} and {KEY_VARIABLE}"))?;
        Ok(Remote { client, url, patience: self.timeout })
    }
}

impl Remote {
    /// Repeats a call while the environment asks for that. A failure that it gives no time for,
    /// as from a mistyped URL, gets only a few more tries.
    pub async fn call<T>(
        &self,
        doing: &str,
        call: impl AsyncFn(&Client) -> Result<T, api::Error>,
    ) -> Result<T, api::Error> {
        let started = Instant::now();
        let first = Duration::from_millis(250);
        let mut pauses = ExponentialBuilder::new().with_min_delay(first).with_jitter().build();
        loop {
            let mut reply = std::pin::pin!(call(&self.client));
            let error = match tokio::time::timeout(SLOW, &mut reply).await {
                Ok(reply) => reply,
                Err(_) => {
                    terminal::note(&format!("Waiting for {} to {doing}…", self.url));
                    reply.await
                }
            };
            let error = match error {
                Err(error) if error.is_transient() => error,
                other => return other,
            };
            let Some(pause) = error.retry_after().map(|it| it.max(first)).or_else(|| pauses.next())
            else {
                return Err(error);
            };
            let length = SignedDuration::from_secs(pause.as_secs_f64().ceil() as i64);
            if started.elapsed() + pause > self.patience {
                terminal::note(&format!(
                    "The next try would be in {length:#}, which is past --timeout."
                ));
                return Err(error);
            }
            terminal::note(&format!("Trying again in {length:#}, because {error}"));
            tokio::time::sleep(pause).await;
        }
    }

    pub async fn plan(&self, input: &Input, document: &Document, prune: bool) -> Result<PlanReply> {
        let reply = self.call("plan", async |client| client.plan(document.written(), prune).await);
        reply.await.map_err(|error| match error.refusal() {
            Some(refusal) if !refusal.body.errors.is_empty() => {
                let listed = refusal.body.errors.iter().map(|problem| Problem {
                    pointer: problem
                        .pointer
                        .strip_prefix("/document")
                        .unwrap_or(&problem.pointer)
                        .into(),
                    ..problem.clone()
                });
                input.refuse(&Problems { listed: listed.collect(), unlisted: 0 }.into())
            }
            _ => error.into(),
        })
    }

    /// For an apply that the environment has only accepted.
    pub async fn wait_until_applied(&self, id: &str) -> Result<()> {
        terminal::note("The environment has accepted the apply. Waiting until it has finished…");
        let started = Instant::now();
        loop {
            let reply = self.call("send the plan", async |client| client.get_plan(id).await).await;
            match reply.context("cannot tell whether the apply has finished")?.status {
                PlanStatus::Applied => return Ok(()),
                PlanStatus::Expired => bail!("the plan expired before it was applied; plan again"),
                PlanStatus::Planned | PlanStatus::Unknown => ensure!(
                    started.elapsed() < self.patience,
                    "the apply has not finished within --timeout; it still may, and `keenauth config \
                     apply {}` is safe to repeat",
                    escape::name(id)
                ),
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn export(&self, kinds: &[Kind]) -> Result<Value> {
        let export = self.call("export", async |client| client.export(kinds, None).await).await?;
        Ok(export.context("the environment sent no export")?.document)
    }

    /// A plan does not say what a deleted resource holds, or what a new one may be a rename of, so
    /// that takes an export.
    pub async fn changes(&self, plan: &Plan) -> Result<(Changeset, Vec<KeptRename>)> {
        let needs_export =
            |action| action == Action::Delete || action == Action::Create && !plan.prune;
        let changes = plan.changes.iter().filter(|change| needs_export(change.action));
        let mut kinds: Vec<Kind> = changes.map(|change| change.kind.clone()).collect();
        kinds.dedup();
        let state = if kinds.is_empty() {
            State::default()
        } else if plan.changes.iter().any(|change| change.action == Action::Delete) {
            let state = State::from_export(&self.export(&kinds).await?);
            state.context("the environment's export is unreadable")?
        } else {
            self.state_for_hints(&kinds).await.unwrap_or_default()
        };
        let renames = plan::kept_renames(plan, &state);
        Ok((Changeset::new(plan, &state, &random_hash()), renames))
    }

    /// A hint is not worth a wait or a failure, so this tries once.
    async fn state_for_hints(&self, kinds: &[Kind]) -> Option<State> {
        let export = tokio::time::timeout(SLOW, self.client.export(kinds, None)).await;
        State::from_export(&export.ok()?.ok()??.document).ok()
    }

    pub fn review<'a>(&self, reply: &'a PlanReply, changeset: &'a Changeset) -> Review<'a> {
        let mut facts = vec![("Environment", self.url.clone())];
        if !changeset.is_empty() {
            facts.push(("Expires", words::moment(reply.expires_at, Timestamp::now())));
        }
        // A secret that is needed has its own section, unless the plan holds no placeholder for it.
        let listed = changeset.secret_writes.len();
        let required = reply.plan.warnings.iter().filter(|it| it.code == SECRET_REQUIRED).count();
        let warnings =
            reply.plan.warnings.iter().filter(|it| it.code != SECRET_REQUIRED || listed < required);
        let warnings = warnings.map(|it| match it.key.is_empty() {
            true => format!("The environment says {}.", it.code),
            false => {
                format!("The environment says {} of {}/{} {}", it.code, it.kind, it.key, it.pointer)
            }
        });
        Review {
            name: Some(&reply.id),
            unchanged: reply.plan.summary.no_op,
            facts,
            warnings: warnings.collect(),
            ..Review::of(changeset)
        }
    }
}
