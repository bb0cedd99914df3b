//! Where secrets come from, which of them a plan sends, and how they are remembered without their
//! values. No I/O.

mod hash_key;
pub mod rotation;
mod slots;
mod sources;

pub use hash_key::HashKey;
pub use slots::{Pins, Slot, Slots};
pub use sources::{LabelledSecret, NamedSecret, SecretSources};
