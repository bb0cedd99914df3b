//! One URL and key: the export that its configs share, and their calls, each within the budget.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::operator::{
    Budget, Key, Lane, Supply,
    config::decide::{Outcome, Snapshot, is_final},
    context::World,
    runtime::store::Target,
};
use crate::{
    api::{Client, Error, Export},
    crd::Reason,
    document::Kind,
};

/// An export is not read again for this many times as long as it took. Each apply needs one, so a
/// burst of applies would otherwise cost the square of the environment's size.
const REST: u32 = 4;
const LONGEST_REST: Duration = Duration::from_secs(1);

/// What every connection to one real environment shares.
#[derive(Default)]
pub struct Shared {
    pub budget: Mutex<Budget>,
    /// Plans are requested one at a time, so a 429 stops all the rest.
    pub planning: tokio::sync::Mutex<()>,
}

pub type Exported = Result<Arc<Snapshot>, Outcome>;

#[derive(Default)]
struct Reading {
    /// When the last attempt started, and how it went.
    last: Option<(Instant, Result<(), Outcome>)>,
    rests_until: Option<Instant>,
    snapshot: Option<Arc<Snapshot>>,
    etag: Option<String>,
    /// The kinds that the key may read, once it has been refused the whole export.
    readable: Option<Vec<Kind>>,
}

pub struct Connection {
    world: &'static World,
    environment: Key,
    pub client: Client,
    /// For an environment that does not give its id.
    fallback_id: String,
    shared: Mutex<Arc<Shared>>,
    reading: tokio::sync::Mutex<Reading>,
    /// With when it was read. `None` only until the first attempt has ended.
    current: Mutex<Option<(Timestamp, Exported)>>,
}

impl Connection {
    /// Returns once the export has been tried. `known_id` is the id that it had last.
    pub async fn open(
        world: &'static World,
        environment: Key,
        client: Client,
        fallback_id: String,
        known_id: Option<&str>,
    ) -> Self {
        let shared = Mutex::new(world.budget(known_id.unwrap_or(&fallback_id)));
        let (reading, current) = Default::default();
        let connection = Self { world, environment, client, fallback_id, shared, reading, current };
        connection.refresh().await.ok();
        connection
    }

    pub fn shared(&self) -> Arc<Shared> {
        self.shared.lock().clone()
    }

    /// The export, and when it was last tried.
    pub fn current(&self) -> (Timestamp, Exported) {
        self.current.lock().clone().expect("opening it has set this")
    }

    /// Makes a call, counts it, and tells the budget how it went.
    pub async fn call<T>(
        &self,
        lane: Lane,
        supply: impl FnOnce() -> Supply,
        call: impl Future<Output = Result<(u16, T), Error>>,
    ) -> Result<T, Error> {
        let mut result = call.await;
        let status = result
            .as_ref()
            .map_or_else(|error| error.refusal().map(|it| it.status), |it| Some(it.0));
        self.world.metrics.request(lane.call(), status);
        if let Err(error) = &mut result {
            supply().redact(error);
        }
        let (shared, now) = (self.shared(), Timestamp::now());
        match &result {
            Err(error) if !is_final(lane, error) => {
                tracing::warn!(environment = %self.environment, call = lane.call(), error = ?error.to_string(), "a call failed");
                shared.budget.lock().failed(lane, error, now);
            }
            _ => shared.budget.lock().answered(lane, now),
        }
        result.map(|(_, value)| value)
    }

    /// Returns when an export that started after this call has ended. Callers share one.
    pub async fn refresh(&self) -> Result<(), Outcome> {
        let asked = Instant::now();
        let mut reading = self.reading.lock().await;
        if let Some((_, result)) = reading.last.as_ref().filter(|(started, _)| *started >= asked) {
            return result.clone();
        }
        if let Some(until) = reading.rests_until.filter(|until| *until > Instant::now()) {
            sleep_until(until).await;
        }
        let started = Instant::now();
        let result = self.read(&mut reading).await;
        reading.rests_until = Some(Instant::now() + LONGEST_REST.min(REST * started.elapsed()));
        reading.last = Some((started, result.clone()));
        let exported = match (&result, &reading.snapshot) {
            // Being told to wait says nothing against the export that we have.
            (Err(cause), Some(snapshot)) if cause.reason == Reason::RateLimited => {
                Ok(snapshot.clone())
            }
            (Ok(()), Some(snapshot)) => Ok(snapshot.clone()),
            (result, _) => Err(result.clone().expect_err("a read that succeeds leaves a snapshot")),
        };
        self.publish(exported);
        result
    }

