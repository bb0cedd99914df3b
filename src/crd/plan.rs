//! KeenauthPlan: the operator's object, and the review screen.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Claim, Decision, Fingerprint, InputsHash, IntentHash, Seal, SecretPlace, SourceHash,
    fields::any_json,
};
use crate::{
    document::Value,
    plan::{Digest, Risk, SecretReason, Summary},
};

/// The CEL rule that keeps a plan's spec as it was written.
///
/// Before Kubernetes 1.34 an object with a null is not equal to itself, and `before` and `after`
/// are often null. Such a spec is compared field by field, so a new field belongs here too. That
/// leaves out only the `fields` of a change that has a null, on which no decision rests.
///
/// An optional field is put in a list, as the API server finds a bare one too costly to compare.
const UNCHANGED: &str = "self == oldSelf || (oldSelf != oldSelf \
    && self.config == oldSelf.config \
    && self.environment == oldSelf.environment \
    && self.digest == oldSelf.digest \
    && self.summary == oldSelf.summary \
    && self.risk == oldSelf.risk \
    && [self.?revision] == [oldSelf.?revision] \
    && [self.?undoesDrift] == [oldSelf.?undoesDrift] \
    && [self.?secretWrites] == [oldSelf.?secretWrites] \
    && [self.?warnings] == [oldSelf.?warnings] \
    && [self.?truncated] == [oldSelf.?truncated] \
    && self.stored == oldSelf.stored \
    && self.changes.map(c, [c.kind, c.key, c.action, c.risk, c.reason]) \
        == oldSelf.changes.map(c, [c.kind, c.key, c.action, c.risk, c.reason]) \
    && self.changes.filter(c, c == c) == oldSelf.changes.filter(c, c == c))";

