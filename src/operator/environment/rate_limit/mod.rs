//! When an environment may be called, and whose turn it is. No I/O and no clock.
//!
//! Every KeenauthEnvironment for one real environment has the same [`RateLimit`].

mod lane;
mod limit;
mod pacing;
mod pauses;
mod queue;
mod shares;

pub use lane::Lane;
pub use limit::{Holds, RateLimit, SLOW_PLAN, SharedRateLimit};
pub use pacing::{BURST, PACE};
