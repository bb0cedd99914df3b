//! Validation of a spec against its kind's table.

use super::{
    Code, Problems, Value,
    kinds::{KEY_PATTERN, is_valid_key},
    pointer::Path,
    secrets, suggestion,
    table::{Record, Shape},
};

/// "must be …, not …", with the fix for what YAML makes of unquoted text.
pub(super) fn wrong_type(expected: &str, found: &Value) -> String {
    let hint = match found {
        Value::Bool(_) | Value::Number(_) if expected == "text" => "; quote it",
        Value::String(_) if expected == "a whole number" => "; write digits, without quotes",
        Value::String(_) if expected == "true or false" => "; write that very word, without quotes",
        _ => "",
    };
    format!("must be {expected}, not {}{hint}", found.type_name())
}

pub(super) fn unknown_field<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("is not a known field{}", suggestion(name, known))
}

pub(super) fn record(table: &Record, value: &Value, at: &Path, problems: &mut Problems) {
    let Some(object) = value.as_object() else {
        return problems.add(Code::Invalid, at, || wrong_type("an object", value));
    };
    for (name, member) in object.iter() {
        let at = at.member(name);
        match table.field(name) {
            Some(field) if member.is_null() && field.is_nullable() => {}
            Some(field) => shaped(&field.shape, member, &at, problems),
            None if secrets::is_secret_in_name(name) => {}
            None => problems.add(Code::Invalid, at, || unknown_field(name, table.names())),
        }
    }
    required(table, value, at, problems);
}

fn required(table: &Record, object: &Value, at: &Path, problems: &mut Problems) {
    for field in table.0.iter().filter(|f| f.default.is_none() && object.get(f.name).is_none()) {
        problems.add(Code::Invalid, at.member(field.name), || "is required".into());
    }
}

/// Only missing fields and wrong types. A newer environment may have more fields, more choices and
/// wider limits, but it has not changed these.
pub(super) fn types(table: &Record, value: &Value, at: &Path, problems: &mut Problems) {
    if value.as_object().is_none() {
        return problems.add(Code::Invalid, at, || wrong_type("an object", value));
    }
    for field in &table.0 {
        if let Some(member) =
            value.get(field.name).filter(|it| !(it.is_null() && field.is_nullable()))
        {
            typed(&field.shape, member, &at.member(field.name), problems);
        }
    }
    required(table, value, at, problems);
}

fn typed(shape: &Shape, value: &Value, at: &Path, problems: &mut Problems) {
    match (shape, value) {
        (Shape::Record(table), _) => types(table, value, at, problems),
        (Shape::Set { item, .. }, Value::Array(items)) => {
            for (index, value) in items.iter().enumerate() {
                typed(item, value, &at.item(index), problems);
            }
        }
        (Shape::Integer { .. }, Value::Number(number)) if !number.is_f64() => {}
        (Shape::FreeForm { .. } | Shape::Secret, Value::Object(_))
        | (
            Shape::Text { .. } | Shape::OneOf(_) | Shape::Reference(_) | Shape::Permission,
            Value::String(_),
        ) => {}
        _ => shaped(shape, value, at, problems),
    }
}

fn shaped(shape: &Shape, value: &Value, at: &Path, problems: &mut Problems) {
    match (shape, value) {
        (Shape::Record(table), _) => record(table, value, at, problems),
        (Shape::Set { item, max }, Value::Array(items)) => {
            if items.len() > *max {
                let count = items.len();
                problems.add(Code::Invalid, at, || format!("has {count} items; the most is {max}"));
            }
            for (index, value) in items.iter().enumerate() {
                shaped(item, value, &at.item(index), problems);
            }
        }
        (Shape::FreeForm { max_bytes, max_depth, .. }, Value::Object(_)) => {
            if let Some(max) = max_bytes.filter(|max| value.size() > *max) {
                problems.add(Code::TooLong, at, || {
                    format!("is {} bytes as compact JSON; the most is {max}", value.size())
                });
            }
            if let Some(max) = max_depth.filter(|max| value.depth() > *max) {
                problems.add(Code::TooDeep, at, || format!("is nested deeper than {max} levels"));
            }
        }
        (Shape::Text { reserved: Some(prefix), .. }, Value::String(text))
            if text.get(..prefix.len()).is_some_and(|s| s.eq_ignore_ascii_case(prefix)) =>
        {
            problems.add(Code::Reserved, at, || {
                format!("is in the platform's `{prefix}` namespace; choose another")
            });
        }
        _ => {
            if let Some(message) = scalar_fault(shape, value) {
                problems.add(Code::Invalid, at, || message);
            }
        }
    }
}

fn scalar_fault(shape: &Shape, value: &Value) -> Option<String> {
    match (shape, value) {
        (Shape::Bool, Value::Bool(_)) => None,
        (Shape::Bool, _) => Some(wrong_type("true or false", value)),
        (Shape::Integer { min, max }, Value::Number(number)) => {
            let fits = number.as_i64().is_some_and(|n| (*min..=*max).contains(&n));
            (!fits).then(|| format!("must be a whole number from {min} to {max}"))
        }
        (Shape::Integer { .. }, _) => Some(wrong_type("a whole number", value)),
        (Shape::Text { min, max, .. }, Value::String(text)) => {
            let fits = text.len() >= *min && (text.len() <= *max || text.chars().count() <= *max);
            (!fits).then(|| format!("must have {min} to {max} characters"))
        }
        (Shape::OneOf(choices), Value::String(text)) => {
            (!choices.contains(&text.as_str())).then(|| {
                let hint = suggestion(text, choices.iter().copied());
                format!("must be one of {}{hint}", choices.join(", "))
            })
        }
        (Shape::Reference(kind), Value::String(key)) => {
            (!is_valid_key(key)).then(|| format!("must be a {kind}'s key ({KEY_PATTERN})"))
        }
        (Shape::Permission, _) => scalar_fault(&Shape::NAME, value),
        (Shape::Text { .. } | Shape::OneOf(_) | Shape::Reference(_), _) => {
            Some(wrong_type("text", value))
        }
        (Shape::Secret, _) => placeholder_fault(value),
        (Shape::Set { .. }, _) => Some(wrong_type("a list", value)),
        (Shape::FreeForm { .. } | Shape::Record(_), _) => Some(wrong_type("an object", value)),
    }
}

fn placeholder_fault(value: &Value) -> Option<String> {
    // A secret value has been reported already, under its own code.
    let reported = secrets::is_secret_value(value);
    (!(reported || secrets::is_well_formed(value))).then(|| {
        let (form, pattern) = (secrets::PLACEHOLDER_FORM, secrets::NAME_PATTERN);
        format!("must be null or {form}, with a NAME that matches {pattern}")
    })
}
