//! The HTTP client, and the one call that Keenauth documents. It never retries: callers know
//! what is safe to repeat.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822};
use reqwest::{
    Certificate, ClientBuilder, Method, RequestBuilder, Response,
    header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER},
    redirect::Policy,
};
use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

use super::{
    Body, Error, ErrorBody, PlanReply, PlanRequest, Refusal, body::parse_reply, error::chain,
};
use crate::{
    document::{Value, hidden},
    memory_budget::Turn,
};

const MAX_ERROR_BYTES: usize = 1 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(60);
/// A stored plan is deleted after 169 hours, so no quota can ask for a longer wait.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(169 * 3600);

/// Where an environment is, and the key to it.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub url: String,
    pub key: SecretString,
    /// Allows plain HTTP to a host other than loopback.
    pub insecure: bool,
    /// PEM certificates to trust instead of the system's.
    pub ca: Option<Vec<u8>>,
}

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("the URL is invalid: {0}")]
    Url(#[from] url::ParseError),
    #[error("the URL must be http(s)://HOST[:PORT][/PATH], with no user, query or fragment")]
    Form,
    #[error("plain http would show the key to the network; use https")]
    Plaintext,
    #[error("the key is empty, or holds spaces or characters that a key never has")]
    Key,
    #[error("the CA holds no PEM certificate")]
    Ca,
    #[error("cannot set up TLS: {}", chain(.0))]
    Tls(#[from] reqwest::Error),
}

#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    key: SecretString,
}

/// A client builder with our timeouts, which follows no redirect: one could
/// take a key or a secret to a host that nobody named.
pub fn http_builder() -> ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("keenauth/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(TIMEOUT)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl Client {
    pub fn new(endpoint: &Endpoint) -> Result<Self, EndpointError> {
        let base = Url::parse(endpoint.url.trim()).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => EndpointError::Form,
            other => other.into(),
        })?;
        let extras = !base.username().is_empty()
            || base.password().or(base.query()).or(base.fragment()).is_some();
        let loopback = is_loopback(&base);
        let mut builder = if loopback { http_builder().no_proxy() } else { http_builder() };
        match (base.scheme(), &endpoint.ca) {
            _ if extras => return Err(EndpointError::Form),
            // Loading the system's certificates takes longer than most calls do.
            ("http", _) if loopback || endpoint.insecure => builder = builder.tls_certs_only([]),
            ("http", _) => return Err(EndpointError::Plaintext),
            ("https", Some(pem)) => match Certificate::from_pem_bundle(pem) {
                Ok(roots) if !roots.is_empty() => builder = builder.tls_certs_only(roots),
                _ => return Err(EndpointError::Ca),
            },
            ("https", None) => {}
            _ => return Err(EndpointError::Form),
        }
        // A key that was saved with `echo` or an editor ends in a line break.
        let key = endpoint.key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(EndpointError::Key);
        }
        Ok(Self { http: builder.build()?, base, key: key.into() })
    }

    /// `POST /v1/config-plans`.
    pub async fn plan(&self, document: &Value, prune: bool) -> Result<PlanReply, Error> {
        let sent = document.clone();
        let serialize = move || serde_json::to_vec(&PlanRequest { document: &sent, prune });
        let body = Turn::small().await.run(serialize).await.expect("a value is always valid JSON");
        let request = self.request(Method::POST, &["config-plans"]);
        match self.send(request.header(CONTENT_TYPE, "application/json").body(body)).await {
            Err(Error::Refused(refusal)) => {
                let document = document.clone();
                let redact = move || without_hidden_values(refusal, &document);
                Err(Error::Refused(Turn::small().await.run(redact).await))
            }
            other => parse_reply(other?, PlanReply::from_json).await,
        }
    }

    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an http URL").pop_if_empty().push("v1").extend(path);
        self.http.request(method, url).bearer_auth(self.key.expose_secret())
    }

    /// Returns the reply if it is a success or 304.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let response = request.send().await?;
        let status = response.status().as_u16();
        if matches!(status, 200..300 | 304) {
            return Ok(response);
        }
        let retry_after = retry_after(response.headers(), Timestamp::now());
        let text = Body::read(response, MAX_ERROR_BYTES).await.unwrap_or_default().bytes;
        let text = String::from_utf8_lossy(&text).replace(self.key.expose_secret(), "[key]");
        let body: ErrorBody = serde_json::from_str(&text).unwrap_or_default();
        Err(Error::Refused(Box::new(Refusal { status, body, retry_after })))
    }
}

/// `Retry-After` is seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let date = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
            now.duration_until(date).try_into().unwrap_or_default()
        }
    };
    Some(wait.min(MAX_RETRY_AFTER))
}

/// An environment may quote the value that it refuses.
fn without_hidden_values(mut refusal: Box<Refusal>, document: &Value) -> Box<Refusal> {
    let ErrorBody { message, errors, .. } = &mut refusal.body;
    let messages = errors.iter_mut().map(|problem| &mut problem.message);
    hidden::redact(document, messages.chain([message]));
    refusal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-10-12T10:00:00Z".parse().unwrap();
        let wait = |text: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            retry_after(&headers, now).map(|wait| wait.as_secs())
        };
        assert_eq!(wait("120"), Some(120));
        assert_eq!(wait("Mon, 12 Oct 2026 10:02:00 GMT"), Some(120));
        assert_eq!(wait("Mon, 12 Oct 2026 09:00:00 GMT"), Some(0));
        assert_eq!(wait("18446744073709551615"), Some(169 * 3600));
        assert_eq!(wait("soon"), None);
    }

    #[test]
    fn plain_http_goes_only_to_loopback_unless_allowed() {
        let client = |url: &str, insecure| {
            Client::new(&Endpoint { url: url.into(), key: "key\n".into(), insecure, ca: None })
        };
        assert!(client("http://127.0.0.1:8470", false).is_ok());
        assert!(client("http://[::1]:8470/base/", false).is_ok());
        assert!(client("http://idp.example", true).is_ok());
        assert!(matches!(client("http://localhost.example", false), Err(EndpointError::Plaintext)));
        assert!(matches!(client("http://me:pw@localhost", false), Err(EndpointError::Form)));
        assert!(matches!(client("ftp://localhost", true), Err(EndpointError::Form)));
    }
}
