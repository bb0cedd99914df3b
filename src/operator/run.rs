//! Starts every part, and stops them.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context as _;
use tokio::{net::TcpListener, time::timeout};

use super::{
    config,
    context::Context,
    environment, gauges,
    runtime::{Candidate, Readiness, Scheduler, health},
    watches,
};

/// How long a stop waits for applies under way. A pod has 30 seconds by default.
const GRACE: Duration = Duration::from_secs(15);

pub struct Options {
    pub listen: SocketAddr,
    pub leader_elect: bool,
    /// Empty means all.
    pub namespaces: Vec<String>,
}

pub async fn run(options: Options, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let listener = TcpListener::bind(options.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}; choose another --listen", options.listen))?;
    let address = listener.local_addr()?;
    let client = connect().await?;
    let namespace = client.default_namespace();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace, %address, "starting");

    let context = start(client.clone(), options.namespaces);
    tokio::spawn(health::serve(listener, context.clone()));
    let mut candidate = options.leader_elect.then(|| Candidate::new(client, address));
    // The Lease is renewed until the work has stopped.
    tokio::select! {
        () = lead(&context, candidate.as_mut()) => {}
        () = finish_after(stop, &context) => {}
    }
    if let Some(candidate) = candidate {
        candidate.resign().await;
    }
    Ok(())
}

async fn connect() -> anyhow::Result<kube::Client> {
    let config = kube::Config::infer().await;
    let mut config = config.context("cannot find a cluster; set KUBECONFIG, or run in a pod")?;
    // Each reconcile retries for itself, with what it observes by then.
    config.default_retry = false;
    kube::Client::try_from(config).context("cannot use the kubeconfig")
}

fn start(client: kube::Client, namespaces: Vec<String>) -> Arc<Context> {
    let (configs, new_configs) = Scheduler::new();
    let (environments, new_environments) = Scheduler::new();
    let context = Arc::new(Context::new(client, namespaces, configs, environments));
    watches::start(&context);

    let shared = context.clone();
    tokio::spawn(async move { shared.admission.keep_checking(&shared.readiness).await });
    let shared = context.clone();
    tokio::spawn(new_configs.spawn_each(move |wakeup| config::worker::run(shared.clone(), wakeup)));
    let shared = context.clone();
    let reconcile = move |wakeup| environment::reconcile::run(shared.clone(), wakeup);
    tokio::spawn(new_environments.spawn_each(reconcile));
    context
}

/// Never returns. Without a candidate, this replica is the only one.
async fn lead(context: &Context, candidate: Option<&mut Candidate>) {
    let set_leads = |leads: bool| {
        if leads != context.readiness.leads() {
            context.cache.edit(|cache, wakeups| cache.reconnect_all(wakeups));
            context.readiness.set_leads(leads);
            tracing::info!("{}", if leads { "leading" } else { "no longer leading" });
        }
    };
    match candidate {
        Some(candidate) => candidate.campaign(set_leads).await,
        None => set_leads(true),
    }
    std::future::pending().await
}

async fn finish_after(stop: impl Future<Output = ()>, context: &Context) {
    stop.await;
    let finish = async {
        context.readiness.stop().await;
        context.recorder.flush().await;
    };
    timeout(GRACE, finish).await.ok();
    context.audit.close().await;
}

impl health::Probes for Context {
    fn check_alive(&self) {
        drop(self.cache.read());
    }

    fn readiness(&self) -> &Readiness {
        &self.readiness
    }

    fn metrics(&self) -> String {
        gauges::encode(self)
    }
}
