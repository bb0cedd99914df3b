//! Which config manages which resource, and what follows for drift and prune. No I/O.
//!
//! A config's [`Claims`](crate::crd::Claims) are stored in its status. `listing` makes them follow
//! its document, `index` collects those of all configs, and `rivals` reads from that what the others
//! mean for one.

pub mod drift;
mod index;
pub mod listing;
mod peers;
pub mod prune;
pub mod rivals;
mod values;

pub use index::ClaimIndex;
pub use peers::Peers;
pub use values::{changed_claims, claims_of, hash_of, value_of};
