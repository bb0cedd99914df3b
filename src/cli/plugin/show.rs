//! `kubectl keenauth show`, and the review that `approve` and `undo` print.

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use kube::ResourceExt;

use super::{
    cluster::{Cluster, bare},
    outcome,
};
use crate::{
    cli::{formats, options::FilterArgs, terminal},
    cluster::{
        ObjectKey,
        load_plan::{RecordError, with_record},
        preview::KEPT_RENAME,
    },
    crd::{
        self, CountedApproval, KeenauthConfig, KeenauthPlan, KeenauthPlanStatus, Phase, Reason,
        names,
    },
    plan::Record,
    render::{Review, escape, words},
};

pub const EXAMPLES: &str = "Examples:
  kubectl keenauth show login-3
  kubectl keenauth show login --risk destructive
  kubectl keenauth show apps-12 --kind application --key 'shop-*' -o markdown";

#[derive(Debug, Args)]
pub struct Options {
    /// A KeenauthPlan, or a KeenauthConfig for its newest plan
    plan: String,
    /// How to print it; json and yaml are the stored plan that the digest covers
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
    Yaml,
}

impl Options {
    pub async fn run(self, cluster: &Cluster) -> Result<()> {
        let plan = meant(cluster, &self.plan).await?;
        let record = verified(cluster, &plan).await?;
        let mut review = review(&plan, &record);
        review.filter = self.filter.filter(&record.changeset)?;
        let name = plan.name_any();
        review.next = match plan.phase() {
            Some(Phase::Pending | Phase::Expired) => vec![
                ("To approve it", cluster.command("approve", &name)),
                ("To reject it", cluster.command("reject", &name)),
            ],
            Some(Phase::Applied) => vec![("To take it back", cluster.command("undo", &name))],
            _ => vec![("To see what waits now", cluster.command("status", &plan.spec.config))],
        };
        match self.output {
            Format::Text => terminal::print_review(&review),
            Format::Markdown => terminal::print(&review.markdown()),
            Format::Json => {
                self.filter.refuse()?;
                terminal::print_json(&record.for_display())
            }
            Format::Yaml => {
                self.filter.refuse()?;
                terminal::print(&formats::yaml(&record.for_display())?)
            }
        }
    }
}

/// The plan of this name, or the newest of the config of this name.
async fn meant(cluster: &Cluster, name: &str) -> Result<KeenauthPlan> {
    if let Some(plan) = cluster.find(name).await? {
        return Ok(plan);
    }
    let Ok(Some(config)) = cluster.find::<KeenauthConfig>(name).await else {
        return named(cluster, name).await;
    };
    // Just after an edit, the newest plan is still that of the document before it.
    let (name, ready) = (config.name_any(), outcome::settled(cluster, name, |_, _| true).await?);
    let state =
        ready.as_ref().map_or(format!("the operator has not caught up with {name}"), |it| {
            format!("{name} is {}: {}", it.reason, it.message)
        });
    let plan = cluster.plans_of(&name).await?.pop();
    let plan = plan.with_context(|| format!("there is no plan; {state}"))?;
    if ready.is_none_or(|it| it.status != "True" && plan.has_ended()) {
        terminal::warn(&format!("this plan may be for an earlier document; {state}"));
    }
    Ok(plan)
}

/// The plan of exactly this name. A decision must not follow a config to a plan that nobody read.
pub async fn named(cluster: &Cluster, name: &str) -> Result<KeenauthPlan> {
    if let Some(plan) = cluster.find(name).await? {
        return Ok(plan);
    }
    let name = bare(name);
    let newest = async |config| cluster.plans_of(config).await.ok()?.pop().map(|it| it.name_any());
    if let Some(plan) = newest(name).await {
        bail!("{name} is a config; name one of its plans, of which the newest is {plan}");
    }
    // Every other number is only one letter away, so a guess by spelling would be arbitrary.
    if let Some((config, _)) = name.rsplit_once('-')
        && let Some(plan) = newest(config).await
    {
        bail!("there is no plan {name}; the newest plan of {config} is {plan}");
    }
    cluster.get(name).await
}

