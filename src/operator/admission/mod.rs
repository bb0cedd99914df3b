//! The proof that the admission policy behind every approval is in force.

pub mod proof;
