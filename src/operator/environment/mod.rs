//! A KeenauthEnvironment: its reconcile, its connection, its export and its rate limit.

mod connect;
pub mod connection;
mod export_reader;
mod ignored;
pub mod rate_limit;
pub mod reconcile;
mod snapshot;

pub use snapshot::Snapshot;