    async fn read(&self, reading: &mut Reading) -> Result<(), Outcome> {
        let pause = || self.shared().budget.lock().pause(Lane::Export, Timestamp::now());
        pause().map_or(Ok(()), Err)?;
        if reading.readable.is_some() && self.has_unauthorized_config() {
            // The key may have been granted more.
            (reading.readable, reading.etag) = (None, None);
        }
        let mut result = self.export(reading).await;
        if result.as_ref().is_err_and(is_forbidden) {
            match self.readable_kinds().await {
                Ok(kinds) if kinds.is_empty() => {}
                Ok(kinds) => {
                    (reading.readable, reading.etag) = (Some(kinds), None);
                    result = self.export(reading).await;
                }
                Err(error) => result = Err(error),
            }
        }
        result.map_err(|error| {
            pause()
                .filter(|_| !is_final(Lane::Export, &error))
                .unwrap_or_else(|| Outcome::denied(&error))
        })
    }

    async fn export(&self, reading: &mut Reading) -> Result<(), Error> {
        let kinds = reading.readable.clone();
        let read = async {
            let export = self
                .client
                .export(kinds.as_deref().unwrap_or_default(), reading.etag.as_deref())
                .await?;
            let Some(export) = export else { return Ok((304, None)) };
            let snapshot = Snapshot::new(&export, &self.fallback_id, kinds.clone());
            let snapshot = snapshot.map_err(|problems| Error::Unreadable(problems.to_string()))?;
            Ok((200, Some((snapshot, export))))
        };
        if let Some((snapshot, Export { etag, .. })) =
            self.call(Lane::Export, || self.secrets(), read).await?
        {
            *self.shared.lock() = self.world.budget(&snapshot.environment_id);
            (reading.snapshot, reading.etag) = (Some(Arc::new(snapshot)), etag);
        }
        Ok(())
    }

    /// A 403 lists all that a call needs and not what the key lacks, so each kind is tried.
    async fn readable_kinds(&self) -> Result<Vec<Kind>, Error> {
        let mut readable = Vec::new();
        for kind in Kind::KNOWN {
            let read =
                async { Ok((200, self.client.export(std::slice::from_ref(kind), None).await?)) };
            match self.call(Lane::Export, || self.secrets(), read).await {
                Ok(_) => readable.push(kind.clone()),
                Err(error) if is_forbidden(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(readable)
    }

    fn has_unauthorized_config(&self) -> bool {
        let cache = self.world.cache.read();
        let mut configs = cache.configs.referring(Target::Environment, &self.environment);
        configs.any(|(_, config)| config.reason() == Some(Reason::Unauthorized))
    }

    fn secrets(&self) -> Supply {
        let cache = self.world.cache.read();
        cache.supply(
            cache.configs.referring(Target::Environment, &self.environment).map(|(_, it)| &**it),
        )
    }

    /// Wakes only the configs that the difference concerns.
    fn publish(&self, new: Exported) {
        let Some((_, old)) = self.current.lock().replace((Timestamp::now(), new.clone())) else {
            return;
        };
        let cache = self.world.cache.read();
        let concerned = match (&old, &new) {
            (Ok(old), Ok(new)) if Arc::ptr_eq(old, new) => Vec::new(),
            (Ok(old), Ok(new))
                if (&old.environment_id, &old.readable) == (&new.environment_id, &new.readable) =>
            {
                cache.ledger.concerned_by(old, new).into_iter().collect()
            }
            (Err(old), Err(new)) if (old.reason, &old.message) == (new.reason, &new.message) => {
                Vec::new()
            }
            _ => cache.configs_of(&self.environment),
        };
        drop(cache);
        self.world.wake(concerned);
        self.world.wake_environment(self.environment.clone());
    }
}

fn is_forbidden(error: &Error) -> bool {
    error.refusal().is_some_and(|refusal| refusal.status == 403)
}
