//! What a YAML scalar stands for. The usual ones are told at a glance, and the library decides
//! the rest.

use serde_saphyr::{
    Error,
    granit_parser::{ScalarStyle, Tag},
};

use crate::document::Value;

const UNSUPPORTED_TAG: &str = "YAML tags are not supported; quote text that starts with `!`";
const NOT_FINITE: &str = "a number must be finite; quote it if it is text";
const NOT_JSON: &str =
    "invalid YAML: this is not a JSON value; quote it if it is text or a long number";

pub fn value(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    match tag.map(standard_name).transpose()?.as_deref() {
        None if style.is_plain() => plain(text),
        None | Some("" | "str") => Ok(text.into()),
        Some(name @ ("null" | "bool" | "int" | "float" | "binary")) => {
            by_library(&format!("!!{name} {}", Value::from(text).to_json()))
        }
        Some(_) => Err(UNSUPPORTED_TAG),
    }
}

/// Whether a key is the `<<` that merges other objects into its own.
pub fn is_merge_key(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> bool {
    text == "<<"
        && tag.map_or(style.is_plain(), |tag| standard_name(tag).is_ok_and(|it| it == "merge"))
}

/// A list may be tagged `seq` and an object `map`. Any other tag would be dropped without a word.
pub fn check_container_tag(tag: Option<&Tag>, own: &str) -> Result<(), &'static str> {
    match tag.map(standard_name).transpose()? {
        Some(name) if !name.is_empty() && name != own => Err(UNSUPPORTED_TAG),
        _ => Ok(()),
    }
}

/// `int` for `!!int`, and nothing for a bare `!`.
fn standard_name(tag: &Tag) -> Result<String, &'static str> {
    if tag.suffix_in_namespace("!").is_some_and(|name| name.is_empty()) {
        return Ok(String::new());
    }
    tag.suffix_in_namespace("tag:yaml.org,2002:").map(String::from).ok_or(UNSUPPORTED_TAG)
}

pub fn plain(text: &str) -> Result<Value, &'static str> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "true" | "True" | "TRUE" => Ok(true.into()),
        "false" | "False" | "FALSE" => Ok(false.into()),
        "0" => Ok(0.into()),
        _ if !may_be_number(text) => Ok(text.into()),
        _ => match text.parse::<i64>() {
            Ok(number) if !text.starts_with(['0', '+', '-']) => Ok(number.into()),
            _ => by_library(text),
        },
    }
}

fn may_be_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match unsigned.as_bytes() {
        [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', digits @ ..] => {
            digits.iter().all(u8::is_ascii_hexdigit)
        }
        [b'.', b'i' | b'I' | b'n' | b'N', rest @ ..] => rest.iter().all(u8::is_ascii_alphabetic),
        [b'0'..=b'9' | b'.', ..] => text.parse::<f64>().is_ok(),
        _ => false,
    }
}

/// The library's own messages can quote the input, so none is passed on.
fn by_library(yaml: &str) -> Result<Value, &'static str> {
    serde_saphyr::from_str_with_options(yaml, options()).map_err(|error| {
        match error.original_error() {
            Error::NonFiniteFloat { .. } => NOT_FINITE,
            _ => NOT_JSON,
        }
    })
}

pub fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        // Text stays text: `no` is Norwegian, and `0123` and `12_34` are someone's ids.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        null_as_string: true,
        reject_unsupported_tags: true,
        with_snippet: false,
    }
}
