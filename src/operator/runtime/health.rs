//! `/healthz`, `/readyz` and `/metrics`.

use axum::{Router, routing::get};
use http::{StatusCode, header::CONTENT_TYPE};
use prometheus_client::encoding::prometheus_text;
use tokio::net::TcpListener;

use crate::operator::context::World;

pub async fn serve(listener: TcpListener, world: &'static World) {
    // It answers only while the runtime turns and the cache's lock is free.
    let alive = move || async move {
        drop(world.cache.read());
        "ok\n"
    };
    // A replica that does not lead is ready too, or a rolling update could never finish.
    let ready = move || async move {
        match world.gate.faults() {
            faults if faults.is_empty() => (StatusCode::OK, "ok\n".into()),
            faults => (StatusCode::SERVICE_UNAVAILABLE, faults),
        }
    };
    let metrics = move || async move {
        ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], world.metrics.encode(world))
    };
    let routes = Router::new()
        .route("/healthz", get(alive))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics));
    axum::serve(listener, routes).await.expect("it retries after an error");
}
