//! The `keenauth-operator` command.

use std::{net::SocketAddr, process::ExitCode};

use anyhow::Result;
use clap::Parser;

use super::run::{Options, run};
use crate::daemon::{Log, LogFormat, stop_signal};

/// Its work is waiting for others, and each thread costs memory, however many cores a node has.
const THREADS: usize = 2;

/// Turns each KeenauthConfig into a KeenauthPlan, and applies what a person approved
///
/// It uses the usual kubeconfig or its pod's service account, and that one's namespace as its own.
/// Logs go to standard error, and audit records to standard output.
#[derive(Debug, Parser)]
#[command(name = "keenauth-operator", version)]
struct Command {
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8080")]
    listen: SocketAddr,
    /// Work only while holding the Lease, so that several replicas can run
    #[arg(long)]
    leader_elect: bool,
    /// Watch only this namespace; give it once for each
    #[arg(long, value_name = "NAMESPACE", value_delimiter = ',')]
    watch_namespace: Vec<String>,
    /// How to write log lines
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    log_format: LogFormat,
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    let log = Log::start(command.log_format);
    let log_of_hook = log.clone();
    // A task that panicked would leave its config unattended while the process looks healthy.
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        log_of_hook.flush();
        std::process::exit(101);
    }));
    command.run().map_or_else(
        |error| {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

impl Command {
    fn run(self) -> Result<()> {
        let Self { listen, leader_elect, watch_namespace: mut namespaces, .. } = self;
        namespaces.sort();
        namespaces.dedup();
        let options = Options { listen, leader_elect, namespaces };
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(THREADS).enable_all().build()?;
        let result = runtime.block_on(async { run(options, stop_signal()?).await });
        // A plain drop would wait for any document that is still being parsed.
        runtime.shutdown_background();
        result
    }
}
