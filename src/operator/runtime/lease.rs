//! Leader election on a Lease. It only saves work: every write checks a `resourceVersion` and an
//! environment applies a plan once, so two replicas that both believe they lead do no harm.

use std::{net::SocketAddr, time::Duration};

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::operator::{
    config::act::{explain, is_outdated},
    context::World,
};

const NAME: &str = "keenauth-operator";
/// How long the others wait for a Lease that has stopped changing.
const DURATION: Duration = Duration::from_secs(15);
/// How long a leader goes on without a renewal. It is less, so that it stops first.
const DEADLINE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

pub struct Candidate {
    leases: Api<Lease>,
    identity: String,
    /// The Lease's version, and since when we have seen that one. Clocks are never compared.
    seen: (Option<String>, Instant),
}

impl Candidate {
    /// A container that restarts in its pod has the same identity, and so leads again at once.
    pub fn new(client: Client, listens_on: SocketAddr) -> Self {
        let host =
            std::env::var("HOSTNAME").unwrap_or_else(|_| format!("{:016x}", fastrand::u64(..)));
        let identity = format!("{host}_{}", listens_on.port());
        Self { leases: Api::default_namespaced(client), identity, seen: (None, Instant::now()) }
    }

    /// Never returns.
    pub async fn campaign(&mut self, world: &'static World) {
        let mut leads_until = None;
        loop {
            let started = Instant::now();
            match timeout_at(leads_until.unwrap_or(started + DEADLINE), self.try_to_lead()).await {
                Ok(Ok(leads)) => leads_until = leads.then_some(started + DEADLINE),
                Ok(Err(error)) if !is_outdated(&error) => {
                    tracing::warn!("cannot use the Lease {NAME}: {}", explain(&error));
                }
                _ => {}
            }
            leads_until.take_if(|until| *until <= Instant::now());
            world.lead(leads_until.is_some());
            sleep_until(leads_until.into_iter().fold(started + RETRY, Instant::min)).await;
        }
    }

    async fn try_to_lead(&mut self) -> kube::Result<bool> {
        let stored = self.leases.get_opt(NAME).await?;
        let mut lease = stored.clone().unwrap_or_default();
        if self.seen.0 != lease.metadata.resource_version {
            self.seen = (lease.metadata.resource_version.clone(), Instant::now());
        }
        let (spec, now) = (lease.spec.get_or_insert_default(), Some(MicroTime(Timestamp::now())));
        match spec.holder_identity.replace(self.identity.clone()).filter(|it| !it.is_empty()) {
            Some(holder) if holder == self.identity => {}
            Some(_) if self.seen.1.elapsed() < DURATION => return Ok(false),
            _ => {
                spec.acquire_time = now.clone();
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count + 1));
            }
        }
        (spec.renew_time, spec.lease_duration_seconds) = (now, Some(DURATION.as_secs() as i32));
        lease.metadata.name = Some(NAME.into());
        match stored {
            Some(_) => self.leases.replace(NAME, &PostParams::default(), &lease).await?,
            None => self.leases.create(&PostParams::default(), &lease).await?,
        };
        Ok(true)
    }

    /// Lets another replica take over without waiting.
    pub async fn resign(self) {
        let release = async {
            let mut lease = self.leases.get(NAME).await?;
            if lease.spec.get_or_insert_default().holder_identity.take() == Some(self.identity) {
                self.leases.replace(NAME, &PostParams::default(), &lease).await?;
            }
            kube::Result::Ok(())
        };
        timeout(RETRY, release).await.map(|_: kube::Result<()>| ()).ok();
    }
}
