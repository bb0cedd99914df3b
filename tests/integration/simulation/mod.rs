//! The operator's own cache, driver and `decide`, on a clock of ours, between models of the API
//! server and of the environment.
//!
//! A reconcile stops at each wait, read, write and call, and anything can happen there. Watches lag
//! and stall. Configs are woken as the operator wakes them and never otherwise, so a missed wake-up
//! shows as a config that does not settle.

mod cluster;
mod effects;
mod environment;
mod invariants;
mod io;
mod long_runs;
mod operator;
mod orders;
mod stored;
mod watches;
