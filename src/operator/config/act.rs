//! Carries out a decision's writes, and stores each result in the cache.

use std::sync::Arc;

use super::{
    decide::{
        ConfigWrite, Memory, Observed, PlanTarget, PlanWrite, VerdictWrite, Write, write_refused,
    },
    io::Io,
};
use crate::{
    cluster::{ObjectKey, Version},
    crd::{KeenauthApproval, KeenauthPlan, KeenauthPlanStatus},
    operator::{
        cache::CachedPlan,
        events::{Event, EventKind},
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
    pub plan: Arc<CachedPlan>,
    pub status: Box<KeenauthPlanStatus>,
    events: Vec<Event>,
    audit: Option<I::AuditLines>,
}

/// Acts for one pass.
pub(super) struct Actor<'a, I> {
    pub io: &'a I,
    pub seen: &'a Observed,
    pub memory: &'a mut Memory,
    audited: &'a mut AuditedApply,
    /// The plan that this pass has created, with its UID and version.
    created: Option<Arc<CachedPlan>>,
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
                    let result = self.create_plan(*plan, parts).await;
                    self.reported(result).await?;
                }
                Write::CreateParts { plan, parts } => {
                    let result = self.io.create_parts(&plan, parts).await;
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
                    self.io.cache().deleted::<CachedPlan>(&plan.head.key);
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

    async fn create_plan(
        &mut self,
        mut plan: KeenauthPlan,
        parts: Vec<Vec<u8>>,
    ) -> Result<(), ApiError> {
        plan.metadata = self.io.create_plan(&plan).await?;
        let plan = CachedPlan::of(&plan);
        self.io.cache().created(&plan.head.key, plan.clone(), plan.version);
        self.memory.created_plan(&plan.uid);
        self.io.create_parts(&plan, parts).await?;
        self.created = Some(Arc::new(plan));
        Ok(())
    }

    pub async fn prepare(&mut self, write: PlanWrite) -> PreparedWrite<I> {
        let PlanWrite { plan, mut status, events } = write;
        let plan = match plan {
            PlanTarget::Stored(plan) => plan,
            PlanTarget::JustCreated => {
                self.created.take().expect("the write before has created it")
            }
        };
        self.io.hash_key().seal(&plan.uid, &mut status);
        let mut kinds = Vec::from_iter(events.iter().map(|event| event.kind));
        kinds.retain(|kind| kind.is_audited() && !self.audited.has(*kind, &status.id));
        let mut audit = None;
        if !kinds.is_empty() {
            audit = Some(self.io.prepare_audit(&plan.head, &status, kinds).await);
        }
        PreparedWrite { plan, status, events, audit }
    }

    /// Returns the plan as it is now.
    pub async fn write_plan(
        &mut self,
        PreparedWrite { plan, status, events, audit }: PreparedWrite<I>,
        urgency: Urgency,
    ) -> Result<CachedPlan, ApiError> {
        let io = self.io;
        // Before the write, so that a crash can repeat a record but not lose one.
        if let Some(lines) = audit {
            io.send_audit(lines);
            if urgency == Urgency::InTurn {
                io.audit_written().await;
            }
        }
        let result = io.write_plan_status(&plan, &status, urgency).await;
        if result == Err(ApiError::Outdated { is_gone: true }) {
            // We may have stored a new plan just after its watch said that it was deleted.
            io.cache().gone::<CachedPlan>(&plan.head.key, plan.version);
        }
        let version = self.reported(result).await?;
        let plan = plan.with_status(*status, version);
        io.cache().written(&plan.head.key, plan.clone(), version);
        io.record_events(&self.seen.config, Some(plan.object_ref()), &events);
        Ok(plan)
    }

    /// At once, since the config and its plans may be deleted before the next pass.
    pub async fn audit_apply(&mut self, outcome: EventKind, plan: &CachedPlan) {
        let status = &plan.status;
        if self.audited.has(outcome, &status.id) {
            return;
        }
        self.io.send_audit(self.io.prepare_audit(&plan.head, status, vec![outcome]).await);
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

/// `None` if the API server refuses. An approval counts whether or not it can be told so.
pub(super) async fn write_verdict(
    io: &impl Io,
    write: VerdictWrite,
) -> Result<Option<Version>, ApiError> {
    let VerdictWrite { approval, status } = write;
    let key = ObjectKey::of(&*approval);
    match io.write_approval_status(&approval, &status).await {
        Ok(version) => {
            io.cache().status_written(&*approval, status, version);
            Ok(Some(version))
        }
        Err(ApiError::Refused(cause)) => {
            tracing::warn!(approval = %key, "cannot write the status: {cause}");
            Ok(None)
        }
        Err(error) => {
            if error == (ApiError::Outdated { is_gone: true }) {
                // The live read may have stored it just after its watch said that it was deleted.
                io.cache().gone::<KeenauthApproval>(&key, Version::of(&*approval));
            }
            Err(error)
        }
    }
}
