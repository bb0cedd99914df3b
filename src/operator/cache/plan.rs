//! A KeenauthPlan as the cache keeps it. It has no list of changes, since that would be cut short,
//! and no rule may be judged on a part of a plan.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::{
    ByteString,
    api::core::v1::{ConfigMap, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};
use kube::{Resource, ResourceExt};

use crate::{
    cluster::{ObjectKey, Version, preview, stored::PART_KEY},
    crd::{
        Claim, KeenauthPlan, KeenauthPlanStatus, Phase, PlanMirror, PlanSummary, StoredPlan, names,
        plan_number,
    },
    plan::{Digest, Risk},
};

/// What a plan's spec says of the plan as a whole.
#[derive(Clone, Debug)]
pub struct PlanHead {
    pub key: ObjectKey,
    pub config: String,
    pub environment: String,
    pub digest: Digest,
    pub summary: PlanSummary,
    pub risk: Risk,
    /// Unlike `risk`, it leaves out the secrets. `None` for a plan that only sends those.
    pub riskiest_change: Option<Risk>,
    pub revision: Option<String>,
    pub undoes_drift: Vec<Claim>,
    /// Empty once the plan has ended.
    pub stored: StoredPlan,
    /// For the config's status alone. Empty once the plan has ended.
    mirror: Option<Box<PlanMirror>>,
}

impl PlanHead {
    pub fn of(plan: &KeenauthPlan) -> Self {
        let spec = &plan.spec;
        let has_changes = spec.summary.create + spec.summary.update + spec.summary.delete > 0;
        Self {
            key: ObjectKey::of(plan),
            config: spec.config.clone(),
            environment: spec.environment.clone(),
            digest: spec.digest.clone(),
            summary: spec.summary,
            risk: spec.risk,
            // However much the list leaves out, it starts with the most dangerous.
            riskiest_change: has_changes
                .then(|| spec.changes.first().map_or(spec.risk, |it| it.risk)),
            revision: spec.revision.clone(),
            undoes_drift: spec.undoes_drift.clone(),
            stored: spec.stored.clone(),
            mirror: Some(Box::new(preview::mirror(spec))),
        }
    }

    pub fn name(&self) -> &str {
        &self.key.name
    }

    pub fn number(&self) -> u64 {
        plan_number(self.name())
    }

    /// What a config's status shows of the plan.
    pub fn mirror(&self, status: &KeenauthPlanStatus) -> PlanMirror {
        PlanMirror {
            name: Some(self.name().into()),
            id: Some(status.id.clone()),
            digest: Some(self.digest.clone()),
            expires_at: status.expires_at,
            ..self.mirror.as_deref().cloned().unwrap_or_default()
        }
    }
}

#[derive(Clone, Debug)]
pub struct CachedPlan {
    pub head: Arc<PlanHead>,
    pub uid: String,
    pub version: Version,
    pub generation: i64,
    pub created_at: Option<Timestamp>,
    /// The UIDs of its owners.
    pub owners: Vec<String>,
    pub status: KeenauthPlanStatus,
}

impl CachedPlan {
    pub fn of(plan: &KeenauthPlan) -> Self {
        let unwritten = Self {
            head: Arc::new(PlanHead::of(plan)),
            uid: plan.uid().unwrap_or_default(),
            version: Version::of(plan),
            generation: plan.metadata.generation.unwrap_or(1),
            created_at: plan.metadata.creation_timestamp.as_ref().map(|time| time.0),
            owners: plan.owner_references().iter().map(|owner| owner.uid.clone()).collect(),
            status: KeenauthPlanStatus::default(),
        };
        unwritten.with_status(plan.status.clone().unwrap_or_default(), unwritten.version)
    }

    /// The same plan in a later version. One that has ended keeps only what its history needs.
    pub fn with_status(&self, status: KeenauthPlanStatus, version: Version) -> Self {
        let mut head = self.head.clone();
        if status.phase.is_some_and(Phase::is_final) {
            head = Arc::new(PlanHead {
                stored: StoredPlan::default(),
                mirror: None,
                ..(*head).clone()
            });
        }
        Self {
            head,
            uid: self.uid.clone(),
            version,
            generation: self.generation,
            created_at: self.created_at,
            owners: self.owners.clone(),
            status,
        }
    }

    /// `None` until the operator has finished publishing it.
    pub fn phase(&self) -> Option<Phase> {
        self.status.phase
    }

    pub fn has_ended(&self) -> bool {
        self.phase().is_some_and(Phase::is_final)
    }

    /// The ConfigMap for one part of a large plan, which goes with the plan.
    pub fn part(&self, name: &str, bytes: Vec<u8>) -> ConfigMap {
        let owner = OwnerReference {
            api_version: KeenauthPlan::api_version(&()).into(),
            kind: KeenauthPlan::kind(&()).into(),
            name: self.head.name().into(),
            uid: self.uid.clone(),
            ..OwnerReference::default()
        };
        let metadata = ObjectMeta {
            name: Some(name.into()),
            namespace: Some(self.head.key.namespace.to_string()),
            labels: Some([(names::CONFIG_LABEL.into(), self.head.config.clone())].into()),
            owner_references: Some(vec![owner]),
            ..ObjectMeta::default()
        };
        let binary_data = Some([(PART_KEY.into(), ByteString(bytes))].into());
        ConfigMap { metadata, binary_data, immutable: Some(true), data: None }
    }

    pub fn object_ref(&self) -> ObjectReference {
        ObjectReference {
            api_version: Some(KeenauthPlan::api_version(&()).into()),
            kind: Some(KeenauthPlan::kind(&()).into()),
            namespace: Some(self.head.key.namespace.to_string()),
            name: Some(self.head.name().into()),
            uid: Some(self.uid.clone()),
            ..ObjectReference::default()
        }
    }
}
