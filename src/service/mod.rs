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
mod state;
mod store;
mod transfers;
mod vault;

pub use permissions::Permission;
pub use quota::{Stage, Tier};
pub use state::{Clock, Options, Service};
pub use store::{KeyInfo, Store, StoreError};
