//! The driver's I/O, as effects that wait until the simulation chooses to run them.

use std::{
    cell::{Cell, RefCell},
    future::{pending, poll_fn},
    rc::Rc,
    sync::Arc,
    task::Poll,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use keenauth::{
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
        config::io::{EnvironmentIo, Io},
        environment::rate_limit::SLOW_PLAN,
        events::{Event, EventKind},
        runtime::{ApiError, Urgency},
        secrets::HashKey,
    },
    policy::approvals::Proof,
};
use kube::api::ObjectMeta;

use super::{
    invariants::{MARKER, document_in},
    operator::{Process, Simulation},
};

pub struct Effect {
    pub name: &'static str,
    /// Whether it follows the one before it with nothing in between. That is the one write, and the
    /// call, which the security model says that a decision can be too late for.
    is_immediate: bool,
    pub run: Box<dyn FnOnce(&mut Simulation)>,
}

#[derive(Clone)]
pub struct SimulatedIo {
    process: Rc<Process>,
    effects: Rc<RefCell<Vec<Effect>>>,
    pub is_woken: Rc<Cell<bool>>,
}

impl SimulatedIo {
    pub fn new(process: Rc<Process>) -> Self {
        Self { process, effects: Rc::default(), is_woken: Rc::default() }
    }

    pub fn take_any_effect(&self, random: &mut fastrand::Rng) -> Option<Effect> {
        let mut effects = self.effects.borrow_mut();
        let place = random.choice(0..effects.len())?;
        Some(effects.remove(place))
    }

    pub fn take_immediate_effect(&self) -> Option<Effect> {
        let mut effects = self.effects.borrow_mut();
        let place = effects.iter().position(|effect| effect.is_immediate)?;
        Some(effects.remove(place))
    }

    async fn effect<T: 'static>(
        &self,
        name: &'static str,
        is_immediate: bool,
        run: impl FnOnce(&mut Simulation) -> T + 'static,
    ) -> T {
        let result = Rc::new(Cell::new(None));
        let slot = result.clone();
        let run = Box::new(move |simulation: &mut Simulation| slot.set(Some(run(simulation))));
        self.effects.borrow_mut().push(Effect { name, is_immediate, run });
        poll_fn(|_| result.take().map_or(Poll::Pending, Poll::Ready)).await
    }

    /// Anything can happen before it runs.
    async fn later<T: 'static>(
        &self,
        name: &'static str,
        run: impl FnOnce(&mut Simulation) -> T + 'static,
    ) -> T {
        self.effect(name, false, run).await
    }

    async fn wait(&self, name: &'static str) {
        self.later(name, |_| {}).await;
    }
}

impl Io for SimulatedIo {
    type Environment = Self;
    type AuditLines = ();

    fn now(&self) -> Timestamp {
        self.process.now.get()
    }

    /// Half of all calls are slow.
    async fn sleep(&self, _: Duration) {
        if fastrand::bool() {
            pending().await
        }
    }

    async fn compute<T>(&self, _: usize, work: impl FnOnce() -> T) -> T {
        let result = work();
        self.wait("has decided").await;
        result
    }

    fn may_work(&self) -> bool {
        true
    }

    fn clear_wakeup(&self) {
        self.is_woken.set(false);
    }

    fn release_slot(&self) {}

    fn cache(&self) -> &SharedCache {
        &self.process.cache
    }

    fn hash_key(&self) -> &HashKey {
        &self.process.hash_key
    }

    fn environment(&self, key: &ObjectKey, edit: Edit) -> Option<Self> {
        (self.cache().read().environment_edit(key) == Some(edit)).then(|| self.clone())
    }

    async fn prove_admission(&self, _: Option<Instant>) -> Result<Proof, ApiError> {
        Ok(Proof::Since(Timestamp::MIN))
    }

    async fn read_document(&self, config: &KeenauthConfig) -> Result<Loaded, Unusable> {
        self.wait("reads its document").await;
        Ok(Loaded { document: Arc::new(document_in(config)), revision: None, parts: Vec::new() })
    }

