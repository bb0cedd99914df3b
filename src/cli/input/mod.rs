//! Makes one document of the files that a command is given, and remembers where each resource came
//! from, so that a problem can be given as file, line and column.

mod explain;
mod files;
mod manifests;
mod misread;
mod source;

pub use files::read_value;
pub use source::{Input, SourceArgs};
