//! KeenauthApproval: a person's decision on one plan.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::Digest;

/// The decision. It never changes once it is written.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "config.keenauth.com",
    version = "v1alpha1",
    kind = "KeenauthApproval",
    namespaced,
    category = "keenauth",
    shortname = "kaapproval",
    status = "KeenauthApprovalStatus",
    selectable = ".spec.plan",
    derive = "PartialEq",
    doc = "A decision on one KeenauthPlan in this namespace. The API server accepts it only from the approver named, who needs the verb approve on the KeenauthEnvironment.",
    printcolumn(name = "Plan", type_ = "string", json_path = ".spec.plan"),
    printcolumn(name = "Decision", type_ = "string", json_path = ".spec.decision"),
    printcolumn(name = "Approver", type_ = "string", json_path = ".spec.approver"),
    printcolumn(
        name = "Counts",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Counted\")].status"
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Counted\")].reason"
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Message",
        type_ = "string",
        priority = "1",
        json_path = ".status.conditions[?(@.type==\"Counted\")].message"
    )
)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self == oldSelf",
    "message": "an approval never changes; create another",
}]))]
pub struct KeenauthApprovalSpec {
    /// The KeenauthPlan's name.
    #[schemars(length(min = 1, max = 253))]
    pub plan: String,
    /// The plan's spec.digest, which binds the decision to the plan's content.
    #[schemars(regex(pattern = "^sha256:[0-9a-f]{64}$"), length(max = 71))]
    pub digest: Digest,
    /// The plan's spec.environment: the KeenauthEnvironment as namespace/name.
    #[schemars(regex(pattern = "^[a-z0-9-]+/[a-z0-9.-]+$"), length(max = 317))]
    pub environment: String,
    /// Approve, or Reject, which is final for the plan.
    pub decision: Decision,
    /// Your user name, as kubectl auth whoami prints it.
    #[schemars(length(min = 1, max = 512))]
    pub approver: String,
    /// Why. It is kept with the plan and in the audit record.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 1024))]
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Decision {
    Approve,
    Reject,
}

impl Decision {
    /// "approve" or "reject".
    pub fn verb(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
        }
    }

    /// "approved" or "rejected".
    pub fn past(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Reject => "rejected",
        }
    }
}

/// The type of an approval's one condition.
pub const COUNTED: &str = "Counted";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeenauthApprovalStatus {
    /// The generation that this status describes.
    #[serde(default)]
    pub observed_generation: i64,
    /// Counted, which says whether the decision counts and, if not, why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}