    async fn read_live(
        &self,
        config: &KeenauthConfig,
        _: &str,
        _: Option<Version>,
    ) -> Result<(), ApiError> {
        let config = ObjectKey::of(config);
        self.later("reads live", move |it| it.read_live(&config)).await
    }

    async fn create_plan(&self, plan: &KeenauthPlan) -> Result<ObjectMeta, ApiError> {
        let plan = plan.clone();
        self.later("creates a plan", |it| it.create_plan(plan)).await
    }

    async fn create_parts(&self, _: &CachedPlan, parts: Vec<Vec<u8>>) -> Result<(), ApiError> {
        assert!(parts.is_empty(), "every plan here is small");
        Ok(())
    }

    async fn delete_plan(&self, plan: &CachedPlan) -> Result<(), ApiError> {
        let plan = plan.clone();
        self.later("deletes a plan", move |it| it.delete_plan(&plan)).await
    }

    async fn write_plan_status(
        &self,
        plan: &CachedPlan,
        status: &KeenauthPlanStatus,
        urgency: Urgency,
    ) -> Result<Version, ApiError> {
        let (plan, status) = (plan.clone(), status.clone());
        let write = move |it: &mut Simulation| it.write_plan_status(&plan, status);
        self.effect("writes a plan", urgency == Urgency::AtOnce, write).await
    }

    async fn write_config_status(
        &self,
        config: &KeenauthConfig,
        status: &KeenauthConfigStatus,
    ) -> Result<Version, ApiError> {
        let (key, observed, status) = (ObjectKey::of(config), Version::of(config), status.clone());
        self.later("writes its status", move |it| it.write_config_status(&key, observed, status))
            .await
    }

    async fn write_approval_status(
        &self,
        approval: &KeenauthApproval,
        status: &KeenauthApprovalStatus,
    ) -> Result<Version, ApiError> {
        let (approval, status) = (approval.clone(), status.clone());
        self.later("writes a verdict", |it| it.write_approval_status(approval, status)).await
    }

    fn record_events(&self, _: &KeenauthConfig, _: Option<ObjectReference>, events: &[Event]) {
        assert!(events.iter().all(|event| !event.note.contains(MARKER)));
    }

    async fn prepare_audit(&self, _: &Arc<PlanHead>, _: &KeenauthPlanStatus, _: Vec<EventKind>) {
        self.wait("prepares an audit record").await;
    }

    fn send_audit(&self, (): ()) {}

    async fn audit_written(&self) {}
}

pub struct PlanTurn(Rc<Process>);

impl Drop for PlanTurn {
    fn drop(&mut self) {
        self.0.is_planning.set(false);
    }
}

impl EnvironmentIo for SimulatedIo {
    type Turn = PlanTurn;

    async fn read_export(&self) -> Result<(), Outcome> {
        self.later("exports", Simulation::read_export).await;
        Ok(())
    }

    async fn turn_to_plan(&self) -> Option<PlanTurn> {
        let deadline = self.now() + SLOW_PLAN;
        while self.process.is_planning.replace(true) {
            if self.now() >= deadline {
                return None;
            }
            self.wait("waits to plan").await;
        }
        Some(PlanTurn(self.process.clone()))
    }

    async fn plan(&self, document: &Value, prune: bool) -> Result<PlanReply, Error> {
        let document = document.clone();
        self.later("plans", move |it| {
            it.send(|it| it.environment.plan(document, prune, it.cluster.now))
        })
        .await
    }

    async fn look_up(&self, id: &str) -> Result<PlanStatus, Error> {
        let id = id.to_owned();
        self.later("looks up", move |it| {
            it.send(|it| Ok(it.environment.status(&id, it.cluster.now)))
        })
        .await
    }

    async fn apply(&self, id: &str, request: &ApplyRequest) -> Result<PlanStatus, Error> {
        let (id, request) =
            (id.to_owned(), ApplyRequest { secrets: request.secrets.clone(), ..*request });
        let result = self.effect("applies", true, move |it| it.apply(&id, &request)).await;
        self.wait("hears of its apply").await;
        result.map(|()| PlanStatus::Applied)
    }
}
