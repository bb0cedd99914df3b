//! What the service and the operator share as long-running processes: their output and their stop.

mod log;
mod outlet;
mod stop;

pub use log::{Log, LogFormat};
pub use outlet::Outlet;
pub use stop::stop_signal;
