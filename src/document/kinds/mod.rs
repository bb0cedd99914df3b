//! The kinds of resource. Each has one file, holding the table of its fields.

mod api;
mod application;
mod branding;
mod connection;
mod environment_settings;
mod identity_settings;
mod keys;
mod kind;
mod tables;

pub use keys::{KEY_PATTERN, SINGLETON_KEY, SYSTEM_API_KEY, is_valid_key};
pub use kind::{Kind, ResourceId};
