//! The reconcile of one KeenauthConfig: observe, decide and act, until no call is left to make.
//!
//! [`driver`] is that loop. It does all its I/O through the traits in [`io`], which `worker`
//! implements for the real world and the simulation for its own.

mod act;
mod call;
pub mod decide;
pub mod driver;
pub mod io;
mod live;
mod observe;
pub(super) mod worker;
