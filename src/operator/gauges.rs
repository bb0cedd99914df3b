//! The page at `/metrics`: the runtime's counters, and gauges worked out from the cache.

use jiff::Timestamp;
use prometheus_client::{
    encoding::prometheus_text,
    metrics::{counter::ConstCounter, family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{cache::Cache, context::Context, runtime::add_gauge};
use crate::crd::{self, KeenauthConfig, Phase, Reason, names};

pub fn encode(context: &Context) -> String {
    let mut registry = Registry::with_prefix("keenauth");
    context.metrics.add_to(&mut registry);
    add_process(&mut registry, context);
    // Only the leader counts objects, so that a sum over the replicas is right.
    if context.readiness.leads() {
        add_objects(&mut registry, &context.cache.read());
    } else {
        add_objects(&mut registry, &Cache::default());
    }
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).expect("writing to memory");
    text
}

fn add_process(registry: &mut Registry, context: &Context) {
    let leads = context.readiness.leads().into();
    add_gauge(registry, "leader", "Whether this replica does the work", leads);
    let is_proven = context.admission.is_proven().into();
    add_gauge(
        registry,
        "approval_policy_proven",
        "Whether a forged approval is refused",
        is_proven,
    );
    let waiting = context.audit.waiting() as i64;
    add_gauge(registry, "audit_records_waiting", "Audit records that nobody has read yet", waiting);
    let lost = ConstCounter::new(context.audit.lost());
    registry.register("audit_records_lost", "Audit records that could not be written", lost);
}

fn add_objects(registry: &mut Registry, cache: &Cache) {
    add_plans(registry, cache);
    add_configs(registry, cache);
}

fn add_plans(registry: &mut Registry, cache: &Cache) {
    let plans = || cache.plans.iter().map(|(_, plan)| plan);
    let by_phase = count_by("phase", Phase::ALL, plans().filter_map(|plan| plan.phase()));
    registry.register("plans", "KeenauthPlans, by phase", by_phase);

    let waiting =
        plans().filter(|plan| matches!(plan.phase(), Some(Phase::Pending | Phase::Expired)));
    let oldest = waiting.filter_map(|plan| plan.created_at).min();
    let age = oldest.map_or(0, |created| Timestamp::now().duration_since(created).as_secs().max(0));
    let help = "The age of the oldest plan that is Pending or Expired";
    add_gauge(registry, "oldest_waiting_plan_age_seconds", help, age);
}

fn add_configs(registry: &mut Registry, cache: &Cache) {
    let configs = || cache.configs.iter().map(|(_, config)| config);
    let reasons = configs().filter_map(|config| config.reason());
    let by_reason = count_by("reason", Reason::ALL.iter().copied(), reasons);
    registry.register("configs", "KeenauthConfigs, by the reason of Ready", by_reason);

    let having =
        |type_| configs().filter(|config| reason_of(config, type_).is_some()).count() as i64;
    add_gauge(
        registry,
        "configs_stalled",
        "KeenauthConfigs that need a fix",
        having(names::STALLED),
    );
    let help = "KeenauthConfigs whose resources changed outside Git";
    add_gauge(registry, "configs_drifted", help, having(names::DRIFTED));
    let lacking = configs().filter(|config| lacks_a_secret(config)).count() as i64;
    add_gauge(
        registry,
        "configs_missing_secrets",
        "KeenauthConfigs whose plan lacks a secret",
        lacking,
    );
}

fn reason_of<'c>(config: &'c KeenauthConfig, type_: &str) -> Option<&'c str> {
    Some(&crd::condition(&config.status.as_ref()?.conditions, type_)?.reason)
}

fn lacks_a_secret(config: &KeenauthConfig) -> bool {
    let missing = Some(Reason::SecretMissing.as_str());
    reason_of(config, names::READY) == missing
        || reason_of(config, names::SECRET_REQUIRED) == missing
}

/// Every value has a series, even if nothing has that value.
fn count_by<T: ToString>(
    label: &'static str,
    every_value: impl IntoIterator<Item = T>,
    seen: impl Iterator<Item = T>,
) -> Family<[(&'static str, String); 1], Gauge> {
    let family = Family::<_, Gauge>::default();
    for value in every_value {
        family.get_or_create(&[(label, value.to_string())]).set(0);
    }
    for value in seen {
        family.get_or_create(&[(label, value.to_string())]).inc();
    }
    family
}