/// The stored plan, which is shown only if it has the digest that an approval would name.
pub async fn verified(cluster: &Cluster, plan: &KeenauthPlan) -> Result<Record> {
    let (key, spec) = (ObjectKey::of(plan), &plan.spec);
    let record = with_record(&cluster.client, &key, &spec.digest, &spec.stored, |record| record);
    record.await.map_err(|error| match error {
        RecordError::Part { name, source } => super::cluster::explain(*source)
            .context(format!("cannot read the ConfigMap {name}, which holds part of the plan")),
        other => {
            anyhow::Error::from(other).context(format!("{} cannot be trusted", plan.name_any()))
        }
    })
}

/// The changes, their totals and their risk come from `record` alone, never from the preview.
pub fn review<'a>(plan: &KeenauthPlan, record: &'a Record) -> Review<'a> {
    let (now, status) = (Timestamp::now(), plan.status.clone().unwrap_or_default());
    let mut review = Review { name: Some(&record.name), ..Review::of(&record.changeset) };
    let phase = match (status.phase, status.expires_at, status.applied_at) {
        (Some(Phase::Pending), Some(at), _) if at > now => {
            format!("Pending, expires {}", words::moment(at, now))
        }
        (Some(Phase::Pending | Phase::Expired), ..) => {
            "Expired; if approved, it is applied when planning again gives the same changes".into()
        }
        (Some(Phase::Applied), _, Some(at)) => format!("Applied {}", words::moment(at, now)),
        (Some(phase), ..) => phase.to_string(),
        (None, ..) => "being published".into(),
    };
    review.facts = vec![("Environment", plan.spec.environment.clone()), ("Phase", phase)];
    review.facts.extend(explanation(&status).map(|text| ("Why", text)));
    review.facts.extend(status.approvals.iter().map(|it| ("Decision", decision(it, now))));
    review.facts.extend(plan.spec.revision.clone().map(|revision| ("Revision", revision)));
    review.facts.push(("Digest", plan.spec.digest.to_string()));
    if !plan.spec.undoes_drift.is_empty() {
        review.warnings.push(format!(
            "This undoes a change made outside Git, which may be an emergency fix, in {}.",
            plan.spec.undoes_drift.iter().map(crd::Claim::as_str).collect::<Vec<_>>().join(", ")
        ));
    }
    let renames = plan.spec.warnings.iter().filter(|warning| warning.code == KEPT_RENAME);
    review.warn_of_kept_renames(&Vec::from_iter(renames.map(|warning| &warning.message)));
    let secrets = crd::condition(&status.conditions, names::SECRET_REQUIRED);
    let missing = secrets.filter(|it| it.reason == Reason::SecretMissing.as_str());
    let failure = crd::condition(&status.conditions, names::READY)
        .filter(|_| status.phase == Some(Phase::Failed));
    let open = status.phase.is_some_and(|phase| !phase.is_final());
    review.warnings.extend(missing.filter(|_| open).or(failure).map(|it| it.message.clone()));
    review
}

/// Why the plan was superseded, or what holds it back that no other line of a review says.
fn explanation(status: &KeenauthPlanStatus) -> Option<String> {
    let ready = crd::condition(&status.conditions, names::READY)?;
    let told = [Reason::AwaitingApproval, Reason::PlanExpired, Reason::SecretMissing];
    let is_news = match status.phase? {
        Phase::Superseded => true,
        Phase::Pending | Phase::Expired => {
            !told.map(Reason::as_str).contains(&ready.reason.as_str())
        }
        _ => false,
    };
    is_news.then(|| ready.message.clone())
}

/// `approved by alice at 2026-10-12T10:00:00Z (5m ago): "comment"`.
pub fn decision(it: &CountedApproval, now: Timestamp) -> String {
    let comment = (!it.comment.is_empty()).then(|| format!(": {}", escape::quoted(&it.comment)));
    format!(
        "{} by {} at {}{}",
        it.decision.past(),
        it.approver,
        words::moment(it.at, now),
        comment.unwrap_or_default()
    )
}
