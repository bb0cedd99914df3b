//! A KeenauthConfig's status. It is also all that the operator remembers about a config, so a
//! restart costs no plan.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Baseline, ChangePreview, Claim, Fingerprint, InputsHash, IntentHash, PlanSummary, PlanWarning,
    SecretPlace, SourceHash,
};
use crate::plan::{Digest, Risk};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeenauthConfigStatus {
    /// The generation that this status describes.
    #[serde(default)]
    pub observed_generation: i64,
    /// Ready, with Reconciling or Stalled while it is False; and SecretRequired, SecretsUnverified, Drifted, KindUnmanaged and PruneWithheld while they hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The plan that waits. Without a name it is the operator's own estimate, shown until the environment has planned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanMirror>,
    /// The last plan that was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_applied: Option<LastApplied>,
    /// The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
    /// Whether someone has asked to re-plan and the environment has not answered yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replanning: bool,
    /// The last value of the annotation config.keenauth.com/rotate that was acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_rotate: Option<String>,
    /// The number in the name of the newest plan.
    #[serde(default)]
    pub plan_count: u64,
    /// What this config manages, which other configs of the environment leave alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Claims>,
    /// The secrets that the environment has for this config, by kind, key and pointer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub secrets: BTreeMap<SecretPlace, KnownSecret>,
    /// A hash of the document and of its exported resources when the environment last found no change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<InputsHash>,
    /// Changes that were rejected. They are not offered again until someone asks to re-plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejections: Vec<Rejected>,
    /// A failure that is not tried again until an input changes or someone asks to re-plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanMirror {
    /// The KeenauthPlan's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The environment's id for the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What an approval must name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// How many resources each action has.
    pub summary: PlanSummary,
    /// The highest risk in the plan.
    pub risk: Risk,
    /// When the environment's plan expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// The first few warnings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<PlanWarning>,
    /// The first few changes, the most dangerous first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangePreview>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastApplied {
    /// The KeenauthPlan's name.
    pub plan: String,
    /// The environment's id for the plan.
    pub id: String,
    /// The plan's digest.
    pub digest: Digest,
    /// When it was applied.
    pub applied_at: Timestamp,
    /// The Git revision, where it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Stands until the environment is seen to match what was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Unchecked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unchecked {
    /// A hash of the document that was applied.
    pub source: SourceHash,
    /// A hash of the changes that were applied.
    pub intent: IntentHash,
    /// Whether the operator's own estimate had the same changes.
    #[serde(default)]
    pub foreseen: bool,
    /// Whether the plan was itself about a difference found just after an apply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeat: bool,
    /// A hash of the document and of its exported resources just after the apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<InputsHash>,
}

/// A claim is kind/key, or kind.field for a singleton.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct Claims {
    /// The id of the environment in which they hold.
    pub environment_id: String,
    /// What the config has been in sync with, as kind/key or kind.field, each with a hash of its value then.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub held: BTreeMap<Claim, Baseline>,
    /// What the document names and the config does not hold yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<Claim>,
    /// What it lists or has held, and its namespace may not manage. Prune spares it, and any other config may claim it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lapsed: Vec<Claim>,
    /// With prune, what the document has let go of, with a hash, and what was there before pruning began. To prune anything else undoes drift.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<Claim, Baseline>,
    /// What the document has let go of since the config was last in sync, and that stays in the environment.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(with = "Vec<Claim>")]
    pub left: BTreeSet<Claim>,
    /// The kinds that it prunes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prunes: Vec<String>,
    /// Whether the document cannot be read, and so may list more than this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// When it first claimed here, which orders configs created within one second.
    pub since: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KnownSecret {
    /// A keyed hash of the value in the Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
    /// Whether the operator sent that value. If not, the environment had one already, which may differ.
    #[serde(default)]
    pub verified: bool,
    /// Whether someone has asked to send it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rotation_requested: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rejected {
    /// The KeenauthPlan's name.
    pub plan: String,
    /// Who rejected it.
    pub by: String,
    /// Why.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub comment: String,
    /// A hash of what last led to these changes.
    pub inputs: InputsHash,
    /// A hash of the changes.
    pub intent: IntentHash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// The reason that Ready shows.
    pub reason: String,
    /// The message that Ready shows.
    pub message: String,
    /// A hash of what led to it.
    pub inputs: InputsHash,
}
