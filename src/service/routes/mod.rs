//! The calls, and what they share: who is calling, and keeping slow work off the async threads.

mod apply;
mod body;
mod export;
mod log;
mod openapi;
mod plans;

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{FromRequestParts, State},
    http::{
        HeaderValue,
        header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE},
        request::Parts,
    },
    middleware::map_response,
    response::{IntoResponse, Response},
    routing::{get, post},
};

use super::{
    Service,
    failure::{Failure, Reason},
    store::Caller,
};
use crate::document;

type Shared = State<Arc<Service>>;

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

fn json_bytes(body: Bytes) -> Response {
    ([(CONTENT_TYPE, "application/json")], body).into_response()
}

/// Runs what reads the store or computes a plan. It goes on to its end if the client leaves.
async fn blocking<T: Send + 'static>(
    service: &Arc<Service>,
    work: impl FnOnce(&Service) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let service = service.clone();
    let outcome = tokio::task::spawn_blocking(move || work(&service)).await;
    outcome.map_err(|_| Reason::InternalError.because("the service failed; its log says why"))?
}

/// The key is looked up for every request, so an admin command takes effect at once.
impl FromRequestParts<Arc<Service>> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(
        parts: &mut Parts,
        service: &Arc<Service>,
    ) -> Result<Self, Failure> {
        let header = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let key = match header.and_then(|header| header.split_once(' ')) {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => key.trim().to_owned(),
            _ => return Err(Reason::Unauthenticated.because("send `Authorization: Bearer KEY`")),
        };
        let caller =
            blocking(service, move |service| Ok(service.store.authenticate(&key)?)).await?;
        caller.ok_or_else(|| Reason::Unauthenticated.because("the key is invalid or revoked"))
    }
}
