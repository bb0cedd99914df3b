//! What is wrong with a document, and where.
//!
//! A message never quotes a value from the document: a mistyped field may hold a secret.

use std::{borrow::Cow, fmt, io::Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Required,
    Invalid,
    Duplicate,
    KindNotListed,
    SecretValue,
    UnresolvedReference,
    KeyInUse,
    StillReferenced,
    TooLarge,
    TooLong,
    TooDeep,
    Reserved,
    /// A code of the environment's that this version does not know.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub code: Code,
    #[serde(default)]
    pub pointer: String,
    #[serde(default)]
    pub message: String,
}

impl Problem {
    /// Whether another resource, rather than an edit here, could mend it.
    pub fn is_about_a_reference(&self) -> bool {
        matches!(self.code, Code::UnresolvedReference | Code::StillReferenced)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = if self.pointer.is_empty() { "the document" } else { &self.pointer };
        write!(f, "{place}: {} ({})", self.message, self.code)
    }
}

/// The first `limits::PROBLEMS` problems, and how many more there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems {
    pub listed: Vec<Problem>,
    pub unlisted: usize,
}

impl Problems {
    /// The message is built only if it will be listed, since a suggestion is costly.
    pub fn add(&mut self, code: Code, at: impl fmt::Display, message: impl FnOnce() -> String) {
        if self.listed.len() < limits::PROBLEMS {
            self.listed.push(Problem { code, pointer: within_limit(at), message: message() });
        } else {
            self.unlisted += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// `value` if nothing is wrong.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }
}

/// The pointer, or its nearest ancestor that is short enough.
fn within_limit(pointer: impl fmt::Display) -> String {
    let mut start = [0; limits::POINTER + 1];
    let mut free = &mut start[..];
    // It fails when the buffer is full, which spares writing out a long pointer.
    write!(free, "{pointer}").ok();
    let length = match free.len() {
        0 => memchr::memrchr(b'/', &start).unwrap_or(0),
        free => start.len() - free,
    };
    String::from_utf8_lossy(&start[..length]).into_owned()
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, problem) in self.listed.iter().enumerate() {
            write!(f, "{}{problem}", if index == 0 { "" } else { "; " })?;
        }
        if self.unlisted > 0 {
            write!(f, "; and {} more", self.unlisted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

/// A name for a message to repeat: whole, or the start of one that is too long to be a name.
pub fn abridged(name: &str) -> Cow<'_, str> {
    if name.len() <= limits::NAME {
        return name.into();
    }
    format!("{}…", &name[..name.floor_char_boundary(64)]).into()
}
