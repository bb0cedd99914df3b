//! Observing and acting around the real `decide`, one pass at a time, with faults.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use keenauth::{
    api::Error,
    cluster::assemble,
    operator::{
        Budget, HashKey, Key, Lane,
        config::decide::{Call, Memory, Observed, Snapshot, Write, decide, is_final},
        fetch::Loaded,
    },
    policy::approvals::Proof,
};
use kube::ResourceExt;

use super::{
    cluster::Cluster,
    environment::{Environment, refusal},
    invariants::Auditor,
};

pub struct Simulation {
    pub cluster: Cluster,
    pub environment: Environment,
    pub auditor: Auditor,
    pub random: fastrand::Rng,
    /// The chance that a write or a call fails, or that the process dies at it.
    pub faults: f32,
    /// How many of the next calls get a 503.
    pub outage: usize,
    /// The writes, and the calls but for exports, so far.
    pub cost: usize,
    /// Whether to print what happens, as a run that has failed is repeated to.
    pub narrates: bool,
    key: HashKey,
    memories: BTreeMap<Key, Memory>,
    budget: Budget,
    export: Arc<Snapshot>,
}

/// Why a pass ended early.
enum Fault {
    Failed,
    Died,
}

impl Simulation {
    pub fn new(seed: u64, cluster: Cluster, environment: Environment) -> Self {
        // The operator's jitter comes from this thread's generator.
        fastrand::seed(seed);
        let (auditor, faults, outage, cost, narrates, memories, budget) = Default::default();
        let (export, key) = (Arc::new(environment.export()), HashKey::new(b"a key"));
        let random = fastrand::Rng::with_seed(seed);
        Self {
            cluster,
            environment,
            auditor,
            random,
            faults,
            outage,
            cost,
            narrates,
            key,
            memories,
            budget,
            export,
        }
    }

    pub fn tell(&self, what: impl FnOnce() -> String) {
        if self.narrates {
            println!("{:.0} {:.400}", self.cluster.now, what());
        }
    }

    pub fn restart(&mut self) {
        self.tell(|| "restart".into());
        (self.memories, self.budget) = Default::default();
        self.export = Arc::new(self.environment.export());
        self.cluster.unread = self.cluster.configs.keys().cloned().collect();
        self.cluster.wake(self.cluster.unread.clone());
    }

    pub fn read_export(&mut self) {
        let new = self.environment.export();
        if new.version != self.export.version {
            self.cluster.wake(self.cluster.ledger.concerned_by(&self.export, &new));
            self.export = Arc::new(new);
        }
    }

    /// Makes one pass for a config that is due, if any is.
    pub fn step(&mut self) -> bool {
        let now = self.cluster.now;
        let due = self.cluster.due.iter().filter(|(_, at)| **at <= now).map(|(key, _)| key.clone());
        let Some(key) = self.random.choice(due.collect::<Vec<_>>()) else { return false };
        self.cluster.due.remove(&key);
        let mut memory = self.memories.remove(&key).unwrap_or_default();
        match self.pass(&key, &mut memory) {
            Err(Fault::Died) => self.restart(),
            outcome => {
                if outcome.is_err() {
                    memory.rest(false);
                    self.leave_line(&key);
                    self.cluster.wake([key.clone()]);
                }
                self.memories.insert(key, memory);
            }
        }
        true
    }

    /// Lets time pass, with every pass that falls due in it.
    pub fn run_for(&mut self, time: SignedDuration) {
        let end = self.cluster.now + time;
        loop {
            let passes = (0..10_000).take_while(|_| self.step()).count();
            assert!(passes < 10_000, "it never rests");
            if self.cluster.now == end {
                return;
            }
            self.cluster.now = self.cluster.due.values().copied().fold(end, Timestamp::min);
        }
    }

    fn observe(&self, key: &Key) -> Option<Observed> {
        let (cluster, now) = (&self.cluster, self.cluster.now);
        let config = cluster.configs.get(key)?.clone();
        let document =
            assemble::document(&config.spec, Vec::new(), keenauth::document::ReadLimits::FULL)
                .unwrap();
        let mut peers = cluster.ledger.peers(&config, &document, &self.export);
        peers.unknown = cluster.unread.iter().find(|it| *it != key).cloned();
        let plans = cluster.plans.values().filter(|it| it.spec.config == key.name);
        let approvals = cluster.approvals.iter().filter(|it| key.config_of(&it.spec.plan) == *key);
        Some(Observed {
            config,
            plans: plans.cloned().collect(),
            approvals: approvals.cloned().collect(),
            environment: Some(cluster.environment.clone()),
            export: Ok(self.export.clone()),
            document: Ok(Loaded { document, revision: None }),
            peers,
            supply: cluster.supply.clone(),
            proof: Proof::Since(Timestamp::MIN),
            hold_on_plan: self.budget.hold_on_plan(key, now),
            hold_on_apply: self.budget.hold_on_apply(now),
            key: self.key.clone(),
        })
    }

