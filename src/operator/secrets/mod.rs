//! Where secrets come from, and how they are remembered without their values.

pub mod hash_key;
pub mod sources;
