//! Kubernetes Events. They are sent in the background, and one that fails fails nothing else.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{api::events::v1::Event, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, PostParams},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until},
};

use crate::crd::{KeenauthConfig, KeenauthPlan};
use crate::operator::{
    config::act::{explain, in_time},
    config::decide::Notice,
    environment::rate_limit::backoff,
};

/// More than this wait only if the API server is away, and are then dropped.
const BACKLOG: usize = 10_000;
const ATTEMPTS: usize = 5;
/// An Event lets the writes that a person waits for go first, for at least and at most this long.
const COURTESY: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(10));

enum Message {
    Event(Instant, Box<Event>),
    Flush(oneshot::Sender<()>),
}

pub struct Events(mpsc::Sender<Message>);

impl Events {
    pub fn new(client: Client, is_busy: impl Fn() -> bool + Send + 'static) -> Self {
        let (sender, mut receiver) = mpsc::channel(BACKLOG);
        tokio::spawn(async move {
            while let Some(message) = receiver.recv().await {
                match message {
                    Message::Event(recorded, event) => {
                        sleep_until(recorded + COURTESY.0).await;
                        while is_busy() && recorded.elapsed() < COURTESY.1 {
                            sleep(COURTESY.0).await;
                        }
                        send(&client, &event).await;
                    }
                    Message::Flush(done) => drop(done),
                }
            }
        });
        Self(sender)
    }

    /// Events are on the config, which outlives its plans and is what people describe.
    pub fn record(&self, config: &KeenauthConfig, plan: Option<&KeenauthPlan>, notices: &[Notice]) {
        for Notice { reason, note, is_warning } in notices {
            tracing::info!(
                namespace = config.namespace(),
                config = config.name_any(),
                reason,
                "{note}"
            );
            let name = format!("{}.{:016x}", config.name_any(), Timestamp::now().as_nanosecond());
            let event = Event {
                metadata: ObjectMeta {
                    name: Some(name),
                    namespace: config.namespace(),
                    ..ObjectMeta::default()
                },
                regarding: Some(config.object_ref(&())),
                related: plan.map(|plan| plan.object_ref(&())),
                action: Some("Reconcile".into()),
                reason: Some(reason.clone()),
                note: Some(note.clone()),
                type_: Some(if *is_warning { "Warning" } else { "Normal" }.into()),
                event_time: Some(MicroTime(Timestamp::now())),
                reporting_controller: Some("keenauth-operator".into()),
                reporting_instance: Some("keenauth-operator".into()),
                ..Event::default()
            };
            self.0.try_send(Message::Event(Instant::now(), Box::new(event))).ok();
        }
    }

    /// Waits for those recorded so far.
    pub async fn flush(&self) {
        let (done, is_done) = oneshot::channel();
        self.0.send(Message::Flush(done)).await.ok();
        is_done.await.ok();
    }
}

async fn send(client: &Client, event: &Event) {
    let events: Api<Event> =
        Api::namespaced(client.clone(), &event.namespace().unwrap_or_default());
    for wait in backoff().take(ATTEMPTS) {
        match in_time(events.create(&PostParams::default(), event)).await {
            Ok(_) => return,
            // An earlier attempt got through.
            Err(kube::Error::Api(status)) if status.code == 409 => return,
            Err(error) if matches!(&error, kube::Error::Api(status) if status.code < 429) => {
                return tracing::warn!("cannot record an Event: {}", explain(&error));
            }
            Err(_) => sleep(wait).await,
        }
    }
}
