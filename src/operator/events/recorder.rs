//! Kubernetes Events. They are sent in the background, and one that fails fails nothing else.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event as KubernetesEvent},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, PostParams},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until},
};

use super::Event;
use crate::{
    cluster::{errors::status_code, in_time},
    crd::KeenauthConfig,
    operator::runtime::{Backoff, Writer, explain},
};

/// More than this wait only if the API server is away, and are then dropped.
const BACKLOG: usize = 10_000;
const ATTEMPTS: usize = 5;
/// An Event lets the writes that a person waits for go first, for at least and at most this long.
const SHORTEST_DELAY: Duration = Duration::from_millis(20);
const LONGEST_DELAY: Duration = Duration::from_secs(10);
const REPORTER: &str = "keenauth-operator";

enum Message {
    Send { recorded: Instant, event: Box<KubernetesEvent> },
    Flush(oneshot::Sender<()>),
}

pub struct Recorder(mpsc::Sender<Message>);

impl Recorder {
    pub fn start(client: Client, writer: Arc<Writer>) -> Self {
        let (sender, mut receiver) = mpsc::channel(BACKLOG);
        tokio::spawn(async move {
            while let Some(message) = receiver.recv().await {
                match message {
                    Message::Send { recorded, event } => {
                        give_way(&writer, recorded).await;
                        send(&client, &event).await;
                    }
                    Message::Flush(done) => drop(done),
                }
            }
        });
        Self(sender)
    }

    /// Events are on the config, which outlives its plans and is what people describe.
    pub fn record(&self, config: &KeenauthConfig, plan: Option<ObjectReference>, events: &[Event]) {
        for Event { kind, note } in events {
            let (namespace, name) = (config.namespace(), config.name_any());
            tracing::info!(parent: None, namespace, config = name, reason = kind.as_str(), "{note}");
            let now = Timestamp::now();
            let event = KubernetesEvent {
                metadata: ObjectMeta {
                    name: Some(format!("{}.{:016x}", config.name_any(), now.as_nanosecond())),
                    namespace: config.namespace(),
                    ..ObjectMeta::default()
                },
                regarding: Some(config.object_ref(&())),
                related: plan.clone(),
                action: Some("Reconcile".into()),
                reason: Some(kind.as_str().into()),
                note: Some(note.clone()),
                type_: Some(if kind.is_warning() { "Warning" } else { "Normal" }.into()),
                event_time: Some(MicroTime(now)),
                reporting_controller: Some(REPORTER.into()),
                reporting_instance: Some(REPORTER.into()),
                ..KubernetesEvent::default()
            };
            self.0
                .try_send(Message::Send { recorded: Instant::now(), event: Box::new(event) })
                .ok();
        }
    }

    /// Waits for those recorded so far.
    pub async fn flush(&self) {
        let (done, is_done) = oneshot::channel();
        self.0.send(Message::Flush(done)).await.ok();
        is_done.await.ok();
    }
}

async fn give_way(writer: &Writer, recorded: Instant) {
    sleep_until(recorded + SHORTEST_DELAY).await;
    while writer.is_busy() && recorded.elapsed() < LONGEST_DELAY {
        sleep(SHORTEST_DELAY).await;
    }
}

async fn send(client: &Client, event: &KubernetesEvent) {
    let events = Api::namespaced(client.clone(), &event.namespace().unwrap_or_default());
    let mut backoff = Backoff::default();
    for _ in 0..ATTEMPTS {
        let Err(error) = in_time(events.create(&PostParams::default(), event)).await else {
            return;
        };
        match status_code(&error) {
            // An earlier attempt got through.
            Some(409) => return,
            Some(..429) => return tracing::warn!("cannot record an Event: {}", explain(&error)),
            _ => sleep(backoff.next_wait()).await,
        }
    }
}
