//! Faults in the middle of a reply that the proxy streams, such as a watch.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures::stream;
use serde_json::json;
use tokio::sync::watch;

use super::Request;

type Filter = Arc<dyn Fn(&Request) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Streams {
    stalled: watch::Sender<Option<Filter>>,
    /// Each send expires the watches that are open then.
    expiry: watch::Sender<()>,
}

impl Streams {
    /// Passes on nothing more of the replies to the requests that `is_it` picks, not even their
    /// end, and leaves their connections open. A new request still gets its headers.
    pub fn stall(&self, is_it: impl Fn(&Request) -> bool + Send + Sync + 'static) {
        self.stalled.send_replace(Some(Arc::new(is_it)));
    }

    /// Passes on what was stalled.
    pub fn resume(&self) {
        self.stalled.send_replace(None);
    }

    /// Ends each open watch as the API server ends one that is too old, which calls for a new list.
    pub fn expire_watches(&self) {
        self.expiry.send_replace(());
    }

    pub(super) fn body(&self, request: Arc<Request>, upstream: reqwest::Response) -> Body {
        let (stalled, expiry) = (self.stalled.subscribe(), self.expiry.subscribe());
        let stream = Stream { request, upstream: Some(upstream), stalled, expiry };
        Body::from_stream(stream::unfold(stream, |mut stream| async {
            let chunk = stream.next_chunk().await;
            stream.wait_while_stalled().await;
            Some((chunk?, stream))
        }))
    }
}

struct Stream {
    request: Arc<Request>,
    /// `None` once it has expired.
    upstream: Option<reqwest::Response>,
    stalled: watch::Receiver<Option<Filter>>,
    expiry: watch::Receiver<()>,
}

impl Stream {
    async fn next_chunk(&mut self) -> Option<reqwest::Result<Bytes>> {
        tokio::select! {
            chunk = self.upstream.as_mut()?.chunk() => chunk.transpose(),
            Ok(()) = self.expiry.changed(), if self.request.watches("") => {
                self.upstream = None;
                Some(Ok(expired_event()))
            }
        }
    }

    async fn wait_while_stalled(&mut self) {
        let flows = |filter: &Option<Filter>| !filter.as_ref().is_some_and(|it| it(&self.request));
        self.stalled.wait_for(flows).await.ok();
    }
}

fn expired_event() -> Bytes {
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure", "code": 410,
        "reason": "Expired", "message": "too old resource version",
    });
    format!("{}\n", json!({"type": "ERROR", "object": status})).into()
}
