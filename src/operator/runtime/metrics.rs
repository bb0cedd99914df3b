//! Prometheus metrics. No label holds a name that a user chose, so their number is bounded.

use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::{
    encoding::prometheus_text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::crd::{self, KeenauthConfig, Phase, Reason, names};
use crate::operator::{cache::Cache, context::World};

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    reconciles: Family<Labels<1>, Counter>,
    duration: Histogram,
    requests: Family<Labels<2>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let duration = Histogram::new(exponential_buckets(0.001, 4.0, 9));
        Self { reconciles: Family::default(), duration, requests: Family::default() }
    }
}

impl Metrics {
    pub fn reconciled(&self, reason: Reason, took: Duration) {
        self.reconciles.get_or_create(&[("reason", reason.to_string())]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    /// No status means that no usable answer came.
    pub fn request(&self, call: &str, status: Option<u16>) {
        let status = status.map_or("error".into(), |status| status.to_string());
        self.requests.get_or_create(&[("call", call.into()), ("status", status)]).inc();
    }

    pub fn encode(&self, world: &World) -> String {
        let mut registry = Registry::with_prefix("keenauth");
        registry.register(
            "reconciles",
            "Reconciles of a config, by the reason that each ended with",
            self.reconciles.clone(),
        );
        registry.register(
            "reconcile_duration_seconds",
            "How long a reconcile took, with its calls",
            self.duration.clone(),
        );
        registry.register(
            "environment_requests",
            "Requests to environments, by call and HTTP status",
            self.requests.clone(),
        );
        let leads = world.gate.leads();
        gauge(&mut registry, "leader", "Whether this replica does the work", leads.into());
        gauge(
            &mut registry,
            "approval_policy_proven",
            "Whether a forged approval is refused",
            world.policy.is_proven().into(),
        );
        // Only the leader counts objects, so that a sum over the replicas is right.
        match leads {
            true => count_objects(&mut registry, &world.cache.read()),
            false => count_objects(&mut registry, &Cache::default()),
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("writing to memory");
        text
    }
}

fn gauge(registry: &mut Registry, name: &str, help: &str, value: i64) {
    let gauge: Gauge = Gauge::default();
    gauge.set(value);
    registry.register(name, help, gauge);
}

fn tally<'a>(
    label: &'static str,
    all: impl Iterator<Item = String>,
    seen: impl Iterator<Item = String> + 'a,
) -> Family<Labels<1>, Gauge> {
    let family = Family::<_, Gauge>::default();
    for (value, count) in all.map(|value| (value, 0)).chain(seen.map(|value| (value, 1))) {
        family.get_or_create(&[(label, value)]).inc_by(count);
    }
    family
}

fn count_objects(registry: &mut Registry, cache: &Cache) {
    fn reason<'c>(config: &'c KeenauthConfig, type_: &str) -> Option<&'c str> {
        Some(&crd::condition(&config.status.as_ref()?.conditions, type_)?.reason)
    }
    let (configs, plans) =
        (|| cache.configs.iter().map(|(_, it)| it), || cache.plans.iter().map(|(_, it)| it));
    let phases = plans().filter_map(|plan| Some(plan.phase()?.to_string()));
    registry.register(
        "plans",
        "KeenauthPlans, by phase",
        tally("phase", Phase::ALL.iter().map(Phase::to_string), phases),
    );
    let reasons = || configs().filter_map(|config| config.reason());
    let by_reason = tally(
        "reason",
        Reason::ALL.iter().map(Reason::to_string),
        reasons().map(|it| it.to_string()),
    );
    registry.register("configs", "KeenauthConfigs, by the reason of Ready", by_reason);
    let with = |type_| configs().filter(|config| reason(config, type_).is_some()).count() as i64;
    gauge(registry, "configs_stalled", "KeenauthConfigs that need a fix", with(names::STALLED));
    gauge(
        registry,
        "configs_drifted",
        "KeenauthConfigs whose resources changed outside Git",
        with(names::DRIFTED),
    );
    let lacks = |config: &&std::sync::Arc<_>| {
        [names::READY, names::SECRET_REQUIRED]
            .iter()
            .any(|it| reason(config, it) == Some(Reason::SecretMissing.as_str()))
    };
    gauge(
        registry,
        "configs_missing_secrets",
        "KeenauthConfigs whose plan lacks a secret",
        configs().filter(lacks).count() as i64,
    );
    let waiting =
        plans().filter(|plan| matches!(plan.phase(), Some(Phase::Pending | Phase::Expired)));
    let oldest =
        waiting.filter_map(|plan| Some(plan.metadata.creation_timestamp.as_ref()?.0)).min();
    let age = oldest.map_or(0, |created| Timestamp::now().duration_since(created).as_secs().max(0));
    gauge(
        registry,
        "oldest_waiting_plan_age_seconds",
        "The age of the oldest plan that is Pending or Expired",
        age,
    );
}
