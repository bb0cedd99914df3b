//! `keenauth serve`: the planning API on a SQLite store.
//!
//! `server` owns the connections, `routes` turns each request into calls on the plan engine and
//! the [`Store`], and `quota`, `capacity` and `transfers` decide whether there is room for it.

mod capacity;
mod failure;
mod permissions;
mod quota;
mod routes;
mod server;
mod store;
mod transfers;
mod vault;

use std::{path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;

use capacity::Capacity;
pub use permissions::Permission;
pub use quota::{Stage, Tier};
pub use store::{KeyInfo, Store, StoreError};
use transfers::Transfers;
use vault::Vault;

/// The time that expiry, deletion and the rate limit go by.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub struct Options {
    /// The key that encrypts client secrets. It is created if no secret is stored yet.
    pub key_file: PathBuf,
    pub plan_ttl: Duration,
    /// How long a client has for its headers, and again for its body and to read the reply.
    pub client_timeout: Duration,
    /// How many large plans may be under way at once.
    pub large_plans: usize,
    pub clock: Clock,
}

pub struct Service {
    store: Store,
    vault: Vault,
    large_plans: Capacity,
    transfers: Transfers,
    options: Options,
}

impl Service {
    pub fn new(store: Store, options: Options) -> Result<Self, StoreError> {
        let vault = Vault::open(&options.key_file, store.any_secret()?)?;
        let large_plans = Capacity::for_plans(options.large_plans);
        Ok(Self { store, vault, large_plans, transfers: Transfers::new(), options })
    }

    fn now(&self) -> Timestamp {
        (self.options.clock)()
    }
}
