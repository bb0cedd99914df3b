//! What must hold at every write and every apply, worked out without the operator's own rules.

use std::collections::BTreeSet;

use keenauth::{
    api::ApplyRequest,
    cluster::{assemble, stored},
    crd::{
        self, Decision, KeenauthConfig, KeenauthConfigStatus, KeenauthPlan, KeenauthPlanStatus,
        Mode, Phase,
    },
    document::{Document, ReadLimits, Value},
    operator::cache::Cache,
    plan::{Action, Record, Risk, SecretReason},
};
use kube::ResourceExt;

use super::{
    cluster::{Cluster, key},
    environment::Environment,
};

/// Every secret value starts with this.
pub const MARKER: &str = "s3cr3t";

#[derive(Default)]
pub struct Auditor {
    /// Each plan's name so far, with its config's UID.
    names: BTreeSet<(String, String)>,
    /// The digests of the plans that took effect.
    pub applied: BTreeSet<String>,
}

impl Auditor {
    pub fn check_new_plan(&self, plan: &KeenauthPlan) {
        let name = (plan.name_any(), plan.owner_references()[0].uid.clone());
        assert!(!self.names.contains(&name), "{name:?} is used again");
    }

    pub fn check_plan_status(&self, plan: &KeenauthPlan, status: &KeenauthPlanStatus) {
        assert!(!plan.has_ended(), "a plan changed after its end");
        assert!(!format!("{status:?}").contains(MARKER));
        let took_effect = self.applied.contains(&plan.spec.digest.to_string());
        if let Some(phase) = status.phase.filter(|phase| phase.is_final()) {
            assert_eq!(phase == Phase::Applied, took_effect, "{} ends as {phase}", plan.name_any());
        }
    }

    pub fn check_config_status(&mut self, config: &KeenauthConfig, status: &KeenauthConfigStatus) {
        let has =
            |type_| crd::condition(&status.conditions, type_).is_some_and(|it| it.status == "True");
        assert_eq!(["Ready", "Reconciling", "Stalled"].into_iter().filter(|it| has(it)).count(), 1);
        assert!(!serde_json::to_string(status).unwrap().contains(MARKER));
        let shown = status.plan.as_ref().and_then(|plan| plan.name.clone());
        self.names.extend(shown.zip(config.uid()));
    }

    /// By what the API server holds at this moment, whatever the operator has heard of it.
    pub fn check_apply(
        &mut self,
        cluster: &Cluster,
        cache: &Cache,
        environment: &Environment,
        id: &str,
        request: &ApplyRequest,
    ) {
        // A reply that is held through failed writes may have gone into a superseded plan too.
        let mut plans =
            cluster.plans.iter().filter(|(_, it)| it.phase() != Some(Phase::Superseded));
        let (name, plan) =
            plans.find(|(_, it)| it.status.as_ref().is_some_and(|it| it.id == id)).unwrap();
        let sent = environment.find(id);
        let (status, config) =
            (plan.status.as_ref().unwrap(), &cluster.configs[&key(&plan.spec.config)]);
        assert_eq!((status.phase, status.id.as_str()), (Some(Phase::Applying), id));
        assert!(cluster.now < sent.expires_at, "an expired plan was sent");
        assert!(!config.is_suspended(), "{name} is suspended");
        assert_eq!(cluster.environment.spec.mode, Mode::Apply, "{name} may only be planned");

        let record = stored::unpack(name, &plan.spec.digest, &plan.spec.stored, &[]).unwrap();
        assert_eq!(
            (Some(&record.config_uid), record.prune),
            (config.metadata.uid.as_ref(), config.spec.prune)
        );
        assert!(is_approved(cluster, plan, &record), "{name} is not approved");
        let shown = record
            .changeset
            .steps
            .iter()
            .map(|it| (&it.kind, &it.key, it.action, it.after.clone()));
        let changes = sent.plan.changes.iter().filter(|it| it.action != Action::NoOp);
        let changes =
            changes.map(|it| (&it.kind, &it.key, it.action, it.spec.clone().unwrap_or_default()));
        assert_eq!(Vec::from_iter(shown), Vec::from_iter(changes));
        let listed = record.changeset.secret_writes.iter().map(|it| (&it.key, &it.pointer));
        assert!(listed.eq(request.secrets.iter().map(|it| (&it.key, &it.pointer))));

        if environment.would_apply(id) {
            assert!(self.applied.insert(plan.spec.digest.to_string()), "{name} took effect twice");
            check_effect(cache, environment, &record, &document_of(cluster, &plan.spec.config));
        }
    }
}

/// What other configs want is known only from their watch.
fn check_effect(cache: &Cache, environment: &Environment, record: &Record, own: &Document) {
    for step in &record.changeset.steps {
        let before = environment.state.get(&step.kind, &step.key).map(|it| it.spec.clone());
        assert_eq!(step.before, before.unwrap_or_default(), "another value was shown as lost");
        if step.action == Action::Delete {
            let mut documents = cache.configs.iter().map(|(_, config)| document_in(config));
            assert!(
                documents.all(|it| it.get(&step.kind, &step.key).is_none()),
                "{} is wanted",
                step.id()
            );
        } else {
            let name = |spec: &Value| spec.get("name").cloned();
            assert_eq!(name(&step.after), name(&own.get(&step.kind, &step.key).unwrap().spec));
        }
    }
}

pub fn document_of(cluster: &Cluster, config: &str) -> Document {
    document_in(&cluster.configs[&key(config)])
}

pub fn document_in(config: &KeenauthConfig) -> Document {
    assemble::document(&config.spec, Vec::new(), ReadLimits::FULL).unwrap()
}

fn is_approved(cluster: &Cluster, plan: &KeenauthPlan, record: &Record) -> bool {
    let rules = &cluster.environment.spec.approval;
    let of_plan = cluster
        .approvals
        .values()
        .filter(|it| (&it.spec.plan, &it.spec.digest) == (&record.name, &plan.spec.digest));
    let (yes, no): (Vec<_>, Vec<_>) = of_plan.partition(|it| it.spec.decision == Decision::Approve);
    let valid = yes
        .iter()
        .filter(|it| cluster.now < it.creation_timestamp().unwrap().0 + rules.valid_for.0);
    let people: BTreeSet<_> = valid.map(|it| &it.spec.approver).collect();
    let rotates =
        record.changeset.secret_writes.iter().any(|it| it.reason == SecretReason::Rotation);
    let deletes = record.changeset.steps.iter().any(|it| it.action == Action::Delete);
    let is_automatic =
        rules.auto.up_to.covers(if deletes { Risk::Destructive } else { plan.spec.risk })
            && !rotates
            && plan.spec.undoes_drift.is_empty();
    no.is_empty() && (people.len() >= rules.required as usize || is_automatic)
}
