//! The task of one config: it waits for its turn, and runs the driver on the real world.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::api::ObjectMeta;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tracing::Instrument;

use super::{
    driver::{Again, Driver},
    io::Io,
    live,
};
use crate::{
    cluster::{
        Loaded, ObjectKey, Version,
        assemble::Unusable,
        load::{self, Effort},
        names::environment_of,
    },
    crd::{
        KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus,
    },
    document::Document,
    memory_budget::{self, Purpose, Reservation},
    operator::{
        cache::{CachedPlan, Edit, PlanHead, SharedCache},
        context::Context,
        environment::connection::Connection,
        events::{AuditLines, Event, EventKind},
        runtime::{ApiError, Urgency, Wakeup},
        secrets::HashKey,
    },
    policy::approvals::Proof,
};

/// Configs of one environment that plan at once, and as many that apply. A slow environment fills
/// only its own.
const SLOTS: usize = 8;

pub async fn run(context: Arc<Context>, wakeup: Wakeup) {
    let mut driver = Driver::new(wakeup.key.clone());
    loop {
        let working = context.readiness.start_work().await;
        let worker = Worker::in_turn(&context, &wakeup).await;
        let edit = context.cache.read().config_edit(&wakeup.key);
        let started = Instant::now();
        let span = tracing::info_span!("reconcile", config = %wakeup.key);
        // Boxed, so that a config that is idle or waits its turn costs few bytes.
        let reconciled = Box::pin(driver.reconcile(&worker).instrument(span)).await;
        drop(worker);
        drop(working);
        if let Some(reason) = reconciled.reason {
            context.metrics.count_reconcile(reason.as_str(), started.elapsed());
        }
        match reconciled.again {
            Again::WhenWoken(until) => wakeup.wait(until).await,
            Again::NotBefore(time) => {
                while Timestamp::now() < time
                    && context.cache.read().config_edit(&wakeup.key) == edit
                {
                    wakeup.wait(Some(time)).await;
                }
            }
            Again::Never if wakeup.try_retire() => return,
            Again::Never => {}
        }
    }
}

/// The real world, for one reconcile.
struct Worker<'a> {
    context: &'a Context,
    wakeup: &'a Wakeup,
    slot: Mutex<Option<OwnedSemaphorePermit>>,
    /// For a large document.
    reservation: Mutex<Option<Reservation>>,
}

impl<'a> Worker<'a> {
    async fn in_turn(context: &'a Context, wakeup: &'a Wakeup) -> Self {
        let worker =
            Self { context, wakeup, slot: Mutex::default(), reservation: Mutex::default() };
        let environment_edit = {
            let cache = context.cache.read();
            let config = cache.configs.get(&wakeup.key);
            config.and_then(|config| cache.environment_edit(&environment_of(config)))
        };
        if let Some(edit) = environment_edit {
            let slots =
                context.slots.get_or_create((edit, worker.purpose()), || Semaphore::new(SLOTS));
            let slot = slots.acquire_owned().await.expect("it is never closed");
            *worker.slot.lock() = Some(slot);
        }
        worker
    }

    /// A config whose plan has a decision does not wait behind those that plan.
    fn purpose(&self) -> Purpose {
        let cache = self.context.cache.read();
        let status = cache.configs.get(&self.wakeup.key).and_then(|config| config.status.as_ref());
        let plan = status.and_then(|status| status.plan.as_ref()?.name.as_ref());
        let mut approvals = cache.approvals_of(&self.wakeup.key);
        if approvals.any(|approval| Some(&approval.spec.plan) == plan) {
            Purpose::Applying
        } else {
            Purpose::Planning
        }
    }

    async fn read_large_document(&self, config: &KeenauthConfig) -> Result<Loaded, Unusable> {
        let client = &self.context.client;
        // The memory budget limits large documents, and small ones must not wait behind them.
        self.release_slot();
        let loaded = load::document(client, config, Effort::Full).await?;
        let bytes = memory_to_plan(&loaded.document);
        if let Some(reservation) = Reservation::try_for_document(self.purpose(), bytes) {
            *self.reservation.lock() = Some(reservation);
            return Ok(loaded);
        }
        // Drop the document while waiting, to save memory.
        drop(loaded);
        let reservation = tokio::select! {
            biased;
            () = self.wakeup.until(|| self.purpose() == Purpose::Applying) => {
                Reservation::for_document(Purpose::Applying, bytes).await
            }
            reservation = Reservation::for_document(Purpose::Planning, bytes) => reservation,
        };
        *self.reservation.lock() = Some(reservation);
        load::document(client, config, Effort::Full).await
    }
}

