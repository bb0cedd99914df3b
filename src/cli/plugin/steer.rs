//! `replan`, `rotate`, `suspend` and `resume`. Each sets one annotation, which a GitOps sync leaves
//! as it is, and reports what the operator makes of it.

use anyhow::{Result, ensure};
use clap::Args;
use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::json;

use super::{
    cluster::{Cluster, explain},
    outcome,
};
use crate::{
    cli::{rotation, terminal},
    cluster::load,
    cluster::nulls,
    crd::{KeenauthConfig, KeenauthConfigStatus, Reason, names},
    document::{Document, secrets},
};

pub const ROTATE_EXAMPLES: &str = "Examples:
  kubectl keenauth rotate login
  kubectl keenauth rotate login connection/github";

#[derive(Debug, Args)]
pub struct Target {
    /// The KeenauthConfig
    config: String,
}

#[derive(Debug, Args)]
pub struct Rotate {
    #[command(flatten)]
    target: Target,
    /// The resources whose secrets to send; all that have one if left out
    #[arg(value_name = "KIND/KEY", value_delimiter = ',')]
    resources: Vec<String>,
}

impl Target {
    pub async fn replan(self, cluster: &Cluster) -> Result<()> {
        let config = cluster.get(&self.config).await?;
        let request = Request {
            annotation: names::REPLAN_ANNOTATION,
            what: "a new plan",
            handled: |status| &status.last_handled_reconcile_at,
        };
        request.send(cluster, &config, &[]).await
    }

    pub async fn suspend(self, cluster: &Cluster) -> Result<()> {
        let config = cluster.get(&self.config).await?;
        let name = annotate(cluster, &config, names::SUSPEND_ANNOTATION, Some("true")).await?;
        terminal::print(&format!("Asked {name} to suspend.\n"))?;
        outcome::answer(cluster, &name, |_, reason| reason == Reason::Suspended.as_str()).await
    }

    pub async fn resume(self, cluster: &Cluster) -> Result<()> {
        let config: KeenauthConfig = cluster.get(&self.config).await?;
        let name = annotate(cluster, &config, names::SUSPEND_ANNOTATION, None).await?;
        ensure!(
            !config.spec.suspend,
            "{name} is still suspended by spec.suspend; remove that in Git"
        );
        terminal::print(&format!("Asked {name} to resume.\n"))?;
        outcome::answer(cluster, &name, |_, reason| reason != Reason::Suspended.as_str()).await
    }
}

impl Rotate {
    pub async fn run(self, cluster: &Cluster) -> Result<()> {
        let mut config: KeenauthConfig = cluster.get(&self.target.config).await?;
        nulls::restore(&mut config);
        // A Flux source is served inside the cluster only, so there the operator alone can check.
        if config.spec.document_from.iter().all(|part| part.source_ref.is_none()) {
            self.check(
                &load::document(&cluster.client, &config, load::Effort::Full).await?.document,
            )?;
        }
        let request = Request {
            annotation: names::ROTATE_ANNOTATION,
            what: "a plan that sends its secrets again",
            handled: |status| &status.last_handled_rotate,
        };
        request.send(cluster, &config, &self.resources).await
    }

    fn check(&self, document: &Document) -> Result<()> {
        for id in &self.resources {
            rotation::writes(document, id)?;
        }
        let mut resources = document.resources().iter();
        let any = resources.any(|it| !secrets::placeholders(&it.id.kind, &it.spec).is_empty());
        ensure!(any, "the document has no secret_ref placeholder, so no secret to rotate");
        Ok(())
    }
}

/// Something that the operator does once for each new value of an annotation.
struct Request {
    annotation: &'static str,
    what: &'static str,
    /// The last value that it acted on.
    handled: fn(&KeenauthConfigStatus) -> &Option<String>,
}

impl Request {
    /// The time is the token that makes the annotation's value a new one.
    async fn send(
        self,
        cluster: &Cluster,
        config: &KeenauthConfig,
        words: &[String],
    ) -> Result<()> {
        let value = [&[Timestamp::now().to_string()], words].concat().join(" ");
        let name = annotate(cluster, config, self.annotation, Some(&value)).await?;
        terminal::print(&format!("Asked {name} for {}.\n", self.what))?;
        if config.is_suspended() {
            terminal::warn(&format!("{name} is suspended, so nothing happens until it is resumed"));
            return Ok(());
        }
        outcome::answer(cluster, &name, |status, _| (self.handled)(status).as_ref() == Some(&value))
            .await
    }
}

/// Returns the config's name.
async fn annotate(
    cluster: &Cluster,
    config: &KeenauthConfig,
    annotation: &str,
    value: Option<&str>,
) -> Result<String> {
    // Flux takes over, and so removes, the fields of any manager whose name starts with `kubectl`.
    let params =
        PatchParams { field_manager: Some("keenauth-plugin".into()), ..Default::default() };
    let patch = Patch::Merge(json!({"metadata": {"annotations": {annotation: value}}}));
    let name = config.name_any();
    let request = kube::core::Request::new(cluster.api::<KeenauthConfig>().resource_url());
    let request = request.patch(&name, &params, &patch)?;
    // The reply is not parsed, since the config's metadata may not be readable.
    cluster.client.request_text(request).await.map_err(explain)?;
    Ok(name)
}
