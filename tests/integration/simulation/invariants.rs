//! What must hold at every write and every apply, worked out without the operator's own rules.

use std::collections::BTreeSet;

use keenauth::{
    api::ApplyRequest,
    cluster::{assemble, stored},
    crd::{self, Decision, KeenauthPlan, Phase},
    document::{Document, Value},
    operator::config::decide::Write,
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
    pub fn check_write(&mut self, cluster: &Cluster, write: &Write) {
        match write {
            Write::Plan { plan, create, status, notices } => {
                assert!(!plan.phase().is_some_and(Phase::is_final), "a plan changed after its end");
                assert!(!format!("{status:?} {notices:?}").contains(MARKER));
                let name = (plan.name_any(), plan.owner_references()[0].uid.clone());
                assert!(create.is_none() || !self.names.contains(&name), "{name:?} is used again");
                let took_effect = self.applied.contains(&plan.spec.digest.to_string());
                if let Some(phase) = status.phase.filter(|phase| phase.is_final()) {
                    assert_eq!(phase == Phase::Applied, took_effect, "{name:?} ends as {phase}");
                }
            }
            Write::Config { config, status, .. } => {
                let has = |type_| {
                    crd::condition(&status.conditions, type_).is_some_and(|it| it.status == "True")
                };
                assert_eq!(
                    ["Ready", "Reconciling", "Stalled"].into_iter().filter(|it| has(it)).count(),
                    1
                );
                assert!(!serde_json::to_string(status).unwrap().contains(MARKER));
                let shown = status.plan.as_ref().and_then(|plan| plan.name.clone());
                self.names.extend(shown.zip(config.uid()));
            }
            Write::DeletePlan(plan) => {
                assert!(cluster.plans[&plan.name_any()].phase().is_none_or(Phase::is_final));
            }
            Write::Approval(..) => {}
        }
    }

    pub fn check_apply(
        &mut self,
        cluster: &Cluster,
        environment: &Environment,
        name: &str,
        id: &str,
        request: &ApplyRequest,
    ) {
        let (plan, sent) = (&cluster.plans[name], environment.find(id));
        let (status, config) =
            (plan.status.as_ref().unwrap(), &cluster.configs[&key(&plan.spec.config)]);
        assert_eq!((status.phase, status.id.as_str()), (Some(Phase::Applying), id));
        assert!(cluster.now < sent.expires_at, "an expired plan was sent");
        assert!(!config.is_suspended());

        let record = stored::unpack(plan, &[]).unwrap();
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
            check_effect(cluster, environment, &record, &document_of(cluster, &plan.spec.config));
        }
    }
}

fn check_effect(cluster: &Cluster, environment: &Environment, record: &Record, own: &Document) {
    for step in &record.changeset.steps {
        let before = environment.state.get(&step.kind, &step.key).map(|it| it.spec.clone());
        assert_eq!(step.before, before.unwrap_or_default(), "another value was shown as lost");
        if step.action == Action::Delete {
            let mut documents = cluster.configs.keys().map(|it| document_of(cluster, &it.name));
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
    assemble::document(
        &cluster.configs[&key(config)].spec,
        Vec::new(),
        keenauth::document::ReadLimits::FULL,
    )
    .unwrap()
}

fn is_approved(cluster: &Cluster, plan: &KeenauthPlan, record: &Record) -> bool {
    let rules = &cluster.environment.spec.approval;
    let of_plan = cluster
        .approvals
        .iter()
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
