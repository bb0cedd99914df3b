//! The text that stands for a hidden value in a stored plan: `⟦hidden:HASH⟧`.
//!
//! It is text, so that risk and differences treat it as they would the value.

use super::{
    Value,
    hidden::{self, HIDDEN, Surroundings},
};

const OPENING: &str = "⟦hidden:";
const CLOSING: char = '⟧';
/// The opening as it is spelt out in a text that only looks like a marker.
const ESCAPED_OPENING: &str = "\\u{27e6}hidden:";

pub fn new(hash: &str, around: Surroundings) -> Value {
    let [before, after] =
        [around.before, around.after].map(|it| it.replace(OPENING, ESCAPED_OPENING));
    format!("{before}{OPENING}{hash}{CLOSING}{after}").as_str().into()
}

/// What a marker may show, or `None` for any other value.
pub fn read(value: &Value) -> Option<Surroundings<'_>> {
    let (before, rest) = with_opening(value)?.split_once(OPENING)?;
    let (_hash, after) = rest.split_once(CLOSING)?;
    Some(Surroundings { before, after })
}

/// For an ordinary text that would pass for a marker, one that is shown in full.
pub fn escape_lookalike(value: &Value) -> Option<Value> {
    Some(with_opening(value)?.replace(OPENING, ESCAPED_OPENING).as_str().into())
}

fn with_opening(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_ascii() && text.contains(OPENING))
}

/// Whether there is a marker at any depth.
pub fn is_in(value: &Value) -> bool {
    read(value).is_some()
        || value.items().iter().any(is_in)
        || value.members().any(|(_, member)| is_in(member))
}

/// A hidden value as JSON and YAML show it.
pub fn shown(around: Surroundings) -> Value {
    [around.before, HIDDEN, around.after].concat().as_str().into()
}

/// A copy to show, with `(hidden)` for each marker.
pub fn without_hashes(value: &Value) -> Value {
    let replace = |scalar: &Value, _: Option<Surroundings>| read(scalar).map(shown);
    hidden::rewrite(value, false, &replace).unwrap_or_else(|| value.clone())
}
