//! What the operator knows of the cluster and of each environment, and whom a change concerns.
//! No I/O.
//!
//! Our own writes are stored as they succeed, so a pass never sees older objects than the pass
//! before it wrote, and the watch's echo of a write wakes nobody.

mod contents;
mod effects;
mod kinds;
mod parse;
mod plan;
mod shared;

pub use contents::{Cache, Connected, Edit, Wakeups};
pub use effects::Cached;
pub use kinds::{ConfigMapVersion, FluxSource, Reference};
pub use parse::Parse;
pub use plan::{CachedPlan, PlanHead};
pub use shared::SharedCache;
