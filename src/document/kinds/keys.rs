//! The keys of resources.

/// The key of every singleton.
pub const SINGLETON_KEY: &str = "default";
/// The key of the API that every environment has and no document may hold.
pub const SYSTEM_API_KEY: &str = "system";
/// What [`is_valid_key`] accepts, for schemas and messages.
pub const KEY_PATTERN: &str = "^[a-z0-9][a-z0-9_-]{0,63}$";

pub fn is_valid_key(key: &str) -> bool {
    let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    (1..=64).contains(&key.len()) && key.bytes().all(allowed) && !key.starts_with(['_', '-'])
}
