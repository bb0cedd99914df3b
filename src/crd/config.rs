//! KeenauthConfig: a team's object, kept in Git.

use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Embedded, KeenauthConfigStatus, Reason, names};

/// The document, and the environment that it is for.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "config.keenauth.com",
    version = "v1alpha1",
    kind = "KeenauthConfig",
    namespaced,
    category = "keenauth",
    shortname = "kacfg",
    status = "KeenauthConfigStatus",
    derive = "PartialEq",
    doc = "A Keenauth configuration document. The operator turns a difference from the environment into a KeenauthPlan. Deleting a config leaves the environment as it is.",
    printcolumn(name = "Environment", type_ = "string", json_path = ".spec.environmentRef.name"),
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
    printcolumn(name = "Plan", type_ = "string", json_path = ".status.plan.name"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Message",
        type_ = "string",
        priority = "1",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message"
    )
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.document) != has(self.documentFrom)",
    "message": "give either document or documentFrom",
}]))]
pub struct KeenauthConfigSpec {
    /// The KeenauthEnvironment to manage.
    pub environment_ref: EnvironmentRef,
    /// The document, in the format of an export: resources, and optionally kinds. It holds placeholders, never secret values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<Embedded>,
    /// The parts of the document, joined in order. With prune, parts from more than one object each need their sha256, so that a half-updated set never turns into deletes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 100))]
    pub document_from: Vec<DocumentPart>,
    /// Fields that replace the document's, for what differs between environments. One that matches no resource is an error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<SpecOverride>,
    /// The Secrets in this namespace whose keys the placeholders name. Each needs the label config.keenauth.com/use=client-secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub secrets_from: Vec<SecretSource>,
    /// Plans to delete resources of the document's kinds that no config holds or lists.
    #[serde(default)]
    pub prune: bool,
    /// Stops planning and applying. The config keeps its resources.
    #[serde(default)]
    pub suspend: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EnvironmentRef {
    /// The KeenauthEnvironment's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Its namespace, if that is not this one. It must list this one in allowedNamespaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.configMapRef) != has(self.sourceRef)",
    "message": "give either configMapRef or sourceRef",
}]))]
pub struct DocumentPart {
    /// A ConfigMap in this namespace, with YAML or JSON in data, or the same gzipped in binaryData.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<ConfigMapRef>,
    /// A file in a Flux source in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_ref: Option<SourceRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigMapRef {
    /// The ConfigMap's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The entry to read. It can be left out if there is only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The SHA-256 of the entry's bytes as stored, in hexadecimal. The config waits until they match.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^[0-9a-fA-F]{64}$"))]
    pub sha256: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceRef {
    /// GitRepository, OCIRepository or Bucket.
    pub kind: SourceKind,
    /// The source's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The file's path from the root of the source.
    #[schemars(length(min = 1, max = 1024))]
    pub path: String,
    /// The SHA-256 of the file, in hexadecimal. The config waits until it matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^[0-9a-fA-F]{64}$"))]
    pub sha256: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum SourceKind {
    GitRepository,
    OCIRepository,
    Bucket,
}

impl SourceKind {
    pub const ALL: [Self; 3] = [Self::GitRepository, Self::OCIRepository, Self::Bucket];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpecOverride {
    /// The resource's kind.
    pub kind: String,
    /// The resource's key.
    pub key: String,
    /// The fields to replace, each whole.
    pub spec: Embedded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretSource {
    /// A Secret in this namespace.
    pub secret_ref: SecretRef,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
}

impl KeenauthConfig {
    /// The namespace and name of its KeenauthEnvironment.
    pub fn environment(&self) -> (&str, &str) {
        let reference = &self.spec.environment_ref;
        let namespace = reference.namespace.as_ref().or(self.metadata.namespace.as_ref());
        (namespace.map_or("", String::as_str), &reference.name)
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.annotations().get(name).map(String::as_str)
    }

    /// The reason that `Ready` gives.
    pub fn reason(&self) -> Option<Reason> {
        Reason::parse(&super::condition(&self.status.as_ref()?.conditions, names::READY)?.reason)
    }

    /// A request to re-plan that has not been acted on.
    pub fn replan_request(&self) -> Option<&str> {
        let handled = self.status.as_ref().and_then(|it| it.last_handled_reconcile_at.as_deref());
        self.annotation(names::REPLAN_ANNOTATION).filter(|request| Some(*request) != handled)
    }

    pub fn is_suspended(&self) -> bool {
        let annotated = self.annotation(names::SUSPEND_ANNOTATION);
        self.spec.suspend || annotated.is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}
