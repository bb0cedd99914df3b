//! Leader election on a Lease. It only saves work: every write checks a `resourceVersion`, so two
//! replicas that both believe that they lead do no harm.

use std::{net::SocketAddr, time::Duration};

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::ApiError;
use crate::cluster::Collection;

const NAME: &str = "keenauth-operator";
/// How long the others wait for a Lease that has stopped changing.
const DURATION: Duration = Duration::from_secs(15);
/// How long a leader goes on without a renewal. It is less, so that it stops first.
const DEADLINE: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);

pub struct Candidate {
    client: Client,
    identity: String,
    seen_version: Option<String>,
    /// Since when the Lease has had that version, by our own clock. Clocks are never compared.
    seen_since: Instant,
}

impl Candidate {
    /// A container that restarts in its pod has the same identity, and so leads again at once.
    pub fn new(client: Client, listens_on: SocketAddr) -> Self {
        let host =
            std::env::var("HOSTNAME").unwrap_or_else(|_| format!("{:016x}", fastrand::u64(..)));
        let identity = format!("{host}_{}", listens_on.port());
        Self { client, identity, seen_version: None, seen_since: Instant::now() }
    }

    /// Never returns. After each try it tells `report` whether this replica leads.
    pub async fn campaign(&mut self, report: impl Fn(bool)) {
        let mut leads_until = None;
        loop {
            let started = Instant::now();
            let deadline = leads_until.unwrap_or(started + DEADLINE);
            match timeout_at(deadline, self.try_to_lead()).await {
                Ok(Ok(true)) => leads_until = Some(started + DEADLINE),
                Ok(Ok(false)) => leads_until = None,
                Ok(Err(ApiError::Outdated { .. })) | Err(_) => {}
                Ok(Err(error)) => tracing::warn!("cannot use the Lease {NAME}: {error}"),
            }
            leads_until = leads_until.filter(|until| *until > Instant::now());
            report(leads_until.is_some());
            let next_try = started + INTERVAL;
            sleep_until(leads_until.map_or(next_try, |until| until.min(next_try))).await;
        }
    }

    async fn try_to_lead(&mut self) -> Result<bool, ApiError> {
        let mut lease = self.read().await?;
        if self.seen_version != lease.metadata.resource_version {
            self.seen_version = lease.metadata.resource_version.clone();
            self.seen_since = Instant::now();
        }
        let spec = lease.spec.get_or_insert_default();
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let now = Some(MicroTime(Timestamp::now()));
        if holder != self.identity {
            if !holder.is_empty() && self.seen_since.elapsed() < DURATION {
                return Ok(false);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count + 1));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(DURATION.as_secs() as i32);
        self.write(lease).await?;
        Ok(true)
    }

    /// Lets another replica take over without waiting.
    pub async fn resign(self) {
        timeout(INTERVAL, self.release()).await.ok();
    }

    async fn release(&self) -> kube::Result<()> {
        let mut lease = self.read().await?;
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            return Ok(());
        }
        spec.holder_identity = None;
        self.write(lease).await
    }

    /// An empty one if there is none.
    async fn read(&self) -> kube::Result<Lease> {
        let leases = Collection::of::<Lease>(&self.client, Some(self.client.default_namespace()));
        Ok(leases.get_parsed(NAME).await?.unwrap_or_default())
    }

    async fn write(&self, mut lease: Lease) -> kube::Result<()> {
        let leases = Api::default_namespaced(self.client.clone());
        lease.metadata.name = Some(NAME.into());
        match lease.metadata.resource_version {
            Some(_) => leases.replace(NAME, &PostParams::default(), &lease).await?,
            None => leases.create(&PostParams::default(), &lease).await?,
        };
        Ok(())
    }
}
