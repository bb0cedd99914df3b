//! What the API server and the environment make of each request, with faults.

use keenauth::{
    api::{ApplyRequest, Error},
    cluster::{ObjectKey, Version},
    crd::{
        KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus,
    },
    operator::{cache::CachedPlan, runtime::ApiError},
};
use kube::{Resource, ResourceExt, api::ObjectMeta};

use super::{environment::refusal, operator::Simulation, watches::Kind};

/// The stored object, if it has the version that a write rests on.
fn current<K: Resource + Clone>(stored: Option<&K>, observed: Version) -> Result<K, ApiError> {
    match stored {
        Some(stored) if Version::of(stored) == observed => Ok(stored.clone()),
        _ => Err(ApiError::Outdated { is_gone: stored.is_none() }),
    }
}

impl Simulation {
    /// Whether the next thing fails. Half of the time the process dies with it.
    fn fails(&mut self) -> bool {
        let fails = self.random.f32() < self.faults;
        self.has_died |= fails && self.random.bool();
        fails
    }

    /// A write that may not arrive, and whose reply may be lost.
    fn write<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        self.cost += 1;
        let lost = || ApiError::Unavailable("it was lost".into());
        if self.fails() {
            return Err(lost());
        }
        let result = write(self);
        if self.random.bool() && self.fails() { Err(lost()) } else { result }
    }

    /// Of other configs it reads nothing, as the real one does not.
    pub fn read_live(&mut self, config: &ObjectKey) -> Result<(), ApiError> {
        if self.fails() {
            return Err(ApiError::Unavailable("it was lost".into()));
        }
        if self.trusts_the_cache {
            return Ok(());
        }
        let cache = &self.process.cache;
        match self.cluster.configs.get(config) {
            Some(stored) => cache.seen(config, Version::of(&**stored), || Some((**stored).clone())),
            None => cache.gone::<KeenauthConfig>(config, Version(u64::MAX)),
        }
        self.cluster.watches.deliver_all(Kind::Environments, cache);
        self.cluster.watches.deliver_all(Kind::Approvals, cache);
        Ok(())
    }

    pub fn create_plan(&mut self, mut plan: KeenauthPlan) -> Result<ObjectMeta, ApiError> {
        self.write(|it| {
            let name = plan.name_any();
            if it.cluster.plans.contains_key(&name) {
                return Err(ApiError::Outdated { is_gone: false });
            }
            it.auditor.check_new_plan(&plan);
            let owner_references = plan.metadata.owner_references.take();
            plan.metadata = ObjectMeta { owner_references, ..it.cluster.metadata(&name) };
            it.cluster.store_plan(plan);
            let metadata = it.cluster.plans[&name].metadata.clone();
            it.cluster.collect_garbage();
            Ok(metadata)
        })
    }

    pub fn delete_plan(&mut self, plan: &CachedPlan) -> Result<(), ApiError> {
        self.write(|it| {
            let name = plan.head.name();
            if let Some(stored) = it.cluster.plans.get(name) {
                if Version::of(&**stored) != plan.version {
                    return Err(ApiError::Outdated { is_gone: false });
                }
                assert!(
                    stored.phase().is_none() || stored.has_ended(),
                    "{name} is deleted while open"
                );
                it.cluster.delete_plan(name);
            }
            Ok(())
        })
    }

    pub fn write_plan_status(
        &mut self,
        observed: &CachedPlan,
        status: KeenauthPlanStatus,
    ) -> Result<Version, ApiError> {
        self.write(|it| {
            let stored = it.cluster.plans.get(observed.head.name());
            let mut plan = current(stored.map(|plan| &**plan), observed.version)?;
            it.auditor.check_plan_status(&plan, &status);
            plan.status = Some(status);
            Ok(it.cluster.store_plan(plan))
        })
    }

    pub fn write_config_status(
        &mut self,
        key: &ObjectKey,
        observed: Version,
        status: KeenauthConfigStatus,
    ) -> Result<Version, ApiError> {
        self.write(|it| {
            let mut config =
                current(it.cluster.configs.get(key).map(|config| &**config), observed)?;
            it.auditor.check_config_status(&config, &status);
            config.status = Some(status);
            Ok(it.cluster.store_config(config))
        })
    }

    pub fn write_approval_status(
        &mut self,
        observed: KeenauthApproval,
        status: KeenauthApprovalStatus,
    ) -> Result<Version, ApiError> {
        self.write(|it| {
            let stored = it.cluster.approvals.get(&observed.name_any());
            let approval = current(stored, Version::of(&observed))?;
            Ok(it.cluster.store_approval(KeenauthApproval { status: Some(status), ..approval }))
        })
    }

    /// A call that may not arrive, and whose reply may be lost.
    pub fn send<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.cost += 1;
        let is_down = self.outage > 0 || self.random.f32() < self.faults;
        self.outage = self.outage.saturating_sub(1);
        let result = if is_down { Err(refusal(503, "unavailable", None)) } else { call(self) };
        if self.fails() { Err(Error::Unanswered("the reply was lost".into())) } else { result }
    }

    pub fn apply(&mut self, id: &str, request: &ApplyRequest) -> Result<(), Error> {
        self.send(|it| {
            it.auditor.check_apply(
                &it.cluster,
                &it.process.cache.read(),
                &it.environment,
                id,
                request,
            );
            it.environment.apply(id, request, it.cluster.now)
        })
    }
}
