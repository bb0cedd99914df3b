//! The log, on standard error.

use std::io::{self, IsTerminal};

use clap::ValueEnum;
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

use super::outlet::Outlet;

const BACKLOG_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Keep it until the process ends. Dropping it writes the last lines.
#[derive(Clone)]
pub struct Log(Outlet);

impl Log {
    /// Logs at the levels that `RUST_LOG` gives.
    pub fn start(format: LogFormat) -> Self {
        let levels = EnvFilter::builder()
            .with_default_directive(LevelFilter::INFO.into())
            .from_env_lossy()
            // It logs the whole of a reply that it cannot parse, and returns the error to us anyway.
            .add_directive("kube_client=off".parse().expect("a valid directive"));
        let outlet = Outlet::new(io::stderr(), BACKLOG_BYTES);
        let writer = outlet.clone();
        let log = tracing_subscriber::fmt()
            .with_env_filter(levels)
            .with_writer(move || writer.clone())
            .with_target(false);
        match format {
            LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).init(),
        }
        Self(outlet)
    }

    pub fn flush(&self) {
        self.0.drain();
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.flush();
    }
}
