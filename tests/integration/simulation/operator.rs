//! The operator's process: its cache and a task for each config, run one step at a time.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    mem,
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use jiff::{SignedDuration, Timestamp};
use keenauth::{
    cluster::ObjectKey,
    operator::{
        cache::{Cache, Connected, Edit, SharedCache, Wakeups},
        claims::changed_claims,
        config::driver::{Again, Driver},
        environment::{Snapshot, rate_limit::SharedRateLimit},
        secrets::HashKey,
    },
};
use parking_lot::Mutex;

use super::{
    cluster::{Cluster, key},
    environment::Environment,
    invariants::Auditor,
    io::{Effect, SimulatedIo},
    watches::Kind,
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
    /// Makes the live read before an apply read nothing, to show that its loss would be found.
    pub trusts_the_cache: bool,
    pub process: Rc<Process>,
    pub has_died: bool,
    tasks: BTreeMap<ObjectKey, Task>,
}

/// What a restart loses, besides the tasks.
pub struct Process {
    pub cache: SharedCache,
    pub hash_key: HashKey,
    pub now: Cell<Timestamp>,
    pub is_planning: Cell<bool>,
    rate_limit: SharedRateLimit,
    export: RefCell<Option<Arc<Snapshot>>>,
    woken: Arc<Mutex<Vec<ObjectKey>>>,
}

impl Process {
    fn new(now: Timestamp) -> Self {
        let woken = Arc::<Mutex<Vec<_>>>::default();
        let list = woken.clone();
        Self {
            cache: SharedCache::new(Cache::default(), move |it: Wakeups| {
                list.lock().extend(it.configs)
            }),
            hash_key: HashKey::new(b"a key"),
            now: Cell::new(now),
            is_planning: Cell::new(false),
            rate_limit: SharedRateLimit::default(),
            export: RefCell::default(),
            woken,
        }
    }
}

type Reconcile = Pin<Box<dyn Future<Output = (Driver, Again)>>>;

struct Task {
    io: SimulatedIo,
    state: State,
    /// The config's edit when the last reconcile started.
    edit: Option<Edit>,
}

enum State {
    Idle(Box<Driver>, Again),
    Running(Reconcile),
}

enum Step {
    Deliver(Kind),
    Connect,
    Run(ObjectKey),
}

impl Simulation {
    pub fn new(seed: u64, cluster: Cluster, environment: Environment) -> Self {
        // The operator's jitter comes from this thread's generator.
        fastrand::seed(seed);
        let mut simulation = Self {
            process: Rc::new(Process::new(cluster.now)),
            cluster,
            environment,
            auditor: Auditor::default(),
            random: fastrand::Rng::with_seed(seed),
            faults: 0.0,
            outage: 0,
            cost: 0,
            narrates: false,
            trusts_the_cache: false,
            has_died: false,
            tasks: BTreeMap::new(),
        };
        simulation.restart();
        simulation
    }

    pub fn tell(&self, what: impl FnOnce() -> String) {
        if self.narrates {
            println!("{:.0} {:.400}", self.cluster.now, what());
        }
    }

    /// No work starts until everything is listed.
    pub fn restart(&mut self) {
        self.tell(|| "restart".into());
        self.tasks.clear();
        self.has_died = false;
        self.process = Rc::new(Process::new(self.cluster.now));
        self.cluster.relist();
        for kind in [Kind::Environments, Kind::Configs, Kind::Plans, Kind::Approvals, Kind::Secrets]
        {
            self.cluster.watches.deliver_all(kind, &self.process.cache);
        }
    }

    /// As the environment's task does, when it connects and at each drift interval.
    pub fn read_export(&mut self) {
        let process = &self.process;
        let mut export = process.export.borrow_mut();
        let mut changed = Vec::new();
        if export.as_ref().is_none_or(|old| old.version != self.environment.version()) {
            let new = self.environment.export();
            changed = export.as_ref().map_or(Vec::new(), |old| changed_claims(old, &new));
            *export = Some(Arc::new(new));
        }
        let environment = key("production");
        process.cache.edit(|cache, wakeups| {
            let connected = Connected {
                edit: cache.environment_edit(&environment).unwrap(),
                export: Ok(export.clone().unwrap()),
                rate_limit: process.rate_limit.clone(),
            };
            cache.set_connected(&environment, connected, &changed, wakeups);
        });
    }

