//! Turns text, as people save it, into values: JSON or YAML 1.2, in UTF-8 or UTF-16.
//!
//! Everything that is read for one document is charged to one [`ReadBudget`] as it is parsed. No
//! error quotes a value or a line of the text, since either may hold a secret.

mod budget;
mod builder;
mod error;
mod events;
mod json;
mod numbers;
mod older_yaml;
mod positions;
mod scalar;
mod text;
mod yaml;

pub(super) use budget::weight;
pub use budget::{Excess, MAX_TEXT_BYTES, ReadBudget, ReadLimits, in_units};
pub use builder::Parsed;
pub use error::{Position, TextError};
pub use json::{read_json, read_request};
pub use numbers::ALTERED_NUMBER;
pub use older_yaml::may_be_misread;
pub use positions::Positions;
pub use text::{decode, read_stream, read_text};
