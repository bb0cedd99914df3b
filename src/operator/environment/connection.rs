//! One URL and key of a KeenauthEnvironment: the calls of its configs, and the export that they
//! share, which it publishes in the cache.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::{
    sync::OwnedMutexGuard,
    time::{Instant, sleep_until, timeout},
};

use super::{
    export_reader::{ExportReader, NewExport},
    ignored::{IgnoredFields, Learner},
    rate_limit::{Lane, SLOW_PLAN, SharedRateLimit},
};
use crate::{
    api::{ApplyRequest, Client, Error, PlanReply, PlanStatus},
    cluster::ObjectKey,
    crd::Reason,
    document::Value,
    memory_budget::{Turn, compute},
    operator::{
        cache::{Connected, Edit, SharedCache},
        conditions::Outcome,
        config::io::EnvironmentIo,
        runtime::{Metrics, WeakMap},
    },
};

/// An export is not read again for this many times as long as it took. Each apply needs one, so a
/// burst of applies would otherwise cost the square of the environment's size.
const REST: u32 = 4;
const LONGEST_REST: Duration = Duration::from_secs(1);
/// A failing export is reported only after this many tries, or if the next is further off than
/// this. Otherwise one 503 would rewrite every config's status twice.
const BLIP_TRIES: u32 = 4;
const BLIP_LENGTH: SignedDuration = SignedDuration::from_secs(30);
/// A key that was refused may be granted more at any time.
const RETRY_DENIED: SignedDuration = SignedDuration::from_mins(1);

/// What all connections to one real environment share.
#[derive(Default)]
pub struct RealEnvironment {
    pub rate_limit: SharedRateLimit,
    planning: Arc<tokio::sync::Mutex<()>>,
}

/// What all connections share.
pub struct Services {
    pub cache: Arc<SharedCache>,
    pub metrics: Arc<Metrics>,
    /// By the environment's own id.
    pub real_environments: WeakMap<String, RealEnvironment>,
}

/// What a connection knows of its KeenauthEnvironment.
pub struct Settings {
    pub key: ObjectKey,
    pub edit: Edit,
    /// A keyed hash of the URL and the key. It stands in for an id that the environment does not give.
    pub endpoint_hash: String,
    /// The real environment's id when it was last reached.
    pub known_id: Option<String>,
    /// Whether that was with this very URL and key.
    pub is_same_endpoint: bool,
    pub ignored: IgnoredFields,
    /// Whether its status says that it answers, so that a first failure may be a blip.
    pub was_connected: bool,
    pub namespaces: BTreeSet<String>,
    pub drift_interval: SignedDuration,
}

struct Reading {
    reader: ExportReader,
    /// When the last try started, and how it went.
    last_try: Option<(Instant, Result<(), Outcome>)>,
    rests_until: Instant,
    failures_in_a_row: u32,
}

pub struct Connection {
    services: Arc<Services>,
    pub settings: Settings,
    client: Client,
    real: Mutex<Arc<RealEnvironment>>,
    reading: tokio::sync::Mutex<Reading>,
    learner: Arc<Mutex<Learner>>,
    /// When the export is to be read again, unless a pause lasts longer.
    next_read: Mutex<Timestamp>,
}

impl Connection {
    pub fn new(services: Arc<Services>, settings: Settings, client: Client) -> Self {
        let id = settings.known_id.as_ref().unwrap_or(&settings.endpoint_hash);
        let real = services.real_environments.get_or_create(id.clone(), RealEnvironment::default);
        let fallback_id = if settings.is_same_endpoint { id } else { &settings.endpoint_hash };
        let reader =
            ExportReader::new(client.clone(), services.metrics.clone(), fallback_id.clone());
        let reading =
            Reading { reader, last_try: None, rests_until: Instant::now(), failures_in_a_row: 0 };
        Self {
            learner: Arc::new(Mutex::new(Learner::new(settings.ignored.clone()))),
            services,
            settings,
            client,
            real: Mutex::new(real),
            reading: tokio::sync::Mutex::new(reading),
            next_read: Mutex::new(Timestamp::MIN),
        }
    }

    pub fn rate_limit(&self) -> SharedRateLimit {
        self.real.lock().rate_limit.clone()
    }

    pub fn export_due(&self) -> Timestamp {
        let next_read = *self.next_read.lock();
        self.export_pause()
            .and_then(|pause| pause.until)
            .map_or(next_read, |end| end.max(next_read))
    }

    fn export_pause(&self) -> Option<Outcome> {
        self.rate_limit().lock().pause(Lane::Export, Timestamp::now())
    }

    /// Reads the export unless that is paused, and publishes what the configs are to know of it.
    pub async fn read_export(&self) -> Result<(), Outcome> {
        let asked = Instant::now();
        let mut reading = self.reading.lock().await;
        if let Some((started, result)) = &reading.last_try
            && *started >= asked
        {
            return result.clone();
        }
        if reading.rests_until > Instant::now() {
            sleep_until(reading.rests_until).await;
        }
        let started = Instant::now();
        let result = match self.export_pause() {
            Some(pause) => Err(pause),
            None => self.request_export(&mut reading).await,
        };
        reading.rests_until = Instant::now() + LONGEST_REST.min(REST * started.elapsed());
        self.schedule_next_read(&result);
        self.publish(&reading, &result);
        let result = result.map(drop);
        reading.last_try = Some((started, result.clone()));
        result
    }

