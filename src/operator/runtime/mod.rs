//! What any controller needs. Nothing here knows of configs or plans.

mod api_error;
mod backoff;
pub mod health;
mod lease;
mod metrics;
mod readiness;
mod scheduler;
mod store;
pub mod watch;
mod weak_map;
mod writer;

pub use api_error::{ApiError, explain};
pub use backoff::{Backoff, LONGEST_WAIT};
pub use lease::Candidate;
pub use metrics::{Metrics, add_gauge};
pub use readiness::Readiness;
pub use scheduler::{NewTasks, Scheduler, Wakeup};
pub use store::{ListMark, Refers, Store};
pub use weak_map::WeakMap;
pub use writer::{Urgency, Writer};
