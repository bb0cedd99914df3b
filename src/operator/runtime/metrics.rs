//! Counts reconciles and requests. No label holds a name that a user chose, so the number of series
//! is bounded.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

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
    pub fn count_reconcile(&self, reason: &str, took: Duration) {
        self.reconciles.get_or_create(&[("reason", reason.into())]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    /// No status means that no usable answer came.
    pub fn count_request(&self, call: &str, status: Option<u16>) {
        let status = status.map_or("error".into(), |status| status.to_string());
        self.requests.get_or_create(&[("call", call.into()), ("status", status)]).inc();
    }

    pub fn add_to(&self, registry: &mut Registry) {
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
    }
}

pub fn add_gauge(registry: &mut Registry, name: &str, help: &str, value: i64) {
    registry.register(name, help, ConstGauge::new(value));
}