/// What would change. It never changes once it is written.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "config.keenauth.com",
    version = "v1alpha1",
    kind = "KeenauthPlan",
    namespaced,
    category = "keenauth",
    shortname = "kaplan",
    status = "KeenauthPlanStatus",
    derive = "PartialEq",
    doc = "What applying a KeenauthConfig would change. Only the operator writes it. Read it with kubectl keenauth show, and decide with kubectl keenauth approve or reject.",
    printcolumn(name = "Config", type_ = "string", json_path = ".spec.config"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Create", type_ = "integer", json_path = ".spec.summary.create"),
    printcolumn(name = "Update", type_ = "integer", json_path = ".spec.summary.update"),
    printcolumn(name = "Delete", type_ = "integer", json_path = ".spec.summary.delete"),
    printcolumn(name = "Risk", type_ = "string", json_path = ".spec.risk"),
    printcolumn(name = "Secrets", type_ = "string", json_path = ".status.secretsNeeded"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".status.expiresAt"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Environment",
        type_ = "string",
        priority = "1",
        json_path = ".spec.environment"
    ),
    printcolumn(name = "Digest", type_ = "string", priority = "1", json_path = ".spec.digest")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-map-type" = "atomic", "x-kubernetes-validations" = [{
    "rule": UNCHANGED,
    "message": "a plan never changes; edit its KeenauthConfig instead",
}]))]
pub struct KeenauthPlanSpec {
    /// The KeenauthConfig in this namespace that it is for.
    pub config: String,
    /// The KeenauthEnvironment, as namespace/name.
    pub environment: String,
    /// The hash of the stored plan. An approval must name it.
    pub digest: Digest,
    /// How many resources each action has, exact even if changes is cut.
    pub summary: PlanSummary,
    /// The highest risk in the plan: Low, Sensitive or Destructive.
    pub risk: Risk,
    /// The Git revision that it was made from, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The first resources in which it undoes a change made outside Git, which may be an emergency fix.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undoes_drift: Vec<Claim>,
    /// Each change but no_op, the most dangerous first.
    #[serde(default)]
    pub changes: Vec<ChangePreview>,
    /// The secrets that the apply sends. No other is sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret_writes: Vec<SecretWritePreview>,
    /// The environment's warnings, and the operator's hints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<PlanWarning>,
    /// Whether these lists leave something out. kubectl keenauth show prints all of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// The plan that the digest covers, gzipped.
    #[serde(default)]
    pub stored: StoredPlan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanSummary {
    /// Resources to create.
    pub create: u32,
    /// Resources to update.
    pub update: u32,
    /// Resources to delete.
    pub delete: u32,
    /// Resources of the document that stay as they are.
    pub no_op: u32,
}

impl From<Summary> for PlanSummary {
    fn from(Summary { create, update, delete, no_op }: Summary) -> Self {
        Self { create, update, delete, no_op }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangePreview {
    /// The resource's kind.
    pub kind: String,
    /// The resource's key.
    pub key: String,
    /// create, update or delete.
    pub action: String,
    /// Low, Sensitive or Destructive.
    pub risk: Risk,
    /// The risk in words.
    pub reason: String,
    /// Each field that changes. A create and a delete have one entry, for /spec.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldPreview>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FieldPreview {
    /// The field, as a JSON Pointer.
    pub pointer: String,
    /// add, remove or replace.
    pub op: String,
    /// The value now.
    #[serde(default)]
    #[schemars(schema_with = "any_json", !default)]
    pub before: Value,
    /// The value after the apply.
    #[serde(default)]
    #[schemars(schema_with = "any_json", !default)]
    pub after: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretWritePreview {
    /// The resource's kind.
    pub kind: String,
    /// The resource's key.
    pub key: String,
    /// The field, as a JSON Pointer.
    pub pointer: String,
    /// The key in the config's Secrets that holds the value.
    pub name: String,
    /// Required if the environment has no value yet, or Rotation.
    pub reason: SecretReason,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanWarning {
    /// secret_required, likely_rename, or another code of the environment's.
    pub code: String,
    /// The resource's kind.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// The resource's key.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub key: String,
    /// The field, as a JSON Pointer.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pointer: String,
    /// The warning in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StoredPlan {
    /// The bytes in base64, if they fit here.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub gzip: String,
    /// Otherwise the ConfigMaps that hold them, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    Pending,
    Expired,
    Applying,
    Applied,
    Rejected,
    Superseded,
    Failed,
}

impl Phase {
    pub const ALL: [Self; 7] = [
        Self::Pending,
        Self::Expired,
        Self::Applying,
        Self::Applied,
        Self::Rejected,
        Self::Superseded,
        Self::Failed,
    ];

    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Expired | Self::Applying)
    }
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeenauthPlanStatus {
    /// The generation that this status describes.
    #[serde(default)]
    pub observed_generation: i64,
    /// Pending, Expired or Applying, and at the end Applied, Rejected, Superseded or Failed. An expired plan can still be approved: it is applied if planning again gives the same content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The environment's id for the plan. It changes when the plan is renewed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// When that id expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// When it was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_at: Option<Timestamp>,
    /// Ready, which says what the plan waits for or how it ended, and SecretRequired.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The decisions that count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<CountedApproval>,
    /// How many secrets it sends, and how many of them are missing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub secrets_needed: String,
    /// What ties the plan to the inputs that it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CountedApproval {
    /// The user name that the API server gave, or policy:auto for the environment's auto rule.
    pub approver: String,
    /// Approve or Reject.
    pub decision: Decision,
    /// When the decision was made.
    pub at: Timestamp,
    /// The approver's comment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub comment: String,
    /// The KeenauthApproval's name. The auto rule has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct Basis {
    /// A hash of the document, prune and the environment.
    pub source: SourceHash,
    /// A hash of those and of the exported resources that the plan depends on.
    pub inputs: InputsHash,
    /// A hash of the changes alone, by which a rejection is remembered.
    pub intent: IntentHash,
    /// Whether the operator's own estimate had the same changes.
    #[serde(default)]
    pub foreseen: bool,
    /// Whether it is about a difference that was found just after an apply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeat: bool,
    /// Every secret that the apply sends, by kind, key and pointer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<SecretPlace, PinnedSecret>,
    /// When the apply was last sent. Its outcome may be learnt much later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<Timestamp>,
    /// A keyed hash that shows that the operator gave this id to this object.
    pub seal: Seal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PinnedSecret {
    /// Required if the environment has no value yet, or Rotation.
    pub reason: SecretReason,
    /// A keyed hash of the value when it was first seen. Another value supersedes the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
}

impl KeenauthPlan {
    /// `None` until the operator has finished publishing it.
    pub fn phase(&self) -> Option<Phase> {
        self.status.as_ref()?.phase
    }

    pub fn has_ended(&self) -> bool {
        self.phase().is_some_and(Phase::is_final)
    }

    pub fn number(&self) -> u64 {
        plan_number(self.metadata.name.as_deref().unwrap_or_default())
    }
}

/// The `n` of a plan's name, `<config>-<n>`.
pub fn plan_number(name: &str) -> u64 {
    name.rsplit_once('-').and_then(|(_, number)| number.parse().ok()).unwrap_or(0)
}
