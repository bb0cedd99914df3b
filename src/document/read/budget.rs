//! What reading one document may cost, in all its parts together.

use crate::document::{Object, Value};

/// Room for the largest document with generous indentation, comments or UTF-16.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// A parser copies a string whole before it can be charged, so one string has its own limit. It
/// is above the size of the largest document.
pub(super) const MAX_STRING_BYTES: usize = 12 << 20;
/// What a value takes in memory. Text counts as one more value for each so many bytes.
const VALUE_BYTES: usize = 24;
/// A file is in memory beside its values, so its text beyond this counts as values too.
const FREE_FILE_BYTES: usize = 32 << 20;

/// Time and memory are in proportion to these: the text, and about 50 bytes for each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadLimits {
    /// Bytes that are read, unpacked or repeated by an alias.
    pub text_bytes: usize,
    /// Values and field names, with aliases expanded. Long text counts as several.
    pub values: usize,
}

impl ReadLimits {
    /// A usual document of 10 MiB has about half as many values.
    pub const FULL: Self = Self { text_bytes: MAX_TEXT_BYTES, values: 2_000_000 };
    pub(super) const NONE: Self = Self { text_bytes: usize::MAX, values: usize::MAX };
}

/// The limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error("it is larger than {}", in_units(*.0))]
    Text(usize),
    #[error("the parts hold more than {} of text", in_units(*.0))]
    TotalText(usize),
    #[error("the document holds more than {0} values and names; plan fewer kinds at once")]
    Values(usize),
    #[error(
        "one value is longer than {}, and so than a whole document",
        in_units(MAX_STRING_BYTES)
    )]
    String,
    #[error("its aliases expand to more than a document may hold")]
    Aliases,
}

/// A size for a message, rounded down.
pub fn in_units(bytes: usize) -> String {
    match bytes {
        0..0x400 => format!("{bytes} bytes"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

/// What is left of the limits.
#[derive(Debug)]
pub struct ReadBudget {
    limits: ReadLimits,
    left: ReadLimits,
    excess: Option<Excess>,
}

impl ReadBudget {
    pub fn new(limits: ReadLimits) -> Self {
        Self { limits, left: limits, excess: None }
    }

    /// Tells a refusal for size from any other, after a read has failed.
    pub fn excess(&self) -> Option<Excess> {
        self.excess
    }

    pub fn text_bytes_left(&self) -> usize {
        self.left.text_bytes
    }

    /// The most values that can still be read from `text`. Each takes two bytes of it or more.
    pub(super) fn most_values_in(&self, text: &str) -> usize {
        self.left.values.min(text.len() / 2)
    }

    /// The most bytes that the next string may take, with a margin for the parser to look ahead.
    pub(super) fn room_for_string(&self) -> usize {
        let affordable = self.left.values.saturating_mul(VALUE_BYTES);
        affordable.saturating_add(64 << 10).min(MAX_STRING_BYTES)
    }

    /// For a string that is longer than [`Self::room_for_string`].
    pub(super) fn refuse_string(&mut self) -> Excess {
        if self.room_for_string() == MAX_STRING_BYTES {
            self.refuse(Excess::String)
        } else {
            self.refuse(Excess::Values(self.limits.values))
        }
    }

    pub fn spend_text(&mut self, bytes: usize) -> Result<(), Excess> {
        let limit = self.limits.text_bytes;
        match self.left.text_bytes.checked_sub(bytes) {
            Some(left) => self.left.text_bytes = left,
            None if self.left.text_bytes == limit => return Err(self.refuse(Excess::Text(limit))),
            None => return Err(self.refuse(Excess::TotalText(limit))),
        }
        Ok(())
    }

    pub(super) fn spend_long_file(&mut self, text: &str) -> Result<(), Excess> {
        self.spend_values(text.len().saturating_sub(FREE_FILE_BYTES) / VALUE_BYTES)
    }

    #[inline]
    pub(super) fn spend_values(&mut self, count: usize) -> Result<(), Excess> {
        match self.left.values.checked_sub(count) {
            Some(left) => self.left.values = left,
            None => return Err(self.refuse(Excess::Values(self.limits.values))),
        }
        Ok(())
    }

    /// For a name, or a value that is text.
    #[inline]
    pub(super) fn spend_string(&mut self, text: &str) -> Result<(), Excess> {
        self.spend_values(string_weight(text))
    }

    /// An alias shares its anchor's memory, but whatever reads the document later sees a copy.
    pub(super) fn spend_alias(&mut self, value: &Value) -> Result<(), Excess> {
        let spent = self.spend_values(weight(value)).and_then(|()| self.spend_text(value.size()));
        spent.map_err(|_| self.refuse(Excess::Aliases))
    }

    /// For the members that a merge copies. Their lists and objects are shared.
    pub(super) fn spend_copy(&mut self, object: &Object) -> Result<(), Excess> {
        let members = object.iter().map(|(name, value)| {
            string_weight(name) + value.as_str().map_or(0, |text| text.len() / VALUE_BYTES)
        });
        self.spend_values(members.sum())
    }

    #[cold]
    pub(super) fn refuse(&mut self, excess: Excess) -> Excess {
        *self.excess.insert(excess)
    }
}

#[inline]
fn string_weight(text: &str) -> usize {
    1 + text.len() / VALUE_BYTES
}

/// What a value counts for in [`ReadLimits::values`].
pub fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => string_weight(text),
        Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
        Value::Object(object) => {
            let members = object.iter().map(|(name, value)| string_weight(name) + weight(value));
            1 + members.sum::<usize>()
        }
        _ => 1,
    }
}
