//! What any controller needs: watches, a store, a scheduler, a lease, health and metrics.

pub mod health;
pub mod lease;
pub mod metrics;
pub mod raw;
pub mod readiness;
pub mod scheduler;
pub mod store;
pub mod watch;
