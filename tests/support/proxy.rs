//! A loopback HTTP proxy that records requests, and fails the ones that a test chooses.

use std::{
    future,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc,
    },
    time::Instant,
};

use anyhow::{Context, bail};
use axum::body::Body;
use http::{HeaderMap, Response, header};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use reqwest::{Certificate, Client, redirect::Policy};
use serde_json::Value;
use tokio::{
    net::TcpListener,
    runtime::{self, Runtime},
    task,
};

use super::{Reply, streams::Streams, wait_until};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    /// Whether it has this method, and a path that ends in `suffix`.
    pub fn is(&self, method: &str, suffix: &str) -> bool {
        self.method == method && self.path.ends_with(suffix)
    }

    /// Whether it asks the API server for a watch of `plural`. An empty one stands for any.
    pub fn watches(&self, plural: &str) -> bool {
        self.is("GET", plural) && self.query.contains("watch=true")
    }

    /// Whether it asks the API server to write a status.
    pub fn writes_status(&self) -> bool {
        self.method != "GET" && self.path.ends_with("/status")
    }

    /// The body, or null if that is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub at: Instant,
    pub request: Arc<Request>,
    /// The status that the caller got; `None` while it waits, or if it got no reply.
    pub status: Option<u16>,
}

pub enum Action {
    /// Forwards the request and streams the reply.
    Pass,
    /// Answers without forwarding.
    Answer(Reply),
    /// Forwards the request, reads the whole reply and sends what the function makes of it.
    Rewrite(Box<dyn FnOnce(Reply) -> Reply + Send>),
    /// The same, but forwards this request in place of the caller's.
    Replace(Box<Request>, Box<dyn FnOnce(Reply) -> Reply + Send>),
    /// Neither forwards nor answers, for as long as the caller waits.
    Hang,
    /// Closes the connection without forwarding.
    DropRequest,
    /// Forwards the request, and closes the connection once the reply has come.
    DropReply,
}

impl Action {
    pub fn rewrite(change: impl FnOnce(Reply) -> Reply + Send + 'static) -> Self {
        Self::Rewrite(Box::new(change))
    }

    /// Edits the reply's JSON body. A reply without one, such as a 304, is left as it is.
    pub fn edit_json(edit: impl FnOnce(&mut Value) + Send + 'static) -> Self {
        Self::rewrite(|mut reply| {
            if let Ok(mut body) = serde_json::from_slice::<Value>(&reply.body) {
                edit(&mut body);
                reply.body = body.to_string().into();
            }
            reply
        })
    }
}

type Rule = Arc<dyn Fn(&Request) -> Action + Send + Sync>;

struct Shared {
    upstream: String,
    client: Client,
    rule: Mutex<Rule>,
    records: Mutex<Vec<Record>>,
    streams: Streams,
}

/// Requests that [`Proxy::hold`] keeps back. They go on when this is dropped.
pub struct Held {
    has_one: Arc<AtomicBool>,
    _release: mpsc::Sender<()>,
}

impl Held {
    #[track_caller]
    pub fn wait_for_one(&self) {
        wait_until("a request to hold", || self.has_one.load(Ordering::Relaxed));
    }
}

pub struct Proxy {
    url: String,
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

impl Proxy {
    /// Passes everything to `upstream` until [`Proxy::on`] says otherwise.
    pub fn to(upstream: &str) -> Self {
        Self::trusting(upstream, None)
    }

    /// A server with nothing behind it.
    pub fn answering(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let proxy = Self::to("");
        proxy.on(move |request| Action::Answer(answer(request)));
        proxy
    }

