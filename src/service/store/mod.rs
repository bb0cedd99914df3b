//! The SQLite database: its files, its schema's version, and transactions.
//!
//! Each write is one transaction that is on the disk before it is acknowledged. Other processes,
//! such as the admin commands, may use the same database at the same time.

mod database;
mod db;
mod environments;
mod error;
mod keys;
mod log;
mod migrations;
mod plans;
mod private;
mod resources;
mod snapshot;

pub use database::Store;
pub use db::Db;
pub use environments::Environment;
pub use error::StoreError;
pub use keys::{Caller, KeyInfo};
pub use log::{Event, LogEntry};
pub use plans::StoredPlan;
pub use private::keep_private;
pub use resources::Edit;
