//! Carries out a decision's writes, and stores each result in the cache.

use std::sync::Arc;

use kube::{Resource, ResourceExt};

use super::{
    decide::{ConfigWrite, Memory, Observed, PlanWrite, VerdictWrite, Write, write_refused},
    io::Io,
};
use crate::{
    cluster::{ObjectKey, Version},
    crd::KeenauthPlan,
    operator::{
        cache::cut_short,
        events::EventKind,
        runtime::{ApiError, Urgency},
    },
};

/// The last outcome of an apply that went into the audit log straight from its call, with the
/// plan's id.
#[derive(Default)]
pub(super) struct AuditedApply(Option<(EventKind, String)>);

impl AuditedApply {
    fn has(&self, outcome: EventKind, id: &str) -> bool {
        self.0.as_ref().is_some_and(|(kind, audited)| *kind == outcome && audited == id)
    }
}

/// A plan's status with all the slow work done, so that only its write is left.
pub(super) struct PreparedWrite<I: Io> {
    write: PlanWrite,
    audit: Option<I::AuditLines>,
}

/// Acts for one pass.
pub(super) struct Actor<'a, I> {
    pub io: &'a I,
    pub seen: &'a Observed,
    pub memory: &'a mut Memory,
    audited: &'a mut AuditedApply,
    /// The plan that this pass has created, with its UID and version.
    created: Option<Arc<KeenauthPlan>>,
}

impl<'a, I: Io> Actor<'a, I> {
    pub fn new(
        io: &'a I,
        seen: &'a Observed,
        memory: &'a mut Memory,
        audited: &'a mut AuditedApply,
    ) -> Self {
        Self { io, seen, memory, audited, created: None }
    }

    /// Stops at the first that fails.
    pub async fn write_all(&mut self, writes: Vec<Write>) -> Result<(), ApiError> {
        for write in writes {
            match write {
                Write::CreatePlan { plan, parts } => {
                    let result = self.create_plan(plan, parts).await;
                    self.reported(result).await?;
                }
                Write::Plan(write) => {
                    let prepared = self.prepare(write).await;
                    self.write_plan(prepared, Urgency::InTurn).await?;
                }
                Write::Config(write) => {
                    let result = write_config(self.io, write).await;
                    self.reported(result).await?;
                }
                Write::Verdict(write) => _ = write_verdict(self.io, write).await?,
                Write::DeletePlan(plan) => {
                    self.io.delete_plan(&plan).await?;
                    self.io.cache().deleted::<KeenauthPlan>(&ObjectKey::of(&*plan));
                }
            }
        }
        Ok(())
    }

    /// Shows a refusal on the config, since no retry will get past it.
    async fn reported<T>(&self, result: Result<T, ApiError>) -> Result<T, ApiError> {
        if let Err(ApiError::Refused(cause)) = &result {
            // This pass may have written the config already.
            let key = ObjectKey::of(&*self.seen.config);
            let config = self.io.cache().read().configs.get(&key).cloned();
            if let Some(write) =
                config.and_then(|config| write_refused(&config, cause, self.io.now()))
            {
                write_config(self.io, write).await.ok();
            }
        }
        result
    }

    /// A plan with a UID was created by an earlier pass, which broke off.
    async fn create_plan(
        &mut self,
        plan: Arc<KeenauthPlan>,
        parts: Vec<Vec<u8>>,
    ) -> Result<(), ApiError> {
        let mut plan = Arc::unwrap_or_clone(plan);
        if plan.uid().is_none() {
            plan.metadata = self.io.create_plan(&plan).await?;
            plan = cut_short(plan);
            let version = Version::of(&plan);
            self.io.cache().created(&ObjectKey::of(&plan), plan.clone(), version);
            self.memory.created_plan = plan.uid();
        }
        self.io.create_parts(&plan, parts).await?;
        self.created = Some(Arc::new(plan));
        Ok(())
    }

    pub async fn prepare(&mut self, mut write: PlanWrite) -> PreparedWrite<I> {
        if write.plan.uid().is_none() {
            write.plan =
                self.created.clone().expect("a plan is created before its status is written");
        }
        self.io.hash_key().seal(&write.plan.uid().unwrap_or_default(), &mut write.status);
        let mut kinds = Vec::from_iter(write.events.iter().map(|event| event.kind));
        kinds.retain(|kind| kind.is_audited() && !self.audited.has(*kind, &write.status.id));
        let mut audit = None;
        if !kinds.is_empty() {
            audit = Some(self.io.prepare_audit(&write.plan, &write.status, kinds).await);
        }
        PreparedWrite { write, audit }
    }

    /// Returns the plan as it is now.
    pub async fn write_plan(
        &mut self,
        PreparedWrite { write, audit }: PreparedWrite<I>,
        urgency: Urgency,
    ) -> Result<KeenauthPlan, ApiError> {
        let io = self.io;
        // Before the write, so that a crash can repeat a record but not lose one.
        if let Some(lines) = audit {
            io.send_audit(lines);
            if urgency == Urgency::InTurn {
                io.audit_written().await;
            }
        }
        let PlanWrite { plan, status, events } = write;
        let key = ObjectKey::of(&*plan);
        let result = io.write_plan_status(&plan, &status, urgency).await;
        if result == Err(ApiError::Outdated { is_gone: true }) {
            // We may have stored a new plan just after its watch said that it was deleted.
            io.cache().gone::<KeenauthPlan>(&key, Version::of(&*plan));
        }
        let version = self.reported(result).await?;
        let mut plan = Arc::unwrap_or_clone(plan);
        plan.metadata.resource_version = Some(version.to_string());
        plan.status = Some(*status);
        io.cache().written(&key, cut_short(plan.clone()), version);
        io.record_events(&self.seen.config, Some(plan.object_ref(&())), &events);
        Ok(plan)
    }

    /// At once, since the config and its plans may be deleted before the next pass.
    pub async fn audit_apply(&mut self, outcome: EventKind, plan: &KeenauthPlan) {
        let status = plan.status.as_ref().expect("it was written as Applying");
        if self.audited.has(outcome, &status.id) {
            return;
        }
        self.io.send_audit(self.io.prepare_audit(plan, status, vec![outcome]).await);
        self.io.audit_written().await;
        *self.audited = AuditedApply(Some((outcome, status.id.clone())));
    }
}

async fn write_config(io: &impl Io, write: ConfigWrite) -> Result<(), ApiError> {
    let ConfigWrite { config, status, events } = write;
    let version = io.write_config_status(&config, &status).await?;
    io.cache().status_written(&*config, *status, version);
    io.record_events(&config, None, &events);
    Ok(())
}

pub(super) async fn write_verdict(io: &impl Io, write: VerdictWrite) -> Result<Version, ApiError> {
    let VerdictWrite { approval, status } = write;
    let version = io.write_approval_status(&approval, &status).await?;
    io.cache().status_written(&*approval, status, version);
    Ok(version)
}
