//! Bounds how much of something is in use at once, and one environment's share of it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::failure::{Failure, Reason};

/// The largest plan takes a fraction of a second, and so does sending it to a prompt client.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The amount that each environment holds.
type InUse = Arc<Mutex<HashMap<i64, usize>>>;

pub struct Capacity {
    total: usize,
    in_use: InUse,
    /// The messages for an environment that holds its quarter, and for when nothing is left.
    share_used: &'static str,
    all_used: &'static str,
}

/// Given back when it is dropped.
pub struct Slot {
    environment: i64,
    amount: usize,
    in_use: InUse,
}

impl Capacity {
    /// Counts large plans.
    pub fn for_plans(total: usize) -> Self {
        Self {
            total,
            in_use: InUse::default(),
            share_used: "this environment is computing too many large plans",
            all_used: "plan computation is at capacity",
        }
    }

    /// Counts the bytes of requests and replies on their way.
    pub fn for_transfers(total: usize) -> Self {
        Self {
            total,
            in_use: InUse::default(),
            share_used: "this environment's clients are sending or reading too much at once",
            all_used: "the service is sending and receiving too much at once",
        }
    }

    /// While any room is left the whole amount is given, so nothing is too large to ever get it.
    pub fn take(&self, environment: i64, amount: usize) -> Result<Slot, Failure> {
        let mut in_use = self.in_use.lock();
        let all: usize = in_use.values().sum();
        let own = in_use.entry(environment).or_default();
        let refusal = if *own >= (self.total / 4).max(1) {
            Reason::RateLimited.because(self.share_used)
        } else if all >= self.total {
            Reason::ServiceUnavailable.because(self.all_used)
        } else {
            *own += amount;
            return Ok(Slot { environment, amount, in_use: self.in_use.clone() });
        };
        Err(refusal.retry_after(RETRY_AFTER))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *self.in_use.lock().entry(self.environment).or_default() -= self.amount;
    }
}
