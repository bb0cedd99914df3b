//! The controller: it observes, decides and acts, with one task for each config and one for each
//! environment.
//!
//! - [`decide`] is pure, as are the ledger of claims and the request budget that it is told of.
//! - `watch` fills the `cache`, and `observe` reads one config's part of it.
//! - `worker` runs the passes, with `writer` for the API server and `connection` for Keenauth.
//! - `policy` proves the admission policy, and `lease` elects the replica that works.

mod admission;
mod cache;
mod claims;
pub mod command;
pub mod config;
mod context;
mod environment;
mod events;
mod runtime;
mod secrets;

pub use crate::cluster::{flux, key::Key, load as fetch};
pub use claims::index::{Ledger, Peers};
pub use environment::rate_limit::{Budget, Lane};
pub use secrets::{
    hash_key::HashKey,
    sources::{Labelled, Named, Supply},
};

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use tokio::{net::TcpListener, time::timeout};

use self::{
    admission::proof as policy,
    context::World,
    runtime::{health, lease::Candidate, watch},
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
    let mut config = kube::Config::infer()
        .await
        .context("cannot find a cluster; set KUBECONFIG, or run in a pod")?;
    // Each pass retries for itself, with what it observes by then.
    config.default_retry = false;
    let client = kube::Client::try_from(config).context("cannot use the kubeconfig")?;
    let (namespace, address) = (client.default_namespace(), listener.local_addr()?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace, %address, "starting");

    let world: &'static World = Box::leak(Box::new(World::new(client.clone(), options.namespaces)));
    watch::start(world);
    tokio::spawn(policy::keep_proving(world));
    tokio::spawn(health::serve(listener, world));
    let mut candidate = options.leader_elect.then(|| Candidate::new(client, address));
    let lead = async {
        match &mut candidate {
            Some(candidate) => candidate.campaign(world).await,
            None => world.lead(true),
        }
        std::future::pending::<()>().await
    };
    let stop = async {
        stop.await;
        timeout(GRACE, async { (world.gate.close().await, world.events.flush().await) }).await.ok();
    };
    tokio::select! {
        () = lead => {}
        () = stop => {}
    }
    if let Some(candidate) = candidate {
        candidate.resign().await;
    }
    Ok(())
}
