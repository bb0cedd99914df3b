//! Refuses a placeholder that an environment would only store as data. No value would be sent for
//! it, and the resource would look complete.

use super::{
    Code, Kind, Problems, Value, limits,
    pointer::{Path, RESOURCES},
    secrets::{self, NAME_PATTERN, PLACEHOLDER_FORM, WHERE_SECRETS_BELONG},
    table::Shape,
};

/// What a part of a spec makes of a placeholder.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Data,
    Secrets,
    /// A field that our tables lack, which the environment judges.
    Unknown,
}

pub(super) fn check(kind: &Kind, spec: &Value, at: &Path, problems: &mut Problems) {
    for (name, value) in spec.members() {
        match kind.table().and_then(|table| table.field(name)) {
            Some(field) => shaped(&field.shape, value, &at.member(name), problems),
            None => member(Place::Unknown, name, value, at, problems),
        }
    }
}

fn shaped(shape: &Shape, value: &Value, at: &Path, problems: &mut Problems) {
    match shape {
        Shape::FreeForm { holds_secrets: true, .. } if !looks_like_placeholder(value) => {
            free_form(Place::Secrets, value, at, problems);
        }
        Shape::FreeForm { .. } => free_form(Place::Data, value, at, problems),
        Shape::Set { item, .. } if item.record().is_some() => {
            for (index, value) in value.items().iter().enumerate() {
                shaped(item, value, &at.item(index), problems);
            }
        }
        Shape::Record(record) => {
            for field in &record.0 {
                if let Some(value) = value.get(field.name) {
                    shaped(&field.shape, value, &at.member(field.name), problems);
                }
            }
        }
        _ => {}
    }
}

fn free_form(place: Place, value: &Value, at: &Path, problems: &mut Problems) {
    if looks_like_placeholder(value) {
        if let Some(message) = fault(place, value, at) {
            problems.add(Code::Invalid, at, || message);
        }
        return;
    }
    if !matches!(value, Value::Array(_) | Value::Object(_)) {
        return;
    }
    for (index, item) in value.items().iter().enumerate() {
        free_form(place, item, &at.item(index), problems);
    }
    for (name, value) in value.members() {
        member(place, name, value, at, problems);
    }
}

fn member(place: Place, name: &str, value: &Value, parent: &Path, problems: &mut Problems) {
    let is_refused_already = secrets::is_secret_in_name(name)
        || name == "client_secret" && secrets::is_secret_value(value);
    if !is_refused_already {
        free_form(place, value, &parent.member(name), problems);
    }
}

/// Also one that is quoted or misspelt. A Kubernetes `secretRef`, which has no `source`, is data.
fn looks_like_placeholder(value: &Value) -> bool {
    if let Some(text) = value.as_str() {
        return text.starts_with('{')
            && text.trim_start_matches(['{', ' ', '"']).starts_with("secret_ref");
    }
    value.members().filter(|(name, _)| name.starts_with(['s', 'S'])).any(|(name, reference)| {
        let is_misspelt = ["secretref", "secret-ref", "secret_ref"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it));
        name == "secret_ref" || is_misspelt && reference.get("source").is_some()
    })
}

fn fault(place: Place, value: &Value, at: &Path) -> Option<String> {
    if place == Place::Data {
        Some(format!(
            "is a placeholder, which here would only be stored as data; {WHERE_SECRETS_BELONG}"
        ))
    } else if length_in_resource(at) > limits::POINTER {
        Some(format!(
            "holds a placeholder whose pointer is longer than {} bytes, so it would only be stored \
             as data; shorten the names above it",
            limits::POINTER
        ))
    } else if place == Place::Secrets && !secrets::is_well_formed(value) {
        Some(format!(
            "is a malformed placeholder, which would only be stored as data; write exactly \
             {PLACEHOLDER_FORM}, unquoted, with a NAME that matches {NAME_PATTERN}"
        ))
    } else {
        None
    }
}

/// A secret's pointer starts at its resource, and `at` at the document.
fn length_in_resource(at: &Path) -> usize {
    at.length() - RESOURCES.item(0).length()
}
