//! Reads, validates and normalises a configuration document. No I/O, no async.
//!
//! Documents are generic JSON ([`Value`]). What we know about each kind is one table in
//! [`kinds`], so kinds and fields that we do not know still pass through and compare.

mod compose;
mod envelope;
mod extras;
pub mod hidden;
pub mod kinds;
pub mod limits;
pub mod marker;
mod normalise;
mod placement;
pub mod pointer;
mod pool;
mod problem;
mod read;
mod schema;
pub mod secrets;
mod size;
mod suggestion;
pub mod table;
mod validate;
mod value;

pub use compose::{Override, apply_overrides, join};
pub use envelope::{Document, Oversize, Rejection, Resource, Strictness};
pub(crate) use extras::is_sops_file;
pub use kinds::{Kind, ResourceId};
pub(crate) use normalise::{sort_sets, with_defaults};
pub(crate) use pool::POOL;
pub(crate) use problem::abridged;
pub use problem::{Code, Problem, Problems};
pub(crate) use read::{
    ALTERED_NUMBER, Excess, Parsed, Position, Positions, ReadBudget, TextError, decode, in_units,
    may_be_misread, read_json, read_request, read_stream, read_text,
};
pub use read::{MAX_TEXT_BYTES, ReadLimits};
pub use schema::json_schema;
pub use suggestion::suggestion;
pub use value::{Object, Text, Value};
