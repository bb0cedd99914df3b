//! The bodies that the service and the client exchange. Replies may hold fields that we do not
//! know, and those are ignored.

use jiff::Timestamp;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    document::{Kind, Problem, Text, Value},
    plan::Plan,
};

/// The header of an export that holds the environment's id.
pub const ENVIRONMENT_HEADER: &str = "keenauth-environment";
/// The header of an export that says `none` if the environment has no limit on plans.
pub const PLAN_QUOTA_HEADER: &str = "keenauth-plan-quota";

/// An export, with what its headers say.
#[derive(Clone, Debug)]
pub struct Export {
    pub document: Value,
    /// The length of its JSON.
    pub bytes: usize,
    pub etag: Option<String>,
    pub environment_id: Option<String>,
    /// Whether the documented quota of plans holds, as it does unless the reply says otherwise.
    pub has_plan_quota: bool,
}

#[derive(Debug, Serialize)]
pub struct PlanRequest<'a> {
    pub document: &'a Value,
    pub prune: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanReply {
    pub id: String,
    pub status: PlanStatus,
    pub expires_at: Timestamp,
    #[serde(flatten)]
    pub plan: Plan,
}

/// What a reply says about a plan besides the plan itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct PlanHead {
    pub id: String,
    pub status: PlanStatus,
    pub expires_at: Timestamp,
}

impl PlanReply {
    /// Two passes are quicker and far smaller than `flatten`, which first copies the whole reply.
    pub fn from_json(bytes: &[u8]) -> serde_json::Result<Self> {
        let PlanHead { id, status, expires_at } = serde_json::from_slice(bytes)?;
        Ok(Self { id, status, expires_at, plan: serde_json::from_slice(bytes)? })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Planned,
    Expired,
    Applied,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ApplyRequest {
    pub secrets: Vec<SecretValue>,
    /// Whether the plan has a hidden value, which a refusal could quote.
    #[serde(skip)]
    pub has_hidden_values: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SecretValue {
    pub kind: Kind,
    #[schemars(with = "String")]
    pub key: Text,
    pub pointer: String,
    #[serde(serialize_with = "expose")]
    #[schemars(with = "String")]
    pub value: SecretString,
}

fn expose<S: Serializer>(secret: &SecretString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(secret.expose_secret())
}

/// An `application/problem+json` reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ErrorBody {
    pub code: String,
    pub message: String,
    /// Pointers are into the request, so most start with `/document`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Problem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required_permissions: Vec<String>,
}