    pub(super) fn trusting(upstream: &str, certificate: Option<Certificate>) -> Self {
        let client = Client::builder().no_proxy().redirect(Policy::none());
        let shared = Arc::new(Shared {
            upstream: upstream.into(),
            client: client.tls_certs_only(certificate).build().expect("an HTTP client"),
            rule: Mutex::new(Arc::new(|_| Action::Pass)),
            records: Mutex::default(),
            streams: Streams::default(),
        });
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("a runtime");
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound socket"));
        runtime.spawn(serve(listener, shared.clone()));
        Self { url, shared, runtime: Some(runtime) }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// Decides what happens to each request from now on. The rule may block.
    pub fn on(&self, rule: impl Fn(&Request) -> Action + Send + Sync + 'static) {
        *self.shared.rule.lock() = Arc::new(rule);
    }

    /// From now on does `action` to each request that passes [`Request::is`], and passes the rest.
    pub fn on_call(
        &self,
        method: &str,
        suffix: &str,
        action: impl Fn() -> Action + Send + Sync + 'static,
    ) {
        let (method, suffix) = (method.to_owned(), suffix.to_owned());
        self.on(move |request| if request.is(&method, &suffix) { action() } else { Action::Pass });
    }

    /// Does `fault` to the next `times` requests that `is_it` picks, and passes the rest.
    pub fn fail(
        &self,
        times: usize,
        is_it: impl Fn(&Request) -> bool + Send + Sync + 'static,
        fault: impl Fn() -> Action + Send + Sync + 'static,
    ) {
        let count = AtomicUsize::new(0);
        self.on(move |request| {
            let is_due = is_it(request) && count.fetch_add(1, Ordering::Relaxed) < times;
            if is_due { fault() } else { Action::Pass }
        });
    }

    /// From now on keeps back each request that passes [`Request::is`], and passes the rest.
    pub fn hold(&self, method: &str, suffix: &str) -> Held {
        let (release, released) = mpsc::channel();
        let released = Mutex::new(released);
        let held = Held { has_one: Arc::default(), _release: release };
        let has_one = held.has_one.clone();
        self.on_call(method, suffix, move || {
            has_one.store(true, Ordering::Relaxed);
            released.lock().recv().ok();
            Action::Pass
        });
        held
    }

    pub fn pass_all(&self) {
        self.on(|_| Action::Pass);
    }

    /// The replies that [`Action::Pass`] is passing on, and those that it will.
    pub fn streams(&self) -> &Streams {
        &self.shared.streams
    }

    /// Every request so far, in the order of arrival.
    pub fn records(&self) -> Vec<Record> {
        self.shared.records.lock().clone()
    }

    /// How many requests so far pass [`Request::is`].
    pub fn count(&self, method: &str, suffix: &str) -> usize {
        self.records().iter().filter(|record| record.request.is(method, suffix)).count()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        // A plain drop would wait for a rule that is still blocking.
        self.runtime.take().expect("dropped once").shutdown_background();
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else { continue };
        stream.set_nodelay(true).ok();
        let shared = shared.clone();
        let service = service_fn(move |request| handle(shared.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error makes hyper close the connection without a reply.
async fn handle(
    shared: Arc<Shared>,
    request: http::Request<Incoming>,
) -> anyhow::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let request = Arc::new(Request {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: head.headers,
        body: body.collect().await?.to_bytes().into(),
    });
    let index = {
        let mut records = shared.records.lock();
        records.push(Record { at: Instant::now(), request: request.clone(), status: None });
        records.len() - 1
    };
    let (rule, seen) = (shared.rule.lock().clone(), request.clone());
    let response = match task::spawn_blocking(move || rule(&seen)).await? {
        Action::Pass => {
            let upstream = shared.forward(&request, true).await?;
            let (status, headers) = (upstream.status().as_u16(), upstream.headers().clone());
            respond(status, headers, shared.streams.body(request, upstream))
        }
        Action::Answer(reply) => whole(reply),
        Action::Rewrite(change) => shared.rewrite(&request, change).await?,
        Action::Replace(other, change) => shared.rewrite(&other, change).await?,
        Action::Hang => future::pending().await,
        Action::DropRequest => bail!("the request is dropped"),
        Action::DropReply => {
            shared.forward(&request, false).await?;
            bail!("the reply is dropped")
        }
    };
    shared.records.lock()[index].status = Some(response.status().as_u16());
    Ok(response)
}

impl Shared {
    async fn rewrite(
        &self,
        request: &Request,
        change: Box<dyn FnOnce(Reply) -> Reply + Send>,
    ) -> anyhow::Result<Response<Body>> {
        let reply = read(self.forward(request, false).await?).await?;
        Ok(whole(task::spawn_blocking(move || change(reply)).await?))
    }

    async fn forward(
        &self,
        request: &Request,
        compress: bool,
    ) -> anyhow::Result<reqwest::Response> {
        let url = format!("{}{}?{}", self.upstream, request.path, request.query);
        let mut headers = request.headers.clone();
        headers.remove(header::HOST);
        // A request that stands in for another has a body of its own length.
        headers.remove(header::CONTENT_LENGTH);
        if !compress {
            headers.remove(header::ACCEPT_ENCODING);
        }
        let forwarded = self.client.request(request.method.parse()?, url.trim_end_matches('?'));
        forwarded.headers(headers).body(request.body.clone()).send().await.context("forwarding")
    }
}

async fn read(upstream: reqwest::Response) -> reqwest::Result<Reply> {
    let (status, headers) = (upstream.status().as_u16(), upstream.headers().clone());
    Ok(Reply { status, headers, body: upstream.bytes().await?.into() })
}

fn whole(reply: Reply) -> Response<Body> {
    respond(reply.status, reply.headers, reply.body.into())
}

fn respond(status: u16, mut headers: HeaderMap, body: Body) -> Response<Body> {
    // hyper frames the body itself.
    headers.remove(header::CONTENT_LENGTH);
    headers.remove(header::TRANSFER_ENCODING);
    let mut response = Response::builder().status(status).body(body).expect("a valid status");
    *response.headers_mut() = headers;
    response
}
