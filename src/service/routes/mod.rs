//! The calls of the planning API.

mod apply;
mod body;
mod common;
mod export;
mod log;
mod openapi;
mod plans;
mod router;

pub use router::router;
