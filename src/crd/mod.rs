//! The four custom resources. `crds/` is generated from these types, and their doc comments are
//! what `kubectl explain` shows.

#![expect(clippy::duplicated_attributes, reason = "each printed column repeats `type_`")]

mod approval;
mod claim;
mod condition;
mod config;
mod config_status;
mod definitions;
mod environment;
mod fields;
mod hashes;
pub mod names;
mod plan;
mod reason;

pub use approval::{
    COUNTED, Decision, KeenauthApproval, KeenauthApprovalSpec, KeenauthApprovalStatus,
};
pub use claim::{Baseline, Claim, Claimed};
pub use condition::condition;
pub use config::{
    ConfigMapRef, DocumentPart, EnvironmentRef, KeenauthConfig, KeenauthConfigSpec, SecretRef,
    SecretSource, SourceKind, SourceRef, SpecOverride,
};
pub use config_status::{
    Claims, Failure, KeenauthConfigStatus, KnownSecret, LastApplied, PlanMirror, Rejected,
    Unchecked,
};
pub use definitions::definitions;
pub use environment::{
    AllowedNamespace, ApplyWindow, ApprovalRules, AutoApproval, CaRef, CredentialsRef,
    IgnoredField, KeenauthEnvironment, KeenauthEnvironmentSpec, KeenauthEnvironmentStatus, Mode,
    RiskLimit,
};
pub use fields::{Embedded, Interval};
pub use hashes::{Fingerprint, InputsHash, IntentHash, Seal, SecretPlace, SourceHash};
pub use plan::{
    Basis, ChangePreview, CountedApproval, FieldPreview, KeenauthPlan, KeenauthPlanSpec,
    KeenauthPlanStatus, Phase, PinnedSecret, PlanSummary, PlanWarning, SecretWritePreview,
    StoredPlan, plan_number,
};
pub use reason::{Class, Reason};
