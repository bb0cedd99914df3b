//! `kubectl keenauth undo`. It changes nothing: the way back goes through Git and a plan too.

use std::{collections::HashMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use kube::ResourceExt;

use super::{cluster::Cluster, show};
use crate::{
    cli::{formats::Format, input::SourceArgs, terminal},
    cluster::load,
    cluster::nulls,
    crd::{KeenauthConfig, KeenauthPlan, Phase, SpecOverride},
    document::{Document, Object, ResourceId, Strictness, Value, marker, pointer},
    plan::{Action, Changeset, SecretReason, Step},
    render::words,
};

pub const EXAMPLES: &str = "Examples:
  kubectl keenauth undo login-3 > keenauth.yaml
  kubectl keenauth undo login-3 -f keenauth.yaml > undone.yaml";

#[derive(Debug, Args)]
pub struct Options {
    /// An applied KeenauthPlan
    plan: String,
    /// The document as it is now, instead of the config's; needed if that is in a Flux source
    #[arg(short = 'f', long = "file", value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// How to print the document
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

impl Options {
    pub async fn run(self, cluster: &Cluster) -> Result<()> {
        let plan = show::named(cluster, &self.plan).await?;
        let phase = plan.phase().unwrap_or(Phase::Pending);
        ensure!(
            phase == Phase::Applied,
            "{} is {phase}, and only an applied plan can be taken back",
            plan.name_any()
        );
        let mut changeset = show::verified(cluster, &plan).await?.changeset;
        let mut config: KeenauthConfig = cluster.get(&plan.spec.config).await?;
        nulls::restore(&mut config);
        // Environments share the document, so what is overridden for this one must stay out of it.
        let overrides = std::mem::take(&mut config.spec.overrides);
        let current = self.current(cluster, &config).await?;
        let mut warnings = limits(&changeset, &config);
        warnings.extend(later_plans(cluster, &plan).await?);
        for entry in &overrides {
            let id = ResourceId::new(&entry.kind.as_str().into(), &entry.key);
            if let Some(step) = changeset.steps.iter_mut().find(|step| step.id() == id) {
                warnings.extend(leave_overridden(step, entry, &current)?);
            }
        }
        for (id, pointer) in changeset.hidden_from_undo() {
            warnings.push(format!(
                "{pointer} of {id} held a hidden value, which no plan keeps, so that is left as \
                 the document has it; put the old value back yourself"
            ));
        }
        changeset.steps.iter_mut().for_each(|step| keep_other_fields(step, &current));
        let document = in_written_order(&changeset.undo(&current), &current);
        self.output.print_document(&document)?;
        warnings.iter().for_each(|warning| terminal::warn(warning));
        Ok(())
    }

    async fn current(&self, cluster: &Cluster, config: &KeenauthConfig) -> Result<Document> {
        if !self.files.is_empty() {
            return SourceArgs::of(&self.files)
                .read(None)?
                .without_overrides()
                .document(Strictness::Lenient);
        }
        ensure!(
            config.spec.document_from.iter().all(|part| part.source_ref.is_none()),
            "the document is in a Flux source, which is served inside the cluster only; give it with -f"
        );
        let loaded = load::document(&cluster.client, config, load::Effort::Full).await;
        let loaded = loaded.context("cannot read the config's document; give it with -f")?;
        Ok(std::sync::Arc::unwrap_or_clone(loaded.document))
    }
}

/// Makes an update's way back the spec as it is written, but for the fields that the plan changed.
/// The commit then has no default that nobody wrote, and later edits to other fields stay.
fn keep_other_fields(step: &mut Step, current: &Document) {
    let written = current.get(&step.kind, &step.key).and_then(|it| it.spec.as_object());
    let Some(written) = written.filter(|_| step.action == Action::Update) else { return };
    let changed = step.fields.iter().filter_map(|it| pointer::segments(&it.pointer).nth(1));
    let restore = |spec: Object, name: String| spec.with(&name, step.before.get(&name).cloned());
    step.before = changed.fold(written.clone(), restore).into();
}

/// Resources keep their places in `current`, and those that come back go last.
fn in_written_order(undone: &Value, current: &Document) -> Value {
    fn entries(document: &Value) -> &[Value] {
        document.get("resources").map_or(&[], Value::items)
    }
    let id = |entry: &Value| ["kind", "key"].map(|name| entry.get(name).map(Value::to_json));
    let places: HashMap<_, _> = entries(current.written()).iter().map(id).zip(0..).collect();
    let mut sorted = entries(undone).to_vec();
    sorted.sort_by_cached_key(|entry| places.get(&id(entry)).copied().unwrap_or(usize::MAX));
    let others = undone.members().filter(|(name, _)| *name != "resources");
    let others = others.map(|(name, value)| (name, value.clone()));
    Value::object(others.chain([("resources", Value::array(sorted))]))
}

/// What a document alone cannot take back.
fn limits(changeset: &Changeset, config: &KeenauthConfig) -> Vec<String> {
    let summary = changeset.summary();
    let resources = |count: u32| words::count(count as usize, "resource");
    let mut warnings = Vec::new();
    if summary.create > 0 && !config.spec.prune {
        warnings.push(format!(
            "the plan created {}, which only spec.prune: true deletes again",
            resources(summary.create)
        ));
    }
    if summary.delete > 0 {
        warnings.push(format!(
            "the plan deleted {}; the settings come back, but not the users or secrets",
            resources(summary.delete)
        ));
    }
    if changeset.secret_writes.iter().any(|write| write.reason == SecretReason::Rotation) {
        warnings.push(
            "the plan rotated a secret; to take that back, put the old value in the Secret".into(),
        );
    }
    warnings
}

async fn later_plans(cluster: &Cluster, plan: &KeenauthPlan) -> Result<Option<String>> {
    let plans = cluster.plans_of(&plan.spec.config).await?;
    let later =
        plans.iter().filter(|it| it.number() > plan.number() && it.phase() == Some(Phase::Applied));
    let names: Vec<String> = later.map(ResourceExt::name_any).collect();
    Ok((!names.is_empty()).then(|| {
        format!(
            "{} came later; their changes to the same fields are taken back too",
            names.join(", ")
        )
    }))
}

/// Keeps the document's own values for the fields that `entry` overrides, and says what to change
/// in the override instead.
fn leave_overridden(
    step: &mut Step,
    entry: &SpecOverride,
    current: &Document,
) -> Result<Vec<String>> {
    let id = step.id();
    let (Some(resource), Some(before)) = (current.get(&id.kind, &id.key), step.before.as_object())
    else {
        let created = step.action == Action::Create;
        return Ok(Vec::from_iter(created.then(|| format!("also remove the override of {id}"))));
    };
    let (mut kept, mut warnings) = (before.clone(), Vec::new());
    for (name, _) in entry.spec.parse()?.members() {
        kept = kept.with(name, resource.spec.get(name).cloned());
        let count = step.fields.len();
        step.fields.retain(|it| pointer::segments(&it.pointer).nth(1).as_deref() != Some(name));
        if step.fields.len() < count {
            let old = marker::without_hashes(before.get(name).unwrap_or(&Value::Null)).to_json();
            warnings
                .push(format!("{name} of {id} is overridden; set it to {old} in spec.overrides"));
        }
    }
    step.before = kept.into();
    Ok(warnings)
}
