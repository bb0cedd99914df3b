//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;

use axum::{Router, extract::State, response::IntoResponse, routing::get};
use http::{StatusCode, header::CONTENT_TYPE};
use prometheus_client::encoding::prometheus_text;
use tokio::net::TcpListener;

use super::Readiness;

/// What the process says about itself.
pub trait Probes: Send + Sync + 'static {
    /// Blocks if the process is deadlocked.
    fn check_alive(&self);
    fn readiness(&self) -> &Readiness;
    fn metrics(&self) -> String;
}

pub async fn serve(listener: TcpListener, probes: Arc<dyn Probes>) {
    let routes = Router::new()
        .route("/healthz", get(alive))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics));
    axum::serve(listener, routes.with_state(probes)).await.expect("it retries after an error");
}

async fn alive(State(probes): State<Arc<dyn Probes>>) -> &'static str {
    probes.check_alive();
    "ok\n"
}

/// A replica that does not lead is ready too, or a rolling update could never finish.
async fn ready(State(probes): State<Arc<dyn Probes>>) -> (StatusCode, String) {
    match probes.readiness().faults() {
        faults if faults.is_empty() => (StatusCode::OK, "ok\n".into()),
        faults => (StatusCode::SERVICE_UNAVAILABLE, faults),
    }
}

async fn metrics(State(probes): State<Arc<dyn Probes>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], probes.metrics())
}
