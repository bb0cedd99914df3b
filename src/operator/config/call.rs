//! Makes a decision's call to the environment, and leaves the answer in the memory.

use std::{pin::pin, sync::Arc, time::Duration};

use futures::future::{Either, join, select};

use super::{
    act::{Actor, write_verdict},
    decide::{Apply, Call, PlanRequest, Write},
    io::{EnvironmentIo, Io},
    observe::Objects,
};
use crate::{
    api::{Error, PlanStatus},
    cluster::{ObjectKey, names::environment_of},
    operator::{
        environment::rate_limit::{Lane, RateLimit, SharedRateLimit},
        events::EventKind,
        runtime::{ApiError, Urgency},
    },
};

/// A call that takes longer than this is shown in the status while it lasts.
const PATIENCE: Duration = Duration::from_millis(250);

/// A config's place in an environment's queue to plan, if it has one.
pub(super) struct QueuePlace {
    config: ObjectKey,
    rate_limit: Option<SharedRateLimit>,
}

impl QueuePlace {
    pub fn new(config: ObjectKey) -> Self {
        Self { config, rate_limit: None }
    }

    pub fn join(&mut self, io: &impl Io, rate_limit: &SharedRateLimit) {
        if self.rate_limit.as_ref().is_some_and(|other| !Arc::ptr_eq(other, rate_limit)) {
            self.leave(io);
        }
        self.rate_limit = Some(rate_limit.clone());
        change_limit(io, rate_limit, |limit| limit.join_queue(&self.config));
    }

    pub fn leave(&mut self, io: &impl Io) {
        if let Some(rate_limit) = self.rate_limit.take() {
            change_limit(io, &rate_limit, |limit| limit.leave_queue(&self.config));
        }
    }
}

/// Changes a rate limit, and wakes the config whose turn has come by that.
fn change_limit(io: &impl Io, rate_limit: &SharedRateLimit, change: impl FnOnce(&mut RateLimit)) {
    let mut limit = rate_limit.lock();
    change(&mut limit);
    let next = limit.take_next_to_wake(io.now());
    drop(limit);
    io.cache().wake(next);
}

pub(super) struct Caller<'a, I> {
    pub actor: Actor<'a, I>,
    pub objects: &'a Objects,
    pub queue: &'a mut QueuePlace,
}

/// Where a call goes.
struct Target<'a, I: Io> {
    environment: I::Environment,
    rate_limit: &'a SharedRateLimit,
}

impl<'a, I: Io> Caller<'a, I> {
    /// `meanwhile` is written only if the call is slow.
    pub async fn call(mut self, call: Call, meanwhile: Vec<Write>) -> Result<(), ApiError> {
        let Some(target) = self.target() else {
            return match &self.actor.seen.export {
                // It could not be connected, and that is all that reading its export would say.
                Err(cause) => {
                    self.actor.memory.exported(Err(cause.clone()));
                    Ok(())
                }
                Ok(_) => Err(ApiError::Outdated { is_gone: false }),
            };
        };
        match call {
            Call::Export => {
                let (result, written) =
                    self.during(target.environment.read_export(), meanwhile).await;
                self.actor.memory.exported(result);
                written
            }
            Call::Plan(request) => self.plan(&target, request, meanwhile).await,
            Call::Lookup { id } => {
                let (result, written) =
                    self.during(target.environment.look_up(&id), meanwhile).await;
                self.learn(&target, Lane::Lookup, id, result);
                written
            }
            Call::Apply(apply) => self.apply(&target, *apply, meanwhile).await,
        }
    }

    fn target(&self) -> Option<Target<'a, I>> {
        let connected = self.objects.connected()?;
        let key = environment_of(&self.objects.config);
        let environment = self.actor.io.environment(&key, connected.edit)?;
        Some(Target { environment, rate_limit: &connected.rate_limit })
    }

    /// Returns the call's result even if a write fails.
    async fn during<T>(
        &mut self,
        call: impl Future<Output = T>,
        meanwhile: Vec<Write>,
    ) -> (T, Result<(), ApiError>) {
        let io = self.actor.io;
        match select(pin!(call), pin!(io.sleep(PATIENCE))).await {
            Either::Left((result, _)) => (result, Ok(())),
            Either::Right(((), call)) => join(call, self.actor.write_all(meanwhile)).await,
        }
    }

    async fn plan(
        &mut self,
        target: &Target<'_, I>,
        request: PlanRequest,
        meanwhile: Vec<Write>,
    ) -> Result<(), ApiError> {
        let io = self.actor.io;
        let config = self.queue.config.clone();
        let in_turn = async {
            let _turn = target.environment.turn_to_plan().await?;
            // The plan before this one may have met a limit.
            if target.rate_limit.lock().holds(&config, io.now()).plan.is_some() {
                return None;
            }
            target.rate_limit.lock().start_plan(io.now());
            let result = target.environment.plan(&request.document, request.prune).await;
            target.rate_limit.lock().end_plan(&config, &result, io.now());
            Some(result)
        };
        let (result, written) = self.during(in_turn, meanwhile).await;
        let Some(result) = result else { return written };
        // Only a limit keeps its place. A document that breaks the environment goes last.
        if result.as_ref().is_err_and(|error| error.status() == Some(429)) {
            self.queue.join(io, target.rate_limit);
        } else {
            self.queue.leave(io);
            change_limit(io, target.rate_limit, |_| {});
        }
        self.actor.memory.planned(request.asked, result, io.now());
        written
    }

    /// The last word is the API server's. Every wait comes before the live read, and after it only
    /// the one write of `Applying`.
    async fn apply(
        &mut self,
        target: &Target<'_, I>,
        apply: Apply,
        meanwhile: Vec<Write>,
    ) -> Result<(), ApiError> {
        let Apply { start, verdicts, request, not_after } = apply;
        let (io, seen) = (self.actor.io, self.actor.seen);
        let start = self.actor.prepare(start).await;
        let id = start.status.id.clone();
        let mut last_verdict = None;
        for verdict in verdicts {
            last_verdict = write_verdict(io, verdict).await?;
        }

        io.read_live(&seen.config, start.plan.head.name(), last_verdict).await?;
        let still_holds = self.objects.still_hold(seen, &io.cache().read(), io.now());
        if !still_holds || io.now() >= not_after || !io.may_work() {
            return Ok(());
        }
        let plan = self.actor.write_plan(start, Urgency::AtOnce).await?;
        let (result, written) =
            self.during(target.environment.apply(&id, &request), meanwhile).await;

        let outcome = match &result {
            Ok(PlanStatus::Applied) => Some(EventKind::Applied),
            Err(error) if Lane::Apply.is_final(error) => None,
            Ok(_) | Err(_) => Some(EventKind::Unconfirmed),
        };
        self.learn(target, Lane::Apply, id, result);
        if let Some(outcome) = outcome {
            self.actor.audit_apply(outcome, &plan).await;
        }
        if outcome == Some(EventKind::Applied) {
            // An export follows, and the more configs share it the better.
            io.release_slot();
        }
        written
    }

    /// Tells the rate limit and the memory what has become of a plan.
    fn learn(
        &mut self,
        target: &Target<'_, I>,
        lane: Lane,
        id: String,
        result: Result<PlanStatus, Error>,
    ) {
        let io = self.actor.io;
        change_limit(io, target.rate_limit, |limit| {
            limit.record(lane, &result, io.now());
            if result == Ok(PlanStatus::Applied) {
                limit.plan_applied(&self.queue.config, &id);
            }
        });
        self.actor.memory.learnt(lane, id, result, io.now());
    }
}
