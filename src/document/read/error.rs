//! Why text cannot be read, and where.

use std::fmt;

/// A place in a file. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct TextError {
    /// `None` if the fault is the whole file's.
    pub position: Option<Position>,
    pub cause: String,
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl TextError {
    pub(super) fn whole(cause: impl fmt::Display) -> Self {
        Self { position: None, cause: cause.to_string() }
    }

    pub(super) fn at(position: Position, cause: impl fmt::Display) -> Self {
        Self { position: Some(position), cause: cause.to_string() }
    }

    /// A fault at what follows `text`.
    pub(super) fn after(text: &str, cause: &str) -> Self {
        let lines = text.split('\n');
        let column = lines.clone().next_back().map_or(0, |line| line.chars().count()) as u64 + 1;
        Self::at(Position { line: lines.count() as u64, column }, cause)
    }

    /// Names what pasting often brings along, and a parser only stumbles over.
    pub(super) fn with_hint(mut self, text: &str) -> Self {
        let line = self.position.map_or(0, |position| position.line as usize);
        // YAML notices a key without its colon only on the next line.
        let near = Vec::from_iter(text.lines().take(line).skip(line.saturating_sub(2)));
        let start = near.last().map_or("", |line| line.trim_start());
        self.cause += if start.starts_with("```") {
            "; remove the Markdown fence"
        } else if start.starts_with("//") || start.starts_with("/*") {
            "; JSON has no comments, and YAML's start with #"
        } else if near.iter().any(|line| line.contains(":\u{a0}") || line.starts_with('\u{a0}')) {
            "; a no-break space stands where a plain one must"
        } else {
            ""
        };
        self
    }
}
