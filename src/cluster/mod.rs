//! What the operator and `kubectl keenauth` share, so that they see the same: a config's document,
//! a stored plan, and the API server's objects and errors.
//!
//! Only `collection`, `flux`, `load` and `load_plan` do I/O.

pub mod artifact;
pub mod assemble;
mod collection;
pub mod errors;
mod flux;
mod key;
pub mod load;
pub mod load_plan;
mod loaded;
pub mod names;
pub mod nulls;
pub mod preview;
mod raw;
pub mod stored;

pub use collection::{Collection, in_time};
pub use key::ObjectKey;
pub use loaded::Loaded;
pub use raw::{Raw, Unreadable, Version};