/// About what a document takes together with our estimate, the environment's plan and the record.
fn memory_to_plan(document: &Document) -> usize {
    6 * document.bytes() + 120 * document.values()
}

impl Io for Worker<'_> {
    type Environment = Arc<Connection>;
    type AuditLines = AuditLines;

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }

    async fn compute<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        memory_budget::compute(bytes, work).await
    }

    fn may_work(&self) -> bool {
        self.context.readiness.may_work()
    }

    fn clear_wakeup(&self) {
        self.wakeup.take();
    }

    fn release_slot(&self) {
        *self.slot.lock() = None;
    }

    fn cache(&self) -> &SharedCache {
        &self.context.cache
    }

    fn hash_key(&self) -> &HashKey {
        self.context.admission.hash_key()
    }

    fn environment(&self, key: &ObjectKey, edit: Edit) -> Option<Arc<Connection>> {
        let connections = self.context.connections.read();
        connections.get(key).filter(|connection| connection.settings.edit == edit).cloned()
    }

    async fn prove_admission(&self, time: Option<Instant>) -> Result<Proof, ApiError> {
        self.context.admission.proof_after(time).await
    }

    async fn read_document(&self, config: &KeenauthConfig) -> Result<Loaded, Unusable> {
        *self.reservation.lock() = None;
        match load::document(&self.context.client, config, Effort::Small).await {
            Err(Unusable::TooLarge(_)) => self.read_large_document(config).await,
            small => small,
        }
    }

    async fn read_live(
        &self,
        config: &KeenauthConfig,
        plan: &str,
        last_verdict: Option<Version>,
    ) -> Result<(), ApiError> {
        Ok(live::read(self.context, config, plan, last_verdict).await?)
    }

    async fn create_plan(&self, plan: &KeenauthPlan) -> Result<ObjectMeta, ApiError> {
        self.context.writer.create(plan).await
    }

    async fn create_parts(&self, plan: &CachedPlan, parts: Vec<Vec<u8>>) -> Result<(), ApiError> {
        for (name, bytes) in plan.head.stored.parts.iter().zip(parts) {
            match self.context.writer.create(&plan.part(name, bytes)).await {
                Ok(_) | Err(ApiError::Outdated { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn delete_plan(&self, plan: &CachedPlan) -> Result<(), ApiError> {
        self.context.writer.delete::<KeenauthPlan>(&plan.head.key, plan.version).await
    }

    async fn write_plan_status(
        &self,
        plan: &CachedPlan,
        status: &KeenauthPlanStatus,
        urgency: Urgency,
    ) -> Result<Version, ApiError> {
        self.context
            .writer
            .replace_status::<KeenauthPlan>(&plan.head.key, plan.version, status, urgency)
            .await
    }

    async fn write_config_status(
        &self,
        config: &KeenauthConfig,
        status: &KeenauthConfigStatus,
    ) -> Result<Version, ApiError> {
        let (key, observed) = (ObjectKey::of(config), Version::of(config));
        let writer = &self.context.writer;
        writer.replace_status::<KeenauthConfig>(&key, observed, status, Urgency::InTurn).await
    }

    async fn write_approval_status(
        &self,
        approval: &KeenauthApproval,
        status: &KeenauthApprovalStatus,
    ) -> Result<Version, ApiError> {
        let (key, observed) = (ObjectKey::of(approval), Version::of(approval));
        let writer = &self.context.writer;
        writer.replace_status::<KeenauthApproval>(&key, observed, status, Urgency::InTurn).await
    }

    fn record_events(
        &self,
        config: &KeenauthConfig,
        plan: Option<ObjectReference>,
        events: &[Event],
    ) {
        self.context.recorder.record(config, plan, events);
    }

    async fn prepare_audit(
        &self,
        plan: &Arc<PlanHead>,
        status: &KeenauthPlanStatus,
        events: Vec<EventKind>,
    ) -> AuditLines {
        self.context.audit.prepare(plan, status, events).await
    }

    fn send_audit(&self, lines: AuditLines) {
        self.context.audit.send(lines);
    }

    async fn audit_written(&self) {
        self.context.audit.written().await;
    }
}
