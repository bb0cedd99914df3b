//! `keenauth serve` and `keenauth admin`.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{Args, Subcommand, value_parser};
use jiff::{SignedDuration, Timestamp};
use tokio::net::TcpListener;

use crate::daemon::{self, Log, LogFormat};
use crate::service::{KeyInfo, Options, Permission, Service, Stage, Store, Tier};

/// Each may hold a database connection and a plan of up to 1 MiB.
const BLOCKING_THREADS: usize = 32;

#[derive(Args, Debug)]
pub struct Data {
    /// The folder that holds the service's database
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

#[derive(Args, Debug)]
pub struct Serve {
    #[command(flatten)]
    data: Data,
    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470")]
    listen: String,
    /// How long a plan can be applied, such as 90s or 1h
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    plan_ttl: Duration,
    /// The key that encrypts client secrets, made if missing [default: DIR/secrets.key]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// How long a client has for its headers, and again for its body and to read the reply
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    client_timeout: Duration,
    /// How many plans over 1 MiB may be under way at once; an environment gets a quarter
    #[arg(long, value_name = "N", default_value_t = 8)]
    #[arg(value_parser = value_parser!(u16).range(4..))]
    large_plans: u16,
    /// Create this environment if it is missing, with KEENAUTH_SECRET_KEY as a full key of it
    #[arg(long, value_name = "NAME")]
    bootstrap_environment: Option<String>,
}

#[derive(Subcommand, Debug)]
pub enum Admin {
    /// Create an environment, and print its id
    CreateEnvironment {
        name: String,
        #[command(flatten)]
        data: Data,
        /// Outside production the rate limit is a tenth
        #[arg(long, value_enum, default_value_t)]
        stage: Stage,
        /// Sets the rate limit
        #[arg(long, value_enum, default_value_t)]
        tier: Tier,
    },
    /// Create a key, and print it; its id is the part before the dot
    CreateKey {
        #[command(flatten)]
        data: Data,
        /// The environment that the key opens
        #[arg(long, value_name = "NAME")]
        environment: String,
        /// Such as config:read or connection:write; repeat it for more [default: all]
        #[arg(long, value_name = "P", value_delimiter = ',')]
        permission: Vec<Permission>,
    },
    /// List the keys' ids, environments and permissions
    ListKeys(Data),
    /// Make a key stop working
    RevokeKey {
        /// The key's id, or the key itself
        key_id: String,
        #[command(flatten)]
        data: Data,
    },
    /// Take an application's key, as a self-registered application would
    AddUnmanagedApplication {
        key: String,
        #[command(flatten)]
        data: Data,
        /// The environment that has the application
        #[arg(long, value_name = "NAME")]
        environment: String,
    },
    /// Copy the database to a new file, without the key file
    Backup {
        file: PathBuf,
        #[command(flatten)]
        data: Data,
    },
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(8760);
    let parsed = text.parse().ok().filter(|duration| allowed.contains(duration));
    parsed.map(SignedDuration::unsigned_abs).ok_or("must be from 1s to 8760h, such as 90s or 1h30m")
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let _log = Log::start(LogFormat::Text);
        let service = self.open()?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.max_blocking_threads(BLOCKING_THREADS).enable_all().build()?.block_on(async {
            let stop = daemon::stop_signal()?;
            let listener = TcpListener::bind(&self.listen).await;
            let listener = listener.with_context(|| format!("cannot listen on {}", self.listen))?;
            writeln!(io::stderr(), "listening on http://{}", listener.local_addr()?).ok();
            service.serve(listener, stop).await;
            Ok(())
        })
    }

    fn open(&self) -> Result<Service> {
        let store = Store::create(&self.data.data)?;
        if let Some(name) = &self.bootstrap_environment {
            let key = env::var("KEENAUTH_SECRET_KEY").ok();
            let key =
                key.context("--bootstrap-environment needs the key in KEENAUTH_SECRET_KEY")?;
            store.bootstrap(name, key.trim())?;
        }
        let options = Options {
            key_file: self.key_file.clone().unwrap_or_else(|| self.data.data.join("secrets.key")),
            plan_ttl: self.plan_ttl,
            client_timeout: self.client_timeout,
            large_plans: self.large_plans.into(),
            clock: Arc::new(Timestamp::now),
        };
        Ok(Service::new(store, options)?)
    }
}

impl Admin {
    pub fn run(self) -> Result<()> {
        let mut out = io::stdout();
        let open = |data: Data| Store::open(&data.data);
        match self {
            Self::CreateEnvironment { name, data, stage, tier } => {
                let id = Store::create(&data.data)?.create_environment(&name, stage, tier)?;
                writeln!(out, "{id}")?;
            }
            Self::CreateKey { data, environment, permission } => {
                writeln!(out, "{}", open(data)?.create_key(&environment, &permission)?)?;
            }
            Self::ListKeys(data) => {
                open(data)?
                    .keys()?
                    .iter()
                    .try_for_each(|key| writeln!(out, "{}", key_line(key)))?;
            }
            Self::RevokeKey { key_id, data } => open(data)?.revoke_key(key_id.trim())?,
            Self::AddUnmanagedApplication { key, data, environment } => {
                open(data)?.add_unmanaged_application(&environment, &key)?;
            }
            Self::Backup { file, data } => open(data)?.backup(&file)?,
        }
        Ok(())
    }
}

fn key_line(KeyInfo { id, environment, permissions, created_at, revoked }: &KeyInfo) -> String {
    let names: Vec<&str> = permissions.iter().map(Permission::as_str).collect();
    let permissions = if names.is_empty() { "all".into() } else { names.join(",") };
    let status = if *revoked { "revoked" } else { "active" };
    format!("{id}\t{environment}\t{status}\t{created_at:.0}\t{permissions}")
}
