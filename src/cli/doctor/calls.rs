//! The doctor's calls. They tell an answer, which a check can judge, from a failure, which says
//! nothing about an assumption and ends the run.

use anyhow::{Context, Result, bail};

use super::verdict::answer;
use crate::{
    api::{ApplyRequest, Client, Error, Export, PlanReply, PlanStatus},
    cli::config::remote::{KEY_VARIABLE, Remote},
    document::{Kind, Value},
    plan::State,
};

/// A reply, or the environment's last word against the call.
pub type Answer<T> = Result<T, Error>;

pub fn is_forbidden<T>(answer: &Answer<T>) -> bool {
    answer.as_ref().is_err_and(|error| error.status() == Some(403))
}

pub struct Calls(pub Remote);

impl Calls {
    pub async fn export(&self, kinds: &[Kind]) -> Result<Answer<Export>> {
        let reply = self.0.call("export", async |client| client.export(kinds, None).await).await;
        match unless_failed("export", reply)? {
            Ok(export) => Ok(Ok(export.context("the environment sent no export")?)),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// An export of kinds that have been exported before, so that a refusal is a failure.
    pub async fn state(&self, kinds: &[Kind]) -> Result<State> {
        match self.export(kinds).await? {
            Ok(export) => State::from_export(&export.document).ok(),
            Err(refusal) => bail!("cannot export: the environment answered {}", answer(&refusal)),
        }
        .context("the environment's export is no longer readable")
    }

    /// Whether an export that names `etag` is answered with 304.
    pub async fn is_unmodified(&self, kinds: &[Kind], etag: &str) -> Result<bool> {
        let reply = self.0.call("export", async |client| client.export(kinds, Some(etag)).await);
        Ok(matches!(unless_failed("export", reply.await)?, Ok(None)))
    }

    pub async fn plan(&self, document: &Value, prune: bool) -> Result<Answer<PlanReply>> {
        self.once("plan", async |client| client.plan(document, prune).await).await
    }

    pub async fn look_up(&self, id: &str) -> Result<Answer<PlanReply>> {
        self.once("send the plan", async |client| client.get_plan(id).await).await
    }

    pub async fn apply(&self, id: &str, body: &ApplyRequest) -> Result<Answer<Option<PlanStatus>>> {
        self.once("apply", async |client| client.apply_as_answered(id, body).await).await
    }

    /// Repeats a call only after `Retry-After`. A second try after a lost reply would spend one
    /// more plan than was announced, or be answered as the second apply of a plan.
    async fn once<T>(
        &self,
        doing: &str,
        call: impl AsyncFn(&Client) -> Answer<T>,
    ) -> Result<Answer<T>> {
        let reply = self.0.call(doing, async |client| match call(client).await {
            Err(error) if error.retry_after().is_some() => Err(error),
            other => Ok(other),
        });
        unless_failed(doing, reply.await.flatten())
    }
}

fn unless_failed<T>(doing: &str, reply: Answer<T>) -> Result<Answer<T>> {
    match reply {
        Err(error) if error.status() == Some(401) => {
            bail!("{error}; check {KEY_VARIABLE}, and that the key is for this environment")
        }
        Err(error @ Error::Unreadable(_)) => Ok(Err(error)),
        Err(error) if error.is_transient() => {
            Err(error).with_context(|| format!("the call to {doing} failed"))
        }
        other => Ok(other),
    }
}
