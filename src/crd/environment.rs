//! KeenauthEnvironment: the platform team's object.

use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interval;
use crate::plan::Risk;

/// Where the environment is, the key to it, and the rules for changing it.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "config.keenauth.com",
    version = "v1alpha1",
    kind = "KeenauthEnvironment",
    namespaced,
    category = "keenauth",
    shortname = "kaenv",
    status = "KeenauthEnvironmentStatus",
    derive = "PartialEq",
    doc = "A Keenauth environment and the rules for changing it. It belongs to the platform team, so a config's author cannot loosen the rules.",
    printcolumn(name = "URL", type_ = "string", json_path = ".spec.url"),
    printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Ready\")].status"
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Ready\")].reason"
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.url.startsWith('https://') || (self.insecure && self.url.startsWith('http://')) || self.url.matches('^http://(localhost|127([.][0-9]+){3}|\\\\[::1\\\\])(:[0-9]+)?(/|$)')",
    "message": "must be https; http needs a loopback address or insecure: true",
    "fieldPath": ".url",
}]))]
pub struct KeenauthEnvironmentSpec {
    /// The base URL of the environment's API.
    #[schemars(length(max = 2048))]
    pub url: String,
    /// Allows plain HTTP to a host other than loopback, which shows the key to the network.
    #[serde(default)]
    pub insecure: bool,
    /// A ConfigMap in this namespace with the PEM certificates to trust instead of the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_ref: Option<CaRef>,
    /// The Secret in this namespace that holds the key. It needs the label config.keenauth.com/use=credentials.
    pub credentials_ref: CredentialsRef,
    /// Apply, or PlanOnly, which never applies and works with a read-only key.
    #[serde(default)]
    pub mode: Mode,
    /// How often to look for changes made outside Git.
    #[serde(default = "five_minutes")]
    pub drift_interval: Interval,
    /// The namespaces whose configs may use this environment, besides its own. An entry for its own namespace restricts that too.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    pub allowed_namespaces: Vec<AllowedNamespace>,
    /// Who must approve a plan.
    #[serde(default)]
    pub approval: ApprovalRules,
    /// When an apply may start. Empty means always.
    #[serde(default)]
    #[schemars(length(max = 50))]
    pub apply_windows: Vec<ApplyWindow>,
    /// How many applied plans each config keeps. Those of the last 7 days are kept regardless.
    #[serde(default = "twenty")]
    #[schemars(range(max = 1000))]
    pub history_limit: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CaRef {
    /// The ConfigMap's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The entry that holds the certificates.
    #[serde(default = "ca_key")]
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CredentialsRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The entry that holds the key.
    #[serde(default = "credentials_key")]
    pub key: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[default]
    Apply,
    PlanOnly,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AllowedNamespace {
    /// The namespace's name.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// The kinds that it may manage. Leave it out for all kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kinds: Option<Vec<String>>,
    /// What its keys must start with. Leave it out for any key. A singleton that is listed in kinds needs no prefix.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(inner(regex(pattern = r"^[a-z0-9][a-z0-9_-]*$")))]
    pub key_prefixes: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ApprovalRules {
    /// How many distinct approvers a plan needs.
    #[schemars(range(min = 1, max = 10))]
    pub required: u32,
    /// The service accounts whose approvals count, each as one approver, as system:serviceaccount:NAMESPACE:NAME. List your GitOps controller's to accept approvals committed to Git.
    #[schemars(inner(regex(pattern = "^system:serviceaccount:[^:]+:[^:]+$")))]
    pub service_accounts: Vec<String>,
    /// How long after its creation an approval can start an apply.
    pub valid_for: Interval,
    /// What is applied without a person. By default nothing is.
    pub auto: AutoApproval,
}

impl Default for ApprovalRules {
    fn default() -> Self {
        Self {
            required: 1,
            service_accounts: Vec::new(),
            valid_for: Interval(SignedDuration::from_hours(24)),
            auto: AutoApproval::default(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AutoApproval {
    /// The highest risk that needs no person: None, Low, Sensitive or Destructive.
    pub up_to: RiskLimit,
    /// Whether upTo also covers a plan that undoes a change made outside Git, which may be an emergency fix.
    pub drift: bool,
    /// Whether a changed secret is sent without a person.
    pub rotations: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RiskLimit {
    #[default]
    None,
    Low,
    Sensitive,
    Destructive,
}

impl RiskLimit {
    pub fn covers(self, risk: Risk) -> bool {
        match self {
            Self::None => false,
            Self::Low => risk <= Risk::Low,
            Self::Sensitive => risk <= Risk::Sensitive,
            Self::Destructive => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyWindow {
    /// When the window opens, as a cron expression of five fields, such as "0 9 * * MON-THU".
    #[schemars(length(min = 9, max = 256))]
    pub schedule: String,
    /// How long it stays open.
    pub duration: Interval,
    /// The schedule's time zone, such as Europe/Berlin.
    #[serde(default = "utc")]
    #[schemars(length(min = 1, max = 64))]
    pub time_zone: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeenauthEnvironmentStatus {
    /// The generation that this status describes.
    #[serde(default)]
    pub observed_generation: i64,
    /// Ready, with Reconciling or Stalled while it is False.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The id of the real environment. Digests, claims and the request budget go by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_id: Option<String>,
    /// A keyed hash of the URL and the key with which that id was learnt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint_hash: Option<String>,
    /// Fields of the export that change by themselves and that plans leave alone. The operator does not look at them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored_fields: Vec<IgnoredField>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IgnoredField {
    /// The kind of resource that has it.
    pub kind: String,
    /// Where it is in such a resource. A * stands for each item of a list.
    pub pointer: String,
    /// Whether plans leave it alone even where a document gives it a value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub even_if_named: bool,
}

fn five_minutes() -> Interval {
    Interval(SignedDuration::from_mins(5))
}

fn twenty() -> u32 {
    20
}

fn ca_key() -> String {
    "ca.crt".into()
}

fn credentials_key() -> String {
    "KEENAUTH_SECRET_KEY".into()
}

fn utc() -> String {
    "UTC".into()
}
