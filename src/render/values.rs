//! Lays out a whole value: on one line if it is short, and otherwise a member or an item a line.

use super::{
    escape,
    line::{Line, Mark},
};
use crate::document::{
    Value,
    hidden::{HIDDEN, Surroundings},
    marker, secrets,
    table::{Record, Shape},
};

/// Bytes of a list or an object that still read well on one line.
const INLINE_BYTES: usize = 72;

/// What the tables say about a value. Nothing, inside free-form data and unknown fields.
pub(super) type Known = Option<&'static Shape>;

/// `label` is `name: ` for a member, and empty for an item of a list.
pub(super) fn whole(
    lines: &mut Vec<Line>,
    mark: Mark,
    depth: usize,
    label: &str,
    value: &Value,
    shape: Known,
) {
    if let Some(mut text) = inline(value, shape) {
        text.insert_str(0, label);
        return lines.push(Line::new(mark, depth, text).with_note(doubt(value)));
    }
    // An item has no name to set it apart from the next one.
    let (open, close) = if value.as_array().is_some() { ("[", "]") } else { ("{", "}") };
    let opening = if label.is_empty() { open } else { label.trim_end() };
    lines.push(Line::new(mark, depth, opening.into()));
    for item in value.items() {
        whole(lines, mark, depth + 1, "", item, shape.and_then(Shape::item));
    }
    members(lines, mark, depth + 1, value, shape.and_then(Shape::record));
    if label.is_empty() {
        lines.push(Line::new(mark, depth, close.into()));
    }
}

/// The members of an object, but for known fields that are empty by default and empty here.
pub(super) fn members(
    lines: &mut Vec<Line>,
    mark: Mark,
    depth: usize,
    object: &Value,
    table: Option<&'static Record>,
) {
    for (name, value, shape) in worth_showing(object, table) {
        whole(lines, mark, depth, &label(name), value, shape);
    }
}

fn worth_showing<'v>(
    object: &'v Value,
    table: Option<&'static Record>,
) -> impl Iterator<Item = (&'v str, &'v Value, Known)> {
    Record::in_order(table, object).filter_map(|(name, value, field)| {
        let is_default = field.is_some_and(|field| field.default.as_ref() == Some(value));
        let says_nothing =
            is_default && (value.is_null() || value.depth() == 1 && value.count() == 1);
        (!says_nothing).then_some((name, value, field.map(|field| &field.shape)))
    })
}

pub(super) fn label(name: &str) -> String {
    [&escape::name(name), ": "].concat()
}

/// A scalar of any length, or a list or an object that is short.
pub(super) fn inline(value: &Value, shape: Known) -> Option<String> {
    let mut text = String::with_capacity(2 * INLINE_BYTES);
    let is_scalar = !matches!(value, Value::Array(_) | Value::Object(_));
    match (shape, secrets::placeholder_name(value)) {
        (Some(Shape::Secret), Some(name)) => Some(format!("the secret {}", escape::name(name))),
        _ => (write_inline(&mut text, value, shape).is_some() || is_scalar).then_some(text),
    }
}

/// Gives up as soon as the text is too long, so a large value costs no more than a small one.
fn write_inline(text: &mut String, value: &Value, shape: Known) -> Option<()> {
    let separator = |index: usize| if index == 0 { "" } else { ", " };
    match value {
        _ if let Some(around) = marker::read(value) => {
            if !text.is_empty() && around.before.len() + around.after.len() > INLINE_BYTES {
                return None;
            }
            *text += &hidden(around);
        }
        // Each list and object around it would escape it again.
        Value::String(string) if !text.is_empty() && string.len() > INLINE_BYTES => return None,
        Value::String(string) => text.extend(["\"", &escape::inside_quotes(string), "\""]),
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                *text += separator(index);
                write_inline(text, item, shape.and_then(Shape::item))?;
            }
            text.push(']');
        }
        Value::Object(_) => {
            text.push('{');
            let shown = worth_showing(value, shape.and_then(Shape::record));
            for (index, (name, member, shape)) in shown.enumerate() {
                if name.len() > INLINE_BYTES {
                    return None;
                }
                text.extend([separator(index), &escape::name(name), ": "]);
                write_inline(text, member, shape)?;
            }
            text.push('}');
        }
        scalar => *text += &scalar.to_json(),
    }
    (text.len() <= INLINE_BYTES).then_some(())
}

/// The word stands outside any quotes, where no value can put it.
fn hidden(around: Surroundings) -> String {
    let quoted = |text: &str| (!text.is_empty()).then(|| escape::quoted(text));
    let parts = [quoted(around.before), Some(HIDDEN.into()), quoted(around.after)];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

/// A Cyrillic letter in a host looks like a Latin one, and sends tokens elsewhere.
pub(super) fn doubt(value: &Value) -> &'static str {
    let host = |value: &Value| {
        let text = marker::read(value).map(|around| around.before).or(value.as_str());
        let rest = text.filter(|text| !text.is_ascii()).and_then(|text| text.split_once("://"));
        rest.is_some_and(|(_, rest)| rest.split('/').next().is_some_and(|host| !host.is_ascii()))
    };
    if host(value) || value.items().iter().any(host) { "the host is not ASCII" } else { "" }
}
