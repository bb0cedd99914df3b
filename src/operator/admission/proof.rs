//! Keeps the proof current, and shares one check among all who need it.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use kube::Client;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    probe::{Finding, probe},
    state,
};
use crate::{
    cluster::in_time,
    crd::names::APPROVAL_POLICY,
    operator::{
        runtime::{ApiError, Backoff, Readiness},
        secrets::HashKey,
    },
    policy::approvals::Proof,
};

/// What `/readyz` and the log call it.
const PART: &str = "the admission policy";
/// An approval is never counted on an old check. This only keeps conditions and metrics current.
const INTERVAL: Duration = Duration::from_secs(30);
/// No approval counts until the policy is seen to be back, so it is looked for this often at least.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Clone)]
struct Check {
    started: Instant,
    finding: Finding,
    proof: Proof,
}

pub struct Admission {
    client: Client,
    hash_key: OnceLock<HashKey>,
    last_check: Mutex<Option<Check>>,
    one_at_a_time: tokio::sync::Mutex<()>,
    found_missing: Notify,
    on_change: Box<dyn Fn() + Send + Sync>,
}

impl Admission {
    pub fn new(
        client: Client,
        readiness: &Readiness,
        on_change: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        readiness.set_unready(PART, "not checked yet");
        Self {
            client,
            hash_key: OnceLock::new(),
            last_check: Mutex::default(),
            one_at_a_time: tokio::sync::Mutex::default(),
            found_missing: Notify::new(),
            on_change: Box::new(on_change),
        }
    }

    /// It is kept in the same Secret as the proof, and read with it.
    pub fn hash_key(&self) -> &HashKey {
        self.hash_key.get().expect("no work starts before the first check")
    }

    pub fn is_proven(&self) -> bool {
        matches!(self.checked_after(None), Some(Proof::Since(_)))
    }

    /// Never returns.
    pub async fn keep_checking(&self, readiness: &Readiness) {
        let mut backoff = Backoff::default();
        loop {
            let result = self.proof_after(Some(Instant::now())).await;
            match &result {
                Ok(_) => readiness.set_ready(PART),
                // Another replica wrote the Secret first.
                Err(ApiError::Outdated { .. }) => {}
                Err(error) => self.report(error, readiness),
            }
            if let Ok(Proof::Since(_)) = result {
                backoff.reset();
                timeout(INTERVAL, self.found_missing.notified()).await.ok();
            } else {
                sleep(backoff.next_wait().min(LONGEST_PAUSE)).await;
            }
        }
    }

    /// After the first check, a failure holds up only the configs that have an approval to count.
    fn report(&self, error: &ApiError, readiness: &Readiness) {
        let was_checked = self.checked_after(None).is_some();
        let is_news =
            if was_checked { true } else { readiness.set_unready(PART, &error.to_string()) };
        if is_news {
            tracing::error!("cannot check {PART}: {error}");
        }
    }

    /// The result of a check that started after `time`, or of any check without one.
    pub async fn proof_after(&self, time: Option<Instant>) -> Result<Proof, ApiError> {
        if let Some(proof) = self.checked_after(time) {
            return Ok(proof);
        }
        let _alone = self.one_at_a_time.lock().await;
        if let Some(proof) = self.checked_after(time) {
            return Ok(proof);
        }
        let check = Box::pin(in_time(self.check())).await?;
        let proof = check.proof.clone();
        let earlier = self.last_check.lock().replace(check);
        if earlier.is_none_or(|earlier| earlier.proof != proof) {
            self.announce(&proof);
        }
        Ok(proof)
    }

    fn checked_after(&self, time: Option<Instant>) -> Option<Proof> {
        let last = self.last_check.lock();
        last.as_ref().filter(|check| Some(check.started) >= time).map(|check| check.proof.clone())
    }

    fn announce(&self, proof: &Proof) {
        match proof {
            Proof::Since(since) => tracing::info!(%since, "{PART} is in force"),
            Proof::Missing(why) => {
                tracing::error!("no approval counts, as {why}; install the admission policies");
                self.found_missing.notify_one();
            }
        }
        (self.on_change)();
    }

    async fn check(&self) -> kube::Result<Check> {
        let started = Instant::now();
        let finding = probe(&self.client).await?;
        let last = self.last_check.lock().clone();
        let proof = match last {
            Some(last) if last.finding == finding => last.proof,
            _ => self.record(&finding).await?,
        };
        Ok(Check { started, finding, proof })
    }

    async fn record(&self, finding: &Finding) -> kube::Result<Proof> {
        let identity = match finding {
            Finding::InForce { identity } => identity,
            Finding::Ineffective | Finding::Absent => "",
        };
        let state = state::record(&self.client, identity).await?;
        self.hash_key.get_or_init(|| state.hash_key);
        let missing =
            |why| Proof::Missing(format!("the ValidatingAdmissionPolicy {APPROVAL_POLICY} {why}"));
        Ok(match finding {
            Finding::Ineffective => missing("lets a forged approval through"),
            Finding::Absent => missing("or its binding is missing"),
            Finding::InForce { .. } => {
                // Nobody is asked to approve while an approval would still be too early.
                if state.is_new || state.since > Timestamp::now() {
                    sleep(state::MARGIN).await;
                }
                Proof::Since(state.since)
            }
        })
    }
}