    async fn request_export(&self, reading: &mut Reading) -> Result<Option<NewExport>, Outcome> {
        let cache = &self.services.cache;
        if reading.reader.reads_only_some_kinds()
            && cache.read().lacks_permissions(&self.settings.key)
        {
            reading.reader.forget_readable_kinds();
        }
        reading.reader.ignore(self.learner.lock().ignored.clone());
        let result = self.redacted(Lane::Export, reading.reader.read().await).await;
        self.rate_limit().lock().record(Lane::Export, &result, Timestamp::now());
        match result {
            Ok(new) => {
                reading.failures_in_a_row = 0;
                if let Some(new) = &new {
                    self.join_real_environment(new);
                }
                Ok(new)
            }
            Err(error) if Lane::Export.is_final(&error) => Err(Outcome::denied(&error)),
            Err(error) => {
                reading.failures_in_a_row += 1;
                let failed = || Outcome::new(Reason::EnvironmentUnavailable, error.to_string());
                Err(self.export_pause().unwrap_or_else(failed))
            }
        }
    }

    fn join_real_environment(&self, NewExport { snapshot, .. }: &NewExport) {
        let Settings { key, namespaces, .. } = &self.settings;
        let id = snapshot.environment_id.clone();
        let real = self.services.real_environments.get_or_create(id, RealEnvironment::default);
        self.leave_real_environment();
        if snapshot.has_plan_quota {
            real.rate_limit.lock().serve(key, namespaces.clone());
        }
        *self.real.lock() = real;
    }

    /// Its namespaces no longer share the real environment's quota.
    pub fn leave_real_environment(&self) {
        self.rate_limit().lock().serve(&self.settings.key, BTreeSet::new());
    }

    fn schedule_next_read<T>(&self, result: &Result<T, Outcome>) {
        let interval = self.settings.drift_interval;
        let wait = match result {
            Ok(_) => interval,
            Err(cause) if cause.reason == Reason::Unauthorized => interval.min(RETRY_DENIED),
            // The pause says how long.
            Err(_) => SignedDuration::ZERO,
        };
        *self.next_read.lock() = Timestamp::now() + wait;
    }

    fn publish(&self, reading: &Reading, result: &Result<Option<NewExport>, Outcome>) {
        let last = reading.reader.last().cloned();
        let export = match result {
            Ok(_) => last.map(Ok),
            // Being told to wait says nothing against the export that we have.
            Err(cause) if cause.reason == Reason::RateLimited && last.is_some() => last.map(Ok),
            Err(cause) if self.is_blip(reading, cause) => None,
            Err(cause) => Some(Err(cause.clone())),
        };
        let changed_claims = match result {
            Ok(Some(new)) => &new.changed_claims[..],
            _ => &[],
        };
        let Settings { key, edit, .. } = &self.settings;
        let rate_limit = self.rate_limit();
        self.services.cache.edit(|cache, wakeups| {
            if let Some(export) = export {
                let connected = Connected { edit: *edit, export, rate_limit };
                cache.set_connected(key, connected, changed_claims, wakeups);
            }
            // Its task reports the result, and waits for the next read.
            wakeups.environments.push(key.clone());
        });
    }

    fn is_blip(&self, reading: &Reading, cause: &Outcome) -> bool {
        let has_worked = self.settings.was_connected || reading.reader.last().is_some();
        let is_tried_soon =
            cause.until.is_some_and(|until| until <= Timestamp::now() + BLIP_LENGTH);
        has_worked && is_tried_soon && reading.failures_in_a_row <= BLIP_TRIES
    }

    async fn learn_from(&self, document: &Value, reply: PlanReply) -> PlanReply {
        let connected = self.services.cache.read().connected(&self.settings.key).cloned();
        let Some(Connected { export: Ok(export), .. }) = connected else { return reply };
        let (learner, document) = (self.learner.clone(), document.clone());
        compute(document.size(), move || {
            learner.lock().learn(&document, &reply.plan, &export.state);
            reply
        })
        .await
    }

    /// Counts a call that a config made, which succeeds with this status.
    async fn counted<T>(
        &self,
        lane: Lane,
        success: u16,
        result: Result<T, Error>,
    ) -> Result<T, Error> {
        let status = result.as_ref().map_or_else(Error::status, |_| Some(success));
        self.services.metrics.count_request(lane.name(), status);
        self.redacted(lane, result).await
    }

    /// Takes any secret out of an error, and logs one that is to be tried again.
    async fn redacted<T>(&self, lane: Lane, result: Result<T, Error>) -> Result<T, Error> {
        let error = match result {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let environment = &self.settings.key;
        let secrets = self.services.cache.read().secrets_of_environment(environment);
        let error = Turn::small().await.run(move || secrets.redact(error)).await;
        if !lane.is_final(&error) {
            let cause = error.to_string();
            tracing::warn!(%environment, call = lane.name(), error = ?cause, "a call failed");
        }
        Err(error)
    }
}

impl EnvironmentIo for Arc<Connection> {
    type Turn = OwnedMutexGuard<()>;

    async fn read_export(&self) -> Result<(), Outcome> {
        Connection::read_export(self).await
    }

    async fn turn_to_plan(&self) -> Option<Self::Turn> {
        let planning = self.real.lock().planning.clone();
        timeout(SLOW_PLAN, planning.lock_owned()).await.ok()
    }

    async fn plan(&self, document: &Value, prune: bool) -> Result<PlanReply, Error> {
        let reply = self.counted(Lane::Plan, 201, self.client.plan(document, prune).await).await?;
        Ok(self.learn_from(document, reply).await)
    }

    async fn look_up(&self, id: &str) -> Result<PlanStatus, Error> {
        let result = self.client.get_plan(id).await.map(|reply| reply.status);
        self.counted(Lane::Lookup, 200, result).await
    }

    async fn apply(&self, id: &str, request: &ApplyRequest) -> Result<PlanStatus, Error> {
        self.counted(Lane::Apply, 200, self.client.apply(id, request).await).await
    }
}
