//! The labels, annotations and condition types that are part of the public interface.

/// The label that lets the operator read a Secret. Its value says what for.
pub const USE_LABEL: &str = "config.keenauth.com/use";
pub const USE_CREDENTIALS: &str = "credentials";
pub const USE_CLIENT_SECRETS: &str = "client-secrets";
/// On a plan and its parts: the name of their config.
pub const CONFIG_LABEL: &str = "config.keenauth.com/config";

/// On a config: `true` suspends it. A GitOps sync leaves an annotation that it did not set.
pub const SUSPEND_ANNOTATION: &str = "config.keenauth.com/suspend";
/// On a config: a new value asks for a new plan, and lifts rejections.
pub const REPLAN_ANNOTATION: &str = "reconcile.fluxcd.io/requestedAt";
/// On a config: a new value asks for a plan that sends its secrets again. The value is any word,
/// optionally followed by the `kind/key` of each resource meant, separated by spaces.
pub const ROTATE_ANNOTATION: &str = "config.keenauth.com/rotate";
/// On a config: the Git revision for audit records, where no Flux source gives one.
pub const REVISION_ANNOTATION: &str = "config.keenauth.com/revision";

/// The ValidatingAdmissionPolicy, and its binding, that prove an approver.
pub const APPROVAL_POLICY: &str = "keenauth-approvals";

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const SECRET_REQUIRED: &str = "SecretRequired";
pub const SECRETS_UNVERIFIED: &str = "SecretsUnverified";
pub const DRIFTED: &str = "Drifted";
pub const KIND_UNMANAGED: &str = "KindUnmanaged";
pub const PRUNE_WITHHELD: &str = "PruneWithheld";