    fn pass(&mut self, key: &Key, memory: &mut Memory) -> Result<(), Fault> {
        let Some(seen) = self.observe(key) else {
            *memory = Memory::default();
            self.leave_line(key);
            return Ok(());
        };
        let decision = decide(&seen, memory, self.cluster.now);
        self.tell(|| {
            format!("  {key}: {} after {} writes", decision.reason, decision.writes.len())
        });
        if !decision.provisional || self.random.bool() {
            decision.writes.into_iter().try_for_each(|write| self.write(key, write))?;
        }
        if let Some(call) = decision.call {
            self.cluster.wake([key.clone()]);
            return self.call(key, call, memory);
        }
        memory.rest(true);
        match decision.waits_to_plan {
            true => _ = self.budget.join(key),
            false => self.leave_line(key),
        }
        if decision.has_read && self.cluster.unread.remove(key) {
            self.cluster.wake(self.cluster.ledger.waiting_for_claims());
        }
        if let Some(wake) = decision.wake {
            assert!(wake > self.cluster.now, "it asks to be woken in the past");
            self.cluster.due.entry(key.clone()).or_insert(wake);
        }
        Ok(())
    }

    fn leave_line(&mut self, key: &Key) {
        self.cluster.wake(self.budget.leave(key));
    }

    fn is_unlucky(&mut self) -> bool {
        self.random.f32() < self.faults
    }

    fn maybe_fail(&mut self) -> Result<(), Fault> {
        match self.is_unlucky() {
            true if self.random.bool() => Err(Fault::Died),
            true => Err(Fault::Failed),
            false => Ok(()),
        }
    }

    fn write(&mut self, key: &Key, write: Write) -> Result<(), Fault> {
        self.cost += 1;
        self.auditor.check_write(&self.cluster, &write);
        self.maybe_fail()?;
        match write {
            Write::Plan { plan, create, mut status, .. } => {
                let (name, mut plan) = (plan.name_any(), Arc::unwrap_or_clone(plan));
                if create.is_some() {
                    let owner_references = plan.metadata.owner_references.take();
                    plan.metadata = self.cluster.metadata(&name);
                    plan.metadata.owner_references = owner_references;
                    assert!(
                        self.cluster.plans.insert(name.clone(), Arc::new(plan.clone())).is_none()
                    );
                    self.maybe_fail()?;
                }
                self.key.seal(&plan.uid().unwrap(), &mut status);
                plan.status = Some(*status);
                self.cluster.plans.insert(name, Arc::new(plan));
            }
            Write::Config { config, status, .. } => {
                let mut config = Arc::unwrap_or_clone(config);
                config.status = Some(*status);
                self.cluster.store(key, Some(config));
            }
            Write::Approval(approval, status) => {
                let stored =
                    self.cluster.approvals.iter_mut().find(|it| Arc::ptr_eq(it, &approval));
                Arc::make_mut(stored.unwrap()).status = Some(status);
            }
            Write::DeletePlan(plan) => drop(self.cluster.plans.remove(&plan.name_any())),
        }
        Ok(())
    }

    fn call(&mut self, key: &Key, call: Call, memory: &mut Memory) -> Result<(), Fault> {
        let now = self.cluster.now;
        match call {
            Call::Export => {
                self.read_export();
                memory.exported(Ok(()));
            }
            Call::Plan { document, prune, asked } => {
                let result =
                    self.send(Lane::Plan, |it| it.environment.plan(document, prune, now))?;
                match result.as_ref().is_err_and(|error| error.code() == "rate_limited") {
                    true => _ = self.budget.join(key),
                    false => self.leave_line(key),
                }
                memory.planned(asked, result, now);
            }
            Call::Get { id } => {
                let result = self.send(Lane::Lookup, |it| Ok(it.environment.status(&id, now)))?;
                memory.got(id, result, now);
            }
            Call::Apply { plan, id, request } => {
                let result = self.send(Lane::Apply, |it| {
                    it.auditor.check_apply(&it.cluster, &it.environment, &plan, &id, &request);
                    it.environment.apply(&id, &request, now)
                })?;
                memory.applied(id, result, now);
            }
        }
        Ok(())
    }

    /// A call that may not arrive, whose reply may be lost, and that the process may not survive.
    fn send<T>(
        &mut self,
        lane: Lane,
        call: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Result<T, Error>, Fault> {
        self.cost += 1;
        let is_down = self.outage > 0 || self.is_unlucky();
        self.outage = self.outage.saturating_sub(1);
        let mut result = if is_down { Err(refusal(503, "unavailable", None)) } else { call(self) };
        match self.maybe_fail() {
            Err(Fault::Died) => return Err(Fault::Died),
            Err(Fault::Failed) => result = Err(Error::Unreachable("the reply was lost".into())),
            Ok(()) => {}
        }
        match &result {
            Err(error) if !is_final(lane, error) => {
                drop(self.budget.failed(lane, error, self.cluster.now))
            }
            _ => self.budget.answered(lane, self.cluster.now),
        }
        Ok(result)
    }
}
