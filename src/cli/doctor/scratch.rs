//! The one connection that `--write` creates. Every apply goes through here, so none is sent for
//! a plan that touches anything else, and it is always known what may be left behind.

use std::{cell::Cell, time::Duration};

use anyhow::{Context, Result, bail, ensure};

use super::{
    calls::{Answer, Calls, is_forbidden},
    samples::{self, SECRET_POINTER},
    verdict::answer,
};
use crate::{
    api::{ApplyRequest, PlanReply, PlanStatus, SecretValue},
    cli::terminal,
    document::Kind,
    plan::{Action, Change},
};

/// How often, a second apart, an apply that was only accepted is looked up.
const LOOKUPS: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Presence {
    Absent,
    Unknown,
    Present,
}

pub struct Scratch<'a> {
    calls: &'a Calls,
    pub key: &'a str,
    presence: Cell<Presence>,
}

/// The changes of a plan that would write something.
pub fn writes(reply: &PlanReply) -> Vec<&Change> {
    reply.plan.changes.iter().filter(|change| change.action != Action::NoOp).collect()
}

impl<'a> Scratch<'a> {
    pub fn new(calls: &'a Calls, key: &'a str) -> Self {
        Self { calls, key, presence: Cell::new(Presence::Absent) }
    }

    /// Plans every other connection as it is exported, with prune: the API's only way to delete.
    pub async fn plan_removal(&self, exported_kinds: &[Kind]) -> Result<Answer<PlanReply>> {
        let state = self.calls.state(exported_kinds).await?;
        let others = state.of_kind(&Kind::Connection).filter(|(key, _)| *key != self.key);
        let others = others.map(|(key, stored)| samples::connection(key, stored.spec.clone()));
        self.calls.plan(&samples::connections(others), true).await
    }

    /// Applies a plan that writes the scratch connection and nothing else. If the reply does not
    /// say `applied`, it waits until a lookup does.
    pub async fn apply(
        &self,
        plan: &PlanReply,
        secret: Option<&str>,
    ) -> Result<Answer<Option<PlanStatus>>> {
        let writes = writes(plan);
        self.refuse_other_writes(plan, &writes)?;
        let deletes = writes.iter().any(|change| change.action == Action::Delete);
        let intended = if deletes { Presence::Absent } else { Presence::Present };
        let before = self.presence.get();
        if before != intended {
            self.presence.set(Presence::Unknown);
        }
        let reply = self.calls.apply(&plan.id, &self.request(secret)).await?;
        match &reply {
            Ok(Some(PlanStatus::Applied)) => self.presence.set(intended),
            Ok(_) => {
                self.wait_until_applied(plan).await?;
                self.presence.set(intended);
            }
            // A refusal with no code may be a gateway's, after the apply has gone through.
            Err(error) if error.code().is_empty() && !is_forbidden(&reply) => {}
            Err(_) => self.presence.set(before),
        }
        Ok(reply)
    }

    fn refuse_other_writes(&self, plan: &PlanReply, writes: &[&Change]) -> Result<()> {
        let is_scratch =
            |change: &&Change| change.kind == Kind::Connection && change.key == self.key;
        let lists_all = plan.plan.summary.changed() as usize == writes.len();
        ensure!(
            lists_all && writes.iter().all(is_scratch),
            "the environment's plan would change more than the scratch connection, so it was not \
             applied"
        );
        Ok(())
    }

    fn request(&self, secret: Option<&str>) -> ApplyRequest {
        let secret = secret.map(|value| SecretValue {
            kind: Kind::Connection,
            key: self.key.into(),
            pointer: SECRET_POINTER.into(),
            value: value.into(),
        });
        ApplyRequest { secrets: Vec::from_iter(secret), ..ApplyRequest::default() }
    }

    async fn wait_until_applied(&self, plan: &PlanReply) -> Result<()> {
        terminal::note("The reply to an apply does not say applied, so the plan is looked up.");
        for _ in 0..LOOKUPS {
            let lookup = self.calls.look_up(&plan.id).await?;
            if lookup.is_ok_and(|reply| reply.status == PlanStatus::Applied) {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        bail!("the environment accepted an apply, and {LOOKUPS} seconds later had not applied it")
    }

    /// Deletes it if it may exist. Unless `is_every_apply_answered`, one may still create it.
    pub async fn remove(
        &self,
        exported_kinds: &[Kind],
        is_every_apply_answered: bool,
    ) -> Result<()> {
        if self.presence.get() == Presence::Absent {
            return Ok(());
        }
        let refused = |error| anyhow::anyhow!("the environment answered {}", answer(&error));
        let removal = async {
            let plan = self.plan_removal(exported_kinds).await?.map_err(refused)?;
            match writes(&plan)[..] {
                [] if is_every_apply_answered => self.presence.set(Presence::Absent),
                [] => {}
                ref writes => {
                    self.refuse_other_writes(&plan, writes)?;
                    ensure!(writes[0].action == Action::Delete, "the plan would not delete it");
                    self.apply(&plan, None).await?.map_err(refused)?;
                }
            }
            Ok(())
        };
        removal.await.context("cannot remove the scratch connection")
    }

    /// What is left in the environment, and how to remove it, line by line.
    pub fn leftovers(&self) -> Vec<String> {
        let left = match self.presence.get() {
            Presence::Absent => return vec!["Nothing was left in the environment.".into()],
            Presence::Unknown => "may be left",
            Presence::Present => "is left",
        };
        let key = self.key;
        vec![
            format!("The disabled connection {key} {left} in the environment. To remove it:"),
            "  1. keenauth config export --kinds connection > connections.yaml".into(),
            format!(
                "  2. Take {key} out of that file. If it is the only one, write `resources: []`."
            ),
            "  3. keenauth config apply -f connections.yaml --prune".into(),
            "Answer yes only if that delete is all that the plan shows.".into(),
        ]
    }
}
