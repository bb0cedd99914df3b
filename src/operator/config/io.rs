//! Everything that a reconcile needs from outside.

#![expect(async_fn_in_trait, reason = "each use knows its type, so `Send` is inferred")]

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::api::ObjectMeta;

use crate::{
    api::{ApplyRequest, Error, PlanReply, PlanStatus},
    cluster::{Loaded, ObjectKey, Version, assemble::Unusable},
    crd::{
        KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus,
    },
    document::Value,
    operator::{
        cache::{CachedPlan, Edit, PlanHead, SharedCache},
        conditions::Outcome,
        events::{Event, EventKind},
        runtime::{ApiError, Urgency},
        secrets::HashKey,
    },
    policy::approvals::Proof,
};

/// The process and the cluster, as the task of one config sees them.
pub trait Io {
    type Environment: EnvironmentIo;
    /// Audit records that are ready to be written.
    type AuditLines;

    fn now(&self) -> Timestamp;
    async fn sleep(&self, duration: Duration);
    /// Runs `work`, whose input has about this many bytes, where it holds up no other task.
    async fn compute<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T;

    /// Whether this replica leads, has every watch, and is not stopping.
    fn may_work(&self) -> bool;
    /// Drops a pending wake-up, since what caused it is about to be observed.
    fn clear_wakeup(&self);
    /// Lets another config of the environment start its work.
    fn release_slot(&self);

    fn cache(&self) -> &SharedCache;
    fn hash_key(&self) -> &HashKey;
    /// The connection of exactly this edit of a KeenauthEnvironment, if there is one.
    fn environment(&self, key: &ObjectKey, edit: Edit) -> Option<Self::Environment>;

    /// From a check that started after `time`, or from any without one.
    async fn prove_admission(&self, time: Option<Instant>) -> Result<Proof, ApiError>;
    async fn read_document(&self, config: &KeenauthConfig) -> Result<Loaded, Unusable>;
    /// Brings the cache up to date with the API server on the config, its KeenauthEnvironment and
    /// the decisions on `plan`. `last_verdict` is the version of an approval written just now.
    async fn read_live(
        &self,
        config: &KeenauthConfig,
        plan: &str,
        last_verdict: Option<Version>,
    ) -> Result<(), ApiError>;

    async fn create_plan(&self, plan: &KeenauthPlan) -> Result<ObjectMeta, ApiError>;
    /// Creates the ConfigMaps of a large plan. Those that exist already are left.
    async fn create_parts(&self, plan: &CachedPlan, parts: Vec<Vec<u8>>) -> Result<(), ApiError>;
    async fn delete_plan(&self, plan: &CachedPlan) -> Result<(), ApiError>;
    /// Like the next two, it replaces the status of exactly the version given, and returns the new one.
    async fn write_plan_status(
        &self,
        plan: &CachedPlan,
        status: &KeenauthPlanStatus,
        urgency: Urgency,
    ) -> Result<Version, ApiError>;
    async fn write_config_status(
        &self,
        config: &KeenauthConfig,
        status: &KeenauthConfigStatus,
    ) -> Result<Version, ApiError>;
    async fn write_approval_status(
        &self,
        approval: &KeenauthApproval,
        status: &KeenauthApprovalStatus,
    ) -> Result<Version, ApiError>;

    fn record_events(
        &self,
        config: &KeenauthConfig,
        plan: Option<ObjectReference>,
        events: &[Event],
    );
    async fn prepare_audit(
        &self,
        plan: &Arc<PlanHead>,
        status: &KeenauthPlanStatus,
        events: Vec<EventKind>,
    ) -> Self::AuditLines;
    fn send_audit(&self, lines: Self::AuditLines);
    /// Waits until what has been sent is out of the process.
    async fn audit_written(&self);
}

/// The calls to one environment.
pub trait EnvironmentIo {
    type Turn;

    /// Ends when an export that started after this call is in the cache. Callers share one.
    async fn read_export(&self) -> Result<(), Outcome>;
    /// The sole right to request a plan, or `None` if another config keeps it too long.
    async fn turn_to_plan(&self) -> Option<Self::Turn>;
    async fn plan(&self, document: &Value, prune: bool) -> Result<PlanReply, Error>;
    async fn look_up(&self, id: &str) -> Result<PlanStatus, Error>;
    async fn apply(&self, id: &str, request: &ApplyRequest) -> Result<PlanStatus, Error>;
}
