//! `keenauth config apply`.

use std::{cell::Cell, collections::HashSet, env};

use anyhow::{Result, bail, ensure};
use clap::Args;
use secrecy::SecretString;

use super::remote::{KEY_VARIABLE, Remote, RemoteArgs};
use crate::{
    api::{ApplyRequest, PlanReply, PlanStatus, SecretValue},
    cli::{
        input::SourceArgs,
        rotation,
        terminal::{self, Listed},
    },
    document::{
        Strictness,
        secrets::{self, UnusableValue},
    },
    plan::{Changeset, SecretWrite},
    render::{escape, words},
};

pub const EXAMPLES: &str = "Examples:
  keenauth config apply -f keenauth.yaml
  keenauth config apply cfgp_01m4qpqtywfs7930tb6kqn5rc5 --yes
  keenauth config apply -f keenauth.yaml --rotate connection/github

A placeholder's value is taken from the environment variable that it names.";

#[derive(Debug, Args)]
#[command(mut_arg("files", |files| files.required(false).required_unless_present("plan_id")))]
pub struct Options {
    /// A plan that keenauth config plan has made
    #[arg(conflicts_with_all = ["files", "overrides", "config", "prune", "rotate"])]
    plan_id: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
    /// Delete resources of the document's kinds that it leaves out
    #[arg(long)]
    prune: bool,
    /// Send this resource's secret even though the environment has one
    #[arg(long, value_name = "KIND/KEY", value_delimiter = ',')]
    rotate: Vec<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl Options {
    pub async fn run(self) -> Result<()> {
        let remote = self.remote.connect()?;
        let (reply, rotations) = match &self.plan_id {
            Some(id) => (stored_plan(&remote, id).await?, Vec::new()),
            None => self.new_plan(&remote).await?,
        };
        let (mut changeset, renames) = remote.changes(&reply.plan).await?;
        let place = |write: &SecretWrite| (write.id(), write.pointer.clone());
        let mut written: HashSet<_> = changeset.secret_writes.iter().map(place).collect();
        for rotation in rotations {
            if written.insert(place(&rotation)) {
                changeset.secret_writes.push(rotation);
            }
        }
        let mut review = remote.review(&reply, &changeset);
        review.warn_of_kept_renames(&renames);
        terminal::print_review(&review)?;
        if changeset.is_empty() {
            return Ok(());
        }
        if self.plan_id.is_some() && changeset.summary().delete > 0 {
            terminal::warn(
                "this plan deletes all that its document leaves out, also what a KeenauthConfig \
                 holds; only the operator spares that",
            );
        }
        let request = ApplyRequest {
            secrets: secret_values(&changeset)?,
            has_hidden_values: changeset.has_hidden_values(),
        };
        if !self.yes {
            terminal::confirm(&format!("Apply this plan to {}?", remote.url))?;
        }
        apply(&remote, &reply.id, &request).await?;
        terminal::print(&format!("\nApplied {}.\n", escape::name(&reply.id)))
    }

    async fn new_plan(&self, remote: &Remote) -> Result<(PlanReply, Vec<SecretWrite>)> {
        let input = self.source.read(None)?;
        if input.prunes() && !self.prune {
            terminal::warn(
                "spec.prune is not followed, since only the operator knows what other configs \
                 hold; pass --prune to delete all that this document leaves out",
            );
        }
        let document = input.document(Strictness::Lenient)?;
        let mut writes = Vec::new();
        for id in &self.rotate {
            writes.extend(rotation::writes(&document, id)?);
        }
        Ok((remote.plan(&input, &document, self.prune).await?, writes))
    }
}

async fn stored_plan(remote: &Remote, id: &str) -> Result<PlanReply> {
    ensure!(
        !std::path::Path::new(id).exists(),
        "{id} is a file and not a plan's id; write -f {id}"
    );
    let reply = remote.call("send the plan", async |client| client.get_plan(id).await).await?;
    match reply.status {
        PlanStatus::Applied => bail!("plan {id} has been applied already"),
        PlanStatus::Expired => bail!("plan {id} expired at {:.0}; plan again", reply.expires_at),
        PlanStatus::Planned | PlanStatus::Unknown => Ok(reply),
    }
}

fn secret_values(changeset: &Changeset) -> Result<Vec<SecretValue>> {
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    for write in &changeset.secret_writes {
        let SecretWrite { kind, key, pointer, name, .. } = write.clone();
        match variable(&name) {
            Ok(value) => values.push(SecretValue { kind, key, pointer, value }),
            Err(fault) => lines.push(format!("{}: {fault}", write.id())),
        }
    }
    let summary =
        format!("nothing was applied, for want of {}", words::count(lines.len(), "secret"));
    if lines.is_empty() { Ok(values) } else { Err(Listed { summary, lines }.into()) }
}

/// The secret in an environment variable, or what to do about it.
fn variable(name: &str) -> Result<SecretString, String> {
    // A document could otherwise hand the key to a provider of its author's choice.
    if name.eq_ignore_ascii_case(KEY_VARIABLE) {
        return Err(format!("{name} is the environment's own key; name another variable"));
    }
    match secrets::usable_value(&env::var(name).unwrap_or_default()) {
        Ok(value) => Ok(value.into()),
        Err(UnusableValue::Empty) => Err(format!("set the environment variable {name}")),
        Err(fault @ UnusableValue::Encrypted) => {
            Err(format!("the environment variable {name} is {fault}; decrypt it"))
        }
    }
}

/// Repeating an apply is safe, because an id is applied once at most.
async fn apply(remote: &Remote, id: &str, request: &ApplyRequest) -> Result<()> {
    let tries = Cell::new(0);
    let reply = remote.call("apply", async |client| {
        tries.set(tries.get() + 1);
        client.apply(id, request).await
    });
    match reply.await {
        Ok(PlanStatus::Applied) => Ok(()),
        Ok(_) => remote.wait_until_applied(id).await,
        // It was our own earlier try, whose reply was lost.
        Err(error) if error.code() == "plan_already_applied" && tries.get() > 1 => Ok(()),
        Err(error) if matches!(error.code(), "plan_stale" | "plan_expired") => {
            bail!("{error}; nothing was applied, so plan again")
        }
        Err(error) if error.is_transient() => {
            bail!(
                "{error}; it may have been applied, and `keenauth config apply {id}` is safe to repeat"
            )
        }
        Err(error) => Err(error.into()),
    }
}
