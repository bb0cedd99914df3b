//! The task of one config: observe, decide and act until there is nothing left to call.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use backon::ExponentialBackoff;
use futures::future::OptionFuture;
use jiff::Timestamp;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::api::Error;
use crate::operator::{
    Key, Lane,
    config::act::{Writer, explain, is_outdated},
    config::decide::{Call, Decision, Memory, Observed, decide, is_final, orphans},
    config::observe::{Reading, Sight, observe},
    context::World,
    environment::connection::{Connection, Shared},
    environment::rate_limit::backoff,
    events::audit,
    runtime::scheduler::Bell,
    runtime::store::Target,
};

/// A call that takes longer than this is shown in the status while it lasts.
const PATIENCE: Duration = Duration::from_millis(250);
/// Settling, renewing, applying and checking take about ten. More means a loop, which is slowed.
const PASSES: usize = 20;

struct Worker {
    world: &'static World,
    key: Key,
    memory: Memory,
    /// The edits of the config and of its environment that `memory` is about.
    edits: (Option<u64>, Option<u64>),
    /// The budget in whose line it stands.
    line: Option<Arc<Shared>>,
    /// The id of the last apply that it has put in the audit log.
    audited: Option<String>,
    /// The same for an apply that got no answer.
    unconfirmed: Option<String>,
    /// Among the configs of its environment.
    turn: Option<OwnedSemaphorePermit>,
    retries: Option<ExponentialBackoff>,
}

enum Next {
    At(Option<Timestamp>),
    Retry,
    End,
}

pub async fn run(world: &'static World, bell: Bell) {
    let (key, memory) = (bell.key.clone(), Memory::default());
    let mut worker = Worker {
        world,
        key,
        memory,
        edits: (None, None),
        line: None,
        audited: None,
        unconfirmed: None,
        turn: None,
        retries: None,
    };
    loop {
        let inside = world.gate.enter().await;
        let turn = OptionFuture::from(worker.workers().map(Semaphore::acquire_owned)).await;
        worker.turn = turn.and_then(Result::ok);
        // Boxed, so that a config that is idle or waits its turn costs few bytes.
        let result = Box::pin(worker.reconcile(&bell)).await;
        drop((inside, worker.turn.take()));
        worker.memory.rest(matches!(result, Ok(Next::At(_) | Next::End)));
        if let Some(error) = result.as_ref().err().filter(|error| !is_outdated(error)) {
            tracing::warn!(config = %worker.key, "a pass failed and is tried again: {}", explain(error));
        }
        match result.unwrap_or(Next::Retry) {
            Next::At(wake) => {
                worker.retries = None;
                bell.wait(wake).await;
            }
            Next::Retry => {
                worker.leave_line();
                let wait = worker.retries.get_or_insert_with(backoff).next();
                bell.wait(wait.map(|wait| Timestamp::now() + wait)).await;
            }
            Next::End if bell.retire() => return,
            Next::End => {}
        }
    }
}

impl Worker {
    async fn reconcile(&mut self, bell: &Bell) -> kube::Result<Next> {
        let world = self.world;
        let (started, mut reading) = (Instant::now(), None);
        for _ in 0..PASSES {
            // This pass sees all that has rung the bell so far.
            bell.has_rung();
            let (seen, link) = match observe(world, &self.key, &mut reading).await? {
                Sight::Seen(seen, link) => (seen, link),
                Sight::NotYet => {
                    self.leave_line();
                    return Ok(Next::At(None));
                }
                Sight::Gone => return self.without_config().await,
            };
            let edits = (
                reading.as_ref().and_then(|it| it.edit).or(self.edits.0),
                link.as_ref().map(|it| it.edit),
            );
            if std::mem::replace(&mut self.edits, edits) != edits {
                self.memory.start_afresh();
            }
            let mut decision = decide(&seen, &self.memory, Timestamp::now());
            if !world.gate.is_open() {
                return self.wind_up(&seen, decision).await;
            }
            let connection = link.as_ref().and_then(|link| link.connection.as_ref().ok());
            match (decision.call.take(), connection) {
                (Some(call), Some(connection)) => {
                    self.act(&seen, decision, call, connection).await?
                }
                (Some(_), None) => self.memory.exported(seen.export.clone().map(drop)),
                (None, _) => {
                    self.writer(&seen).write_all(Some(&seen.config), decision.writes).await?;
                    self.queue(decision.waits_to_plan, connection);
                    self.mark_read(reading.filter(|_| decision.has_read));
                    self.wake_if_the_export_moved(&seen, connection);
                    world.metrics.reconciled(decision.reason, started.elapsed());
                    return Ok(Next::At(decision.wake));
                }
            }
        }
        Ok(Next::Retry)
    }

    /// The line to wait in. A config whose plan has an approval does not wait behind those that plan.
    fn workers(&self) -> Option<Arc<Semaphore>> {
        let cache = self.world.cache.read();
        let config = cache.configs.get(&self.key)?;
        let link = self.world.links.read().get(&Key::of_environment(config))?.clone();
        let plan = config.status.as_ref().and_then(|status| status.plan.as_ref()?.name.as_ref());
        let mut approvals = cache.approvals.referring(Target::Config, &self.key);
        let is_decided = approvals.any(|(_, approval)| Some(&approval.spec.plan) == plan);
        Some(if is_decided { &link.appliers } else { &link.planners }.clone())
    }

    fn writer<'a>(&'a self, seen: &'a Observed) -> Writer<'a> {
        Writer { world: self.world, key: &seen.key, audited: self.audited.as_deref() }
    }

