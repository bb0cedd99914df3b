//! Top-level fields that other tools and habits add to a document.

use super::{Code, Problems, Value, pointer::Path};

/// As in Compose and OpenAPI. Such a field is a place for YAML anchors.
const EXTENSION_PREFIX: &str = "x-";

/// The document without its top-level `x-` fields, which no environment is sent.
pub(super) fn without_extensions(document: &Value) -> Value {
    if !document.members().any(|(name, _)| name.starts_with(EXTENSION_PREFIX)) {
        return document.clone();
    }
    let kept = document.members().filter(|(name, _)| !name.starts_with(EXTENSION_PREFIX));
    Value::object(kept.map(|(name, value)| (name, value.clone())))
}

/// Whether a document or a manifest has the field that SOPS adds to what it encrypts.
pub fn is_sops_file(value: &Value) -> bool {
    value.get("sops").and_then(Value::as_object).is_some()
}

/// Any of its values may be ciphertext, so nothing else about it is worth reporting.
pub(super) fn refuse_sops_file(document: &Value) -> Result<(), Problems> {
    let mut problems = Problems::default();
    if is_sops_file(document) {
        problems.add(Code::Invalid, Path::Member(&Path::Root, "sops"), || {
            "shows that this file is encrypted by SOPS; decrypt it first".into()
        });
    }
    problems.or(())
}
