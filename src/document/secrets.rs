//! Placeholders, and the search for secret values that a document must never hold.

use super::{
    Code, Kind, Problems, Value, limits,
    pointer::{self, Path},
    table::Shape,
};

/// How a placeholder is written, for messages.
pub(super) const PLACEHOLDER_FORM: &str = "{secret_ref: {source: env, name: NAME}}";
/// What [`is_valid_name`] accepts: the keys of a Kubernetes Secret, so variable names too.
pub(super) const NAME_PATTERN: &str = "^[A-Za-z0-9_.-]{1,253}$";
/// The members that only a private or symmetric JWK has (RFC 7518, section 6).
const PRIVATE_JWK_MEMBERS: [&str; 8] = ["d", "p", "q", "dp", "dq", "qi", "oth", "k"];

pub(super) fn is_valid_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    (1..=253).contains(&name.len()) && name.bytes().all(allowed)
}

/// The name in a placeholder, or `None` for any other value. A value with further members is
/// no placeholder, because they could hold the secret itself.
pub fn placeholder_name(value: &Value) -> Option<&str> {
    let reference = value.as_object().filter(|o| o.len() == 1)?.get("secret_ref")?;
    let only_known = reference.members().all(|(name, _)| matches!(name, "source" | "name"));
    reference.get("name")?.as_str().filter(|_| only_known)
}

/// Whether a field of a spec can hold placeholders. In free-form data one is only data.
pub fn may_hold_placeholders(kind: &Kind, field: &str) -> bool {
    let known = kind.table().and_then(|table| table.field(field));
    known.is_none_or(|field| matches!(field.shape, Shape::Secret))
}

/// Each placeholder in a spec: its pointer (`/spec/client_secret`) and its name.
pub fn placeholders<'v>(kind: &Kind, spec: &'v Value) -> Vec<(String, &'v str)> {
    fn collect<'v>(value: &'v Value, at: &Path, found: &mut Vec<(String, &'v str)>) {
        match placeholder_name(value) {
            Some(name) => found.push((at.to_string(), name)),
            // Each pointer would repeat the long names above it.
            None if at.length() > limits::POINTER => {}
            None => value.members().for_each(|(n, v)| collect(v, &at.member(n), found)),
        }
    }
    let mut found = Vec::new();
    for (name, value) in spec.members() {
        if value.as_object().is_some() && may_hold_placeholders(kind, name) {
            collect(value, &pointer::SPEC.member(name), &mut found);
        }
    }
    found
}

/// Whether an exported spec shows a stored secret at a pointer such as `/spec/client_secret`.
pub fn holds_secret(spec: &Value, at: &str) -> bool {
    let value = at.strip_prefix("/spec").and_then(|at| pointer::resolve(spec, at));
    value.and_then(placeholder_name).is_some()
}

/// Whether a value under the key `client_secret` could be the secret itself. Numbers count,
/// since YAML makes one of an unquoted secret of digits.
pub(super) fn is_secret_value(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => false,
        Value::String(_) | Value::Number(_) => true,
        Value::Array(items) => items.iter().any(is_secret_value),
        Value::Object(object) => {
            placeholder_name(value).is_none() && object.iter().any(|(_, v)| is_secret_value(v))
        }
    }
}

/// YAML reads `{client_secret:abc}`, without its space, as one name. No pointer may repeat it.
pub(super) fn is_secret_in_name(name: &str) -> bool {
    name.strip_prefix("client_secret").is_some_and(|rest| rest.starts_with([':', '=']))
}

/// How other products spell the field. As an unknown one, its value would be shown in a plan.
fn is_misspelt(name: &str) -> bool {
    ["client_secret", "clientsecret", "client-secret"]
        .iter()
        .any(|it| name.eq_ignore_ascii_case(it))
}

/// Reports every secret value at any depth.
pub fn find_values(value: &Value, at: &Path, problems: &mut Problems) {
    let is_container = |value: &Value| matches!(value, Value::Array(_) | Value::Object(_));
    for (index, item) in value.items().iter().enumerate().filter(|(_, v)| is_container(v)) {
        find_values(item, &at.item(index), problems);
    }
    let in_key_set = matches!(at, Path::Item(Path::Member(Path::Member(_, "jwks"), "keys"), _));
    let is_spec = matches!(at, Path::Member(Path::Item(..), "spec"));
    let is_jwk = || in_key_set || value.get("kty").is_some();
    for (name, member) in value.members() {
        if (name == "client_secret" || is_spec && is_misspelt(name)) && is_secret_value(member) {
            problems.add(Code::SecretValue, at.member(name), || {
                format!("holds a secret value; write {PLACEHOLDER_FORM} instead")
            });
        } else if is_secret_in_name(name) {
            problems.add(Code::SecretValue, at, || {
                format!("has a secret value inside a name; write client_secret: {PLACEHOLDER_FORM}")
            });
        } else if name.len() <= 3 && PRIVATE_JWK_MEMBERS.contains(&name) && is_jwk() {
            problems.add(Code::SecretValue, at.member(name), || {
                "is a private part of a key; give only the public key".into()
            });
        } else if is_container(member) {
            find_values(member, &at.member(name), problems);
        }
    }
}
