//! Compares a document with an environment's state. No I/O, no async, no clock.
//!
//! [`compute`] gives the API's [`Plan`]. A [`Changeset`] is what a person reviews: it is built
//! from a plan, whoever computed it, and carries the risk. A [`Record`] binds a changeset to a
//! config and an environment, and its hash is the [`Digest`] that is approved.

mod changeset;
mod compute;
mod diff;
mod hide;
mod record;
mod references;
mod renames;
mod risk;
mod secret_writes;
mod state;
mod types;
mod undo;

pub use changeset::{Changeset, Step};
pub use compute::{compute, doomed, matches_export};
pub use hide::random_hash;
pub use record::{Digest, Record, RecordError};
pub use references::{
    BrokenReference, CheckOptions, broken_references, check, check_with, kinds_read, still_holds,
};
pub use renames::{KeptRename, kept_renames};
pub use risk::{Assessment, Risk};
pub use secret_writes::{SecretReason, SecretWrite, secret_writes};
pub use state::{State, Stored};
pub use types::{Action, Change, FieldChange, Op, Plan, SECRET_REQUIRED, Summary, Warning};
