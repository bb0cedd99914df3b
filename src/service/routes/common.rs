//! What the calls share: who is calling, and keeping slow work off the async threads.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{FromRequestParts, State},
    http::{
        header::{AUTHORIZATION, CONTENT_TYPE},
        request::Parts,
    },
    response::{IntoResponse, Response},
};

use crate::service::{
    Service,
    failure::{Failure, Reason},
    store::Caller,
};

pub type Shared = State<Arc<Service>>;

pub fn json_bytes(body: Bytes) -> Response {
    ([(CONTENT_TYPE, "application/json")], body).into_response()
}

/// Runs what reads the store or computes a plan. It goes on to its end if the client leaves.
pub async fn blocking<T: Send + 'static>(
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
