//! Placeholders, and the search for secret values that a document must never hold.

use super::{
    Code, Kind, Problems, Value, limits,
    pointer::{self, Path},
    table::Shape,
};

/// How a placeholder is written, for messages.
pub(super) const PLACEHOLDER_FORM: &str = "{secret_ref: {source: env, name: NAME}}";
pub(super) const WHERE_SECRETS_BELONG: &str =
    "a placeholder belongs in a connection's client_secret or inside its settings";
/// What [`is_valid_name`] accepts: the keys of a Kubernetes Secret, so variable names too.
pub(super) const NAME_PATTERN: &str = "^[A-Za-z0-9_.-]{1,253}$";
/// The members that only a private or symmetric JWK has (RFC 7518, section 6).
const PRIVATE_JWK_MEMBERS: [&str; 8] = ["d", "p", "q", "dp", "dq", "qi", "oth", "k"];

fn is_valid_name(name: &str) -> bool {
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

/// Whether a placeholder is written exactly as [`PLACEHOLDER_FORM`] says.
pub(super) fn is_well_formed(value: &Value) -> bool {
    let source = value.get("secret_ref").and_then(|reference| reference.get("source")?.as_str());
    source == Some("env") && placeholder_name(value).is_some_and(is_valid_name)
}

/// Whether a field of a spec can hold placeholders.
pub fn may_hold_placeholders(kind: &Kind, field: &str) -> bool {
    let known = kind.table().and_then(|table| table.field(field));
    known.is_none_or(|field| {
        matches!(field.shape, Shape::Secret | Shape::FreeForm { holds_secrets: true, .. })
    })
}

/// Each placeholder in a spec: its pointer (`/spec/client_secret`) and its name.
pub fn placeholders<'v>(kind: &Kind, spec: &'v Value) -> Vec<(String, &'v str)> {
    fn collect<'v>(value: &'v Value, at: &Path, found: &mut Vec<(String, &'v str)>) {
        // Each pointer would repeat the long names above it.
        if !is_container(value) || at.length() > limits::POINTER {
            return;
        }
        if let Some(name) = placeholder_name(value) {
            return found.push((at.to_string(), name));
        }
        for (index, item) in value.items().iter().enumerate() {
            collect(item, &at.item(index), found);
        }
        for (name, member) in value.members() {
            collect(member, &at.member(name), found);
        }
    }
    let mut found = Vec::new();
    for (name, value) in spec.members() {
        if is_container(value) && may_hold_placeholders(kind, name) {
            collect(value, &pointer::SPEC.member(name), &mut found);
        }
    }
    found
}

fn is_container(value: &Value) -> bool {
    matches!(value, Value::Array(_) | Value::Object(_))
}

/// Whether an exported spec shows a stored secret at a pointer such as `/spec/client_secret`.
pub fn holds_secret(spec: &Value, at: &str) -> bool {
    name_at(spec, at).is_some()
}

fn name_at<'v>(spec: &'v Value, at: &str) -> Option<&'v str> {
    placeholder_name(pointer::resolve(spec, at.strip_prefix("/spec")?)?)
}

/// Whether the secret that a spec has stored at `at` serves a placeholder there with this name.
/// In a list the names must agree, or an item that moved would get its neighbour's secret.
pub fn keeps_secret(stored: &Value, at: &str, name: &str) -> bool {
    let is_in_list = || {
        let within = at.strip_prefix("/spec").unwrap_or(at);
        let mut parents = within.match_indices('/').map(|(end, _)| &within[..end]);
        parents.any(|parent| pointer::resolve(stored, parent).and_then(Value::as_array).is_some())
    };
    name_at(stored, at).is_some_and(|stored_name| stored_name == name || !is_in_list())
}

/// Why a secret's value counts as missing. The words follow "is".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnusableValue {
    #[error("empty")]
    Empty,
    #[error("still encrypted by SOPS")]
    Encrypted,
}

/// The value to send, given what a variable or a Secret holds. A file that `echo` or an editor
/// saved has a line break, and maybe a byte-order mark, that are no part of the secret.
pub fn usable_value(held: &str) -> Result<&str, UnusableValue> {
    let value = held.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    if value.trim().is_empty() {
        return Err(UnusableValue::Empty);
    }
    // Also a whole encrypted file, which has its values inside JSON or YAML.
    if value.contains("ENC[AES256_GCM,") {
        return Err(UnusableValue::Encrypted);
    }
    Ok(value)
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

/// What to do about a secret value under `name` in the object at `parent`.
fn advice(name: &str, parent: &Path) -> String {
    match spec_field(parent) {
        None if name != "client_secret" => {
            format!("write client_secret: {PLACEHOLDER_FORM} instead")
        }
        Some(field) if Kind::KNOWN.iter().any(|kind| !may_hold_placeholders(kind, field)) => {
            format!("remove it; {WHERE_SECRETS_BELONG}")
        }
        _ => format!("write {PLACEHOLDER_FORM} instead"),
    }
}

/// The field of a resource's or an override's spec that a place is in.
fn spec_field<'p>(at: &Path<'p>) -> Option<&'p str> {
    match at {
        Path::Root => None,
        Path::Member(Path::Member(Path::Item(Path::Member(Path::Root, _), _), "spec"), field) => {
            Some(field)
        }
        Path::Member(parent, _) | Path::Item(parent, _) => spec_field(parent),
    }
}

/// Reports every secret value at any depth.
pub fn find_values(value: &Value, at: &Path, problems: &mut Problems) {
    for (index, item) in value.items().iter().enumerate().filter(|(_, v)| is_container(v)) {
        find_values(item, &at.item(index), problems);
    }
    let in_key_set = matches!(at, Path::Item(Path::Member(Path::Member(_, "jwks"), "keys"), _));
    let is_spec = matches!(at, Path::Member(Path::Item(..), "spec"));
    let is_jwk = || in_key_set || value.get("kty").is_some();
    for (name, member) in value.members() {
        if (name == "client_secret" || is_spec && is_misspelt(name)) && is_secret_value(member) {
            problems.add(Code::SecretValue, at.member(name), || {
                format!("holds a secret value; {}", advice(name, at))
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