    async fn act(
        &mut self,
        seen: &Observed,
        decision: Decision,
        call: Call,
        connection: &Connection,
    ) -> kube::Result<()> {
        if !decision.provisional {
            self.writer(seen).write_all(Some(&seen.config), decision.writes).await?;
            self.call(seen, call, connection).await;
            return Ok(());
        }
        let audited = self.audited.clone();
        let writer = Writer { world: self.world, key: &seen.key, audited: audited.as_deref() };
        let mut calling = pin!(self.call(seen, call, connection));
        match timeout(PATIENCE, &mut calling).await {
            Ok(()) => Ok(()),
            Err(_) => {
                tokio::join!(writer.write_all(Some(&seen.config), decision.writes), calling).0
            }
        }
    }

    /// Leaves the answer in the memory.
    async fn call(&mut self, seen: &Observed, call: Call, connection: &Connection) {
        let (client, supply) = (&connection.client, || seen.supply.clone());
        match call {
            Call::Export => self.memory.exported(connection.refresh().await),
            Call::Plan { document, prune, asked } => {
                let shared = connection.shared();
                let _alone = shared.planning.lock().await;
                // The plan before this one may have used up the budget.
                if shared.budget.lock().hold_on_plan(&self.key, Timestamp::now()).is_some() {
                    return;
                }
                let plan = async { Ok((201, client.plan(&document, prune).await?)) };
                let result = connection.call(Lane::Plan, supply, plan).await;
                // Only a limit keeps its place. A document that breaks the environment goes last.
                match result.as_ref().err().and_then(Error::refusal) {
                    Some(refusal) if refusal.status == 429 => self.queue(true, Some(connection)),
                    _ => self.leave_line(),
                }
                self.memory.planned(asked, result, Timestamp::now());
            }
            Call::Get { id } => {
                let get = async { Ok((200, client.get_plan(&id).await?.status)) };
                let result = connection.call(Lane::Lookup, supply, get).await;
                self.memory.got(id, result, Timestamp::now());
            }
            Call::Apply { plan, id, request } => {
                let plan = self.world.cache.read().plans.get(&self.key.sibling(&plan)).cloned();
                let apply = async { client.apply(&id, &request).await.map(|_| (200, ())) };
                let result = connection.call(Lane::Apply, supply, apply).await;
                // At once, since the config and its plans may be deleted before the next pass.
                let (event, audited) = match &result {
                    Ok(()) => (Some(audit::APPLIED), &mut self.audited),
                    Err(error) => (
                        (!is_final(Lane::Apply, error)).then_some(audit::UNCONFIRMED),
                        &mut self.unconfirmed,
                    ),
                };
                if let Some((event, plan)) = event.zip(plan)
                    && let Some(status) = &plan.status
                    && audited.replace(id.clone()).as_ref() != Some(&id)
                {
                    audit::record(&self.world.client, event, &plan, status).await;
                }
                // An export follows, which the more configs share the better.
                self.turn.take_if(|_| result.is_ok());
                self.memory.applied(id, result, Timestamp::now());
            }
        }
    }

    /// The gate has closed. An answer that has come is still recorded, and nothing is started.
    async fn wind_up(&mut self, seen: &Observed, decision: Decision) -> kube::Result<Next> {
        if self.memory.holds_reply() && !matches!(decision.call, Some(Call::Apply { .. })) {
            self.writer(seen).write_all(Some(&seen.config), decision.writes).await?;
        }
        Ok(Next::Retry)
    }

    async fn without_config(&mut self) -> kube::Result<Next> {
        self.leave_line();
        let world = self.world;
        let approvals: Vec<_> = world
            .cache
            .read()
            .approvals
            .referring(Target::Config, &self.key)
            .map(|(_, it)| it.clone())
            .collect();
        let writer = Writer { world, key: world.policy.key(), audited: None };
        writer.write_all(None, orphans(&approvals, Timestamp::now())).await?;
        Ok(Next::End)
    }

    /// Takes or keeps a place in the line to plan, or gives it up.
    fn queue(&mut self, waits: bool, connection: Option<&Connection>) {
        let shared = connection.filter(|_| waits).map(Connection::shared);
        if self.line.as_ref().map(Arc::as_ptr) == shared.as_ref().map(Arc::as_ptr) {
            return;
        }
        self.leave_line();
        // Whoever was first may have left since we looked, and then nobody else wakes us.
        if shared.as_ref().is_some_and(|shared| shared.budget.lock().join(&self.key)) {
            self.world.wake([self.key.clone()]);
        }
        self.line = shared;
    }

    fn leave_line(&mut self) {
        let next = self.line.take().and_then(|shared| shared.budget.lock().leave(&self.key));
        self.world.wake(next);
    }

    fn mark_read(&self, reading: Option<Reading>) {
        let Some(edit) = reading.and_then(|reading| reading.edit) else { return };
        self.world.edit(|cache, concerned| {
            if cache.unread.get(&self.key) == Some(&edit) {
                cache.unread.remove(&self.key);
                concerned.configs = cache.ledger.waiting_for_claims();
            }
        });
    }

    /// A new export wakes configs by their stored claims, and ours were not stored until now.
    fn wake_if_the_export_moved(&self, seen: &Observed, connection: Option<&Connection>) {
        if let (Ok(used), Some((_, Ok(current)))) =
            (&seen.export, connection.map(Connection::current))
            && !Arc::ptr_eq(used, &current)
        {
            self.world.wake([self.key.clone()]);
        }
    }
}