    /// Takes one of the steps that can be taken now, if there is any.
    pub fn step(&mut self) -> bool {
        self.hand_out_wakeups();
        let mut steps = Vec::from_iter(self.cluster.watches.ready().into_iter().map(Step::Deliver));
        if self.process.cache.read().connected(&key("production")).is_none() {
            steps.push(Step::Connect);
        }
        let runnable = self.tasks.iter().filter(|(key, task)| self.can_run(key, task));
        steps.extend(runnable.map(|(key, _)| Step::Run(key.clone())));
        match self.random.choice(steps) {
            Some(Step::Deliver(kind)) => {
                self.cluster.watches.deliver_next(kind, &self.process.cache)
            }
            Some(Step::Connect) => self.read_export(),
            Some(Step::Run(key)) => self.run_task(key),
            None => return false,
        }
        true
    }

    /// Lets time pass, with every step that falls due in it.
    pub fn run_for(&mut self, time: SignedDuration) {
        let end = self.cluster.now + time;
        loop {
            let steps = (0..100_000).take_while(|_| self.step()).count();
            assert!(steps < 100_000, "it never rests");
            if self.cluster.now == end {
                return;
            }
            self.cluster.now = self.tasks.values().filter_map(Task::due).fold(end, Timestamp::min);
        }
    }

    fn hand_out_wakeups(&mut self) {
        for key in mem::take(&mut *self.process.woken.lock()) {
            let task = self.tasks.entry(key.clone()).or_insert_with(|| Task {
                io: SimulatedIo::new(self.process.clone()),
                state: State::Idle(Box::new(Driver::new(key)), Again::WhenWoken(None)),
                edit: None,
            });
            task.io.is_woken.set(true);
        }
    }

    fn can_run(&self, key: &ObjectKey, task: &Task) -> bool {
        let is_due = task.due().is_some_and(|due| due <= self.cluster.now);
        match &task.state {
            State::Running(_) => true,
            State::Idle(_, Again::NotBefore(_)) => {
                is_due || self.process.cache.read().config_edit(key) != task.edit
            }
            State::Idle(..) => is_due || task.io.is_woken.get(),
        }
    }

    /// Runs a task up to its next wait.
    fn run_task(&mut self, key: ObjectKey) {
        self.process.now.set(self.cluster.now);
        let Task { io, state, mut edit } = self.tasks.remove(&key).unwrap();
        let mut reconcile: Reconcile = match state {
            State::Running(reconcile) => reconcile,
            State::Idle(mut driver, _) => {
                edit = self.process.cache.read().config_edit(&key);
                let io = io.clone();
                Box::pin(async move {
                    let again = driver.reconcile(&io).await.again;
                    (*driver, again)
                })
            }
        };
        let mut effect = io.take_any_effect(&mut self.random);
        let state = loop {
            if let Some(Effect { name, run, .. }) = effect {
                self.tell(|| format!("  {key}: {name}"));
                run(self);
            }
            if self.has_died {
                return self.restart();
            }
            if let Poll::Ready((driver, again)) =
                reconcile.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                self.tell(|| format!("  {key} is {}, again {again:?}", self.cluster.reason(&key)));
                break State::Idle(Box::new(driver), again);
            }
            effect = io.take_immediate_effect();
            if effect.is_none() {
                break State::Running(reconcile);
            }
        };
        if !matches!(state, State::Idle(_, Again::Never)) || io.is_woken.get() {
            self.tasks.insert(key, Task { io, state, edit });
        }
    }
}

impl Task {
    fn due(&self) -> Option<Timestamp> {
        match self.state {
            State::Idle(_, Again::WhenWoken(time)) => time,
            State::Idle(_, Again::NotBefore(time)) => Some(time),
            _ => None,
        }
    }
}
