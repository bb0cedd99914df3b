//! What `--write` does with the scratch connection, and the answers that it gets.

use anyhow::{Result, anyhow};

use super::{
    calls::{Answer, Calls, is_forbidden},
    reading::{Reading, SecretRemoval, without_secret},
    samples,
    scratch::{Scratch, writes},
    verdict::{Finding, answer, needs_permission, not_checked},
};
use crate::{
    api::{PlanReply, PlanStatus},
    document::Value,
    plan::State,
};

/// The status in the reply to an apply, if that is a plan.
pub type ApplyAnswer = Answer<Option<PlanStatus>>;

pub struct Trial {
    /// The plan that creates the connection, applied without the secret that it needs.
    pub without_secret: ApplyAnswer,
    /// The same plan with its secret.
    pub creation: ApplyAnswer,
    pub creation_lookup: Answer<PlanReply>,
    /// `None` unless the reply to the creation said `applied`.
    pub afterwards: Option<Afterwards>,
}

pub struct Afterwards {
    pub exported: State,
    /// The plan that created the connection, applied once more.
    pub repeated: ApplyAnswer,
    /// Another plan from before the connection existed.
    pub stale: ApplyAnswer,
    /// A new secret, sent with a plan of the unchanged connection. `None` if that is no `no_op`.
    pub rotation: Option<ApplyAnswer>,
    pub has_rotation_changed_version: bool,
    /// `None` if the environment refused to plan that.
    pub secret_removal: Option<SecretRemoval>,
    pub is_secret_in_a_plan: bool,
}

/// The inner error says why it was not tried. The caller removes the connection.
pub async fn run(
    calls: &Calls,
    scratch: &Scratch<'_>,
    reading: &Reading,
) -> Result<Result<Trial, Finding>> {
    if let Err(obstacle) = rehearse_removal(scratch, reading).await? {
        return Ok(Err(obstacle));
    }
    let spec = samples::scratch_spec(scratch.key);
    let create = match plan(calls, scratch, spec.clone()).await? {
        Ok(plan) => plan,
        Err(error) => {
            let why = format!("a plan of the scratch connection was answered {}", answer(&error));
            return Ok(not_checked(why));
        }
    };
    let other_spec = samples::with_field(&spec, "display_name", "Stale".into());
    let outdated = expect_plan(plan(calls, scratch, other_spec).await?)?;

    let secret = samples::random_text(20)?;
    let without_secret = scratch.apply(&create, None).await?;
    if is_forbidden(&without_secret) {
        return Ok(needs_permission("apply a plan of connections"));
    }
    let creation = match without_secret {
        Ok(status) => Ok(status),
        Err(_) => scratch.apply(&create, Some(&secret)).await?,
    };
    let creation_lookup = calls.look_up(&create.id).await?;
    let afterwards = match creation {
        Ok(Some(PlanStatus::Applied)) => {
            Some(go_on(calls, scratch, reading, [&create, &outdated], &secret).await?)
        }
        _ => None,
    };
    Ok(Ok(Trial { without_secret, creation, creation_lookup, afterwards }))
}

/// Nothing is created unless the plan that is to remove it leaves all other connections alone.
async fn rehearse_removal(scratch: &Scratch<'_>, reading: &Reading) -> Result<Result<(), Finding>> {
    let prune_permission = "read connections and the kinds that refer to them";
    if reading.nested_plan.is_none() {
        return Ok(needs_permission(prune_permission));
    }
    let rehearsal = scratch.plan_removal(&reading.asked_kinds).await?;
    let cause = match &rehearsal {
        Ok(plan) if writes(plan).is_empty() => return Ok(Ok(())),
        Ok(_) => "would change some".into(),
        Err(_) if is_forbidden(&rehearsal) => return Ok(needs_permission(prune_permission)),
        Err(error) => format!("was answered {}", answer(error)),
    };
    Ok(not_checked(format!(
        "a scratch connection could not be removed safely: a plan of the exported ones {cause}"
    )))
}

async fn go_on(
    calls: &Calls,
    scratch: &Scratch<'_>,
    reading: &Reading,
    [create, outdated]: [&PlanReply; 2],
    secret: &str,
) -> Result<Afterwards> {
    let spec = samples::scratch_spec(scratch.key);
    let repeated = scratch.apply(create, Some(secret)).await?;

    // Before the stale plan, which changes the connection if it is wrongly applied.
    let unchanged = expect_plan(plan(calls, scratch, spec.clone()).await?)?;
    let new_secret = samples::random_text(20)?;
    let rotation = match writes(&unchanged).is_empty() {
        true => Some(scratch.apply(&unchanged, Some(&new_secret)).await?),
        false => None,
    };
    let exported = calls.state(&reading.asked_kinds).await?;
    let removal = samples::document([without_secret(scratch.key, &spec)]);
    let removal = calls.plan(&removal, false).await?.ok();
    let stale = scratch.apply(outdated, Some(secret)).await?;

    let plans = serde_json::to_string(&(&unchanged, &removal))?;
    Ok(Afterwards {
        repeated,
        stale,
        rotation,
        has_rotation_changed_version: removal
            .as_ref()
            .is_some_and(|removal| version(removal) != version(&unchanged)),
        secret_removal: removal.map(|plan| SecretRemoval::of(scratch.key, &exported, &plan)),
        is_secret_in_a_plan: plans.contains(secret) || plans.contains(&new_secret),
        exported,
    })
}

async fn plan(calls: &Calls, scratch: &Scratch<'_>, spec: Value) -> Result<Answer<PlanReply>> {
    calls.plan(&samples::document([samples::connection(scratch.key, spec)]), false).await
}

/// For a plan much like one that the environment has made already.
fn expect_plan(reply: Answer<PlanReply>) -> Result<PlanReply> {
    reply.map_err(|error| {
        anyhow!("a plan of the scratch connection was answered {}", answer(&error))
    })
}

fn version(reply: &PlanReply) -> Option<u64> {
    reply.plan.changes.first()?.object_version
}
