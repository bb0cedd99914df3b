//! What all requests share, and the options that it is made from.

use std::{path::PathBuf, sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{Store, StoreError, capacity::Capacity, transfers::Transfers, vault::Vault};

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
    pub(super) store: Store,
    pub(super) vault: Vault,
    pub(super) large_plans: Capacity,
    pub(super) transfers: Transfers,
    pub(super) options: Options,
}

impl Service {
    pub fn new(store: Store, options: Options) -> Result<Self, StoreError> {
        let vault = Vault::open(&options.key_file, store.any_secret()?)?;
        let large_plans = Capacity::for_plans(options.large_plans);
        Ok(Self { store, vault, large_plans, transfers: Transfers::new(), options })
    }

    pub(super) fn now(&self) -> Timestamp {
        (self.options.clock)()
    }
}
