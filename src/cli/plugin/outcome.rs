//! Follows what the operator makes of a decision or a request.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::ResourceExt;

use super::cluster::Cluster;
use crate::{
    cli::terminal,
    crd::{
        self, COUNTED, KeenauthApproval, KeenauthConfig, KeenauthConfigStatus, KeenauthPlan, Phase,
        Reason, names::READY,
    },
    render::escape,
};

/// A running operator judges an approval in milliseconds. This allows for a change of leader.
const VERDICT_PATIENCE: Duration = Duration::from_secs(20);
/// A request stands whether or not anyone waits for it, so this is only a courtesy.
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);
/// A shorter wait needs no explanation.
const QUIET: Duration = Duration::from_secs(1);

/// Asks `probe`, less and less often, until it has an answer. `probe` is told how long it has been.
async fn poll<T>(
    patience: Duration,
    mut probe: impl AsyncFnMut(Duration) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let started = Instant::now();
    loop {
        let answer = probe(started.elapsed()).await?;
        if answer.is_some() || started.elapsed() >= patience {
            return Ok(answer);
        }
        let pause =
            (started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_secs(1));
        tokio::time::sleep(pause).await;
    }
}

/// Says why a wait goes on, once for each reason.
#[derive(Default)]
struct Progress(String);

impl Progress {
    fn report(&mut self, waited: Duration, text: String) {
        if waited >= QUIET && self.0 != text {
            terminal::note(&text);
            self.0 = text;
        }
    }
}

/// `false` if the operator has not judged it in time, and an error if it does not count.
pub async fn counted(cluster: &Cluster, approval: &KeenauthApproval) -> Result<bool> {
    let (name, mut progress) = (approval.name_any(), Progress::default());
    let verdict = poll(VERDICT_PATIENCE, async |waited| {
        progress.report(waited, format!("Waiting for the operator to count {name}…"));
        let status = cluster.get::<KeenauthApproval>(&name).await?.status.unwrap_or_default();
        Ok(crd::condition(&status.conditions, COUNTED).cloned())
    });
    match verdict.await? {
        Some(it) if it.status != "True" => {
            bail!("{name} does not count ({}): {}", it.reason, it.message)
        }
        Some(it) if it.reason != COUNTED => {
            terminal::warn(&it.message);
            Ok(true)
        }
        verdict => Ok(verdict.is_some()),
    }
}

/// The reason and the message of a plan's `Ready`.
fn state(plan: &KeenauthPlan) -> (&str, &str) {
    let ready = plan.status.as_ref().and_then(|status| crd::condition(&status.conditions, READY));
    ready.map_or(("", ""), |ready| (&ready.reason, &ready.message))
}

/// Succeeds only if the plan is applied in time.
pub async fn applied(cluster: &Cluster, plan: &KeenauthPlan, patience: Duration) -> Result<()> {
    let (name, mut progress) = (plan.name_any(), Progress::default());
    let ended = poll(patience, async |waited| {
        let plan: KeenauthPlan = cluster.get(&name).await?;
        if let Some(phase) = plan.phase().filter(|phase| phase.is_final()) {
            return Ok(Some((phase, plan)));
        }
        let (reason, message) = state(&plan);
        progress.report(waited, format!("Waiting ({reason}): {message}"));
        Ok(None)
    });
    let (phase, plan) = ended.await?.with_context(|| {
        format!(
            "{name} is not applied after {:#}; the approval stands, and `{}` says what it waits for",
            SignedDuration::try_from(patience).unwrap_or_default(),
            cluster.command("status", &plan.spec.config)
        )
    })?;
    if phase != Phase::Applied {
        let (message, next) =
            (state(&plan).1.trim_end_matches('.'), successor(cluster, &plan).await);
        bail!("{name} is {phase}: {message}; {next}");
    }
    terminal::print(&format!("Plan {name} is applied.\n"))
}

/// Tells an approver who does not wait what else the plan needs, if that takes more than a moment.
pub async fn what_is_left(cluster: &Cluster, approval: &KeenauthApproval) -> Result<()> {
    let has_it = |plan: &KeenauthPlan| {
        let mut counted = plan.status.iter().flat_map(|status| &status.approvals);
        counted.any(|it| it.approval == approval.metadata.name)
    };
    let seen = poll(QUIET, async |_| Ok(cluster.find(&approval.spec.plan).await?.filter(has_it)));
    if let Some(plan) = seen.await? {
        let (reason, message) = state(&plan);
        if !is_passing(reason) && plan.phase() != Some(Phase::Applied) {
            terminal::note(message);
        }
    }
    Ok(())
}

fn is_passing(reason: &str) -> bool {
    [Reason::Planning, Reason::Applying].map(Reason::as_str).contains(&reason)
}

/// The config's `Ready`, once that is about its current spec and `has_acted` accepts the status and
/// the reason. `None` if that takes too long.
pub async fn settled(
    cluster: &Cluster,
    name: &str,
    has_acted: impl Fn(&KeenauthConfigStatus, &str) -> bool,
) -> Result<Option<Condition>> {
    let mut progress = Progress::default();
    poll(ANSWER_PATIENCE, async |waited| {
        progress.report(waited, "Waiting for the operator…".into());
        let config: KeenauthConfig = cluster.get(name).await?;
        let status = config.status.unwrap_or_default();
        let is_current = Some(status.observed_generation) == config.metadata.generation;
        let ready = crd::condition(&status.conditions, READY)
            .filter(|it| is_current && !is_passing(&it.reason) && has_acted(&status, &it.reason));
        Ok(ready.cloned())
    })
    .await
}

/// Prints the state that a request has led to. `has_acted` is as for [`settled`].
pub async fn answer(
    cluster: &Cluster,
    name: &str,
    has_acted: impl Fn(&KeenauthConfigStatus, &str) -> bool,
) -> Result<()> {
    let Some(ready) = settled(cluster, name, has_acted).await? else {
        let status = cluster.command("status", name);
        terminal::warn(&format!("the request stands, but has no outcome yet; see `{status}`"));
        return Ok(());
    };
    terminal::print(&format!("{}: {}\n", ready.reason, escape::visible(&ready.message)))
}

/// Where to look now that a plan has ended.
pub async fn successor(cluster: &Cluster, plan: &KeenauthPlan) -> String {
    let newest = cluster.plans_of(&plan.spec.config).await.unwrap_or_default().pop();
    match newest.filter(|newest| newest.number() > plan.number()).map(|it| it.name_any()) {
        Some(name) => {
            format!("the newest plan is {name}, see `{}`", cluster.command("show", &name))
        }
        None => format!("see `{}`", cluster.command("status", &plan.spec.config)),
    }
}
