//! Which config manages which resource, and what follows for drift and prune.

pub mod index;
pub mod peers;
