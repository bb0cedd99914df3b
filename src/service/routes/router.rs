//! Which function answers which call.

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderValue, header::CACHE_CONTROL},
    middleware::map_response,
    response::Response,
    routing::{get, post},
};

use super::{apply, export, log, openapi, plans};
use crate::{
    document,
    service::{Service, failure::Reason},
};

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/v1/config-plans", post(plans::create))
        .route("/v1/config-plans/{id}", get(plans::get))
        .route("/v1/config-plans/{id}/apply", post(apply::apply))
        .route("/v1/config-export", get(export::export))
        .route("/v1/management-log", get(log::page))
        .route("/config/schema/v1.json", get(async || Json(document::json_schema())))
        .route("/openapi.json", get(async || Json(openapi::description())))
        .route("/healthz", get(async || "ok\n"))
        .fallback(async || Reason::NotFound.because("there is no such call; check the URL"))
        .method_not_allowed_fallback(async || {
            Reason::MethodNotAllowed.because("this call takes another method; see `Allow`")
        })
        .layer(map_response(no_store))
        .with_state(service)
}

async fn no_store(mut response: Response) -> Response {
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
