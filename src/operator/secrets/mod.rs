//! Where secrets come from, and how they are remembered without their values.

mod hash_key;
mod sources;

pub use hash_key::HashKey;
pub use sources::{LabelledSecret, NamedSecret, SecretSources};
