//! The waits between the tries of anything that fails.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// For messages, which then stay the same from one try to the next.
pub const LONGEST_WAIT: &str = "30 seconds";
const FIRST: Duration = Duration::from_millis(200);
/// Jitter adds up to as much again.
const LAST: Duration = Duration::from_secs(15);

/// Doubling waits with jitter. It is boxed, since every config has some and nearly all are unused.
#[derive(Debug, Default)]
pub struct Backoff(Option<Box<ExponentialBackoff>>);

impl Backoff {
    pub fn next_wait(&mut self) -> Duration {
        let waits = self.0.get_or_insert_with(|| {
            let doubling = ExponentialBuilder::new().with_min_delay(FIRST).with_max_delay(LAST);
            Box::new(doubling.without_max_times().with_jitter().build())
        });
        waits.next().unwrap_or(LAST)
    }

    pub fn reset(&mut self) {
        self.0 = None;
    }
}
