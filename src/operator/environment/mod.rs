//! A KeenauthEnvironment: its reconcile, its connection, its export and its rate limit.

pub mod connection;
pub mod rate_limit;
pub mod reconcile;
