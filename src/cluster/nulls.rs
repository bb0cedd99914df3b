//! Restores the explicit `null`s that client-side `kubectl apply` drops.
//!
//! Without them, `logo_url: null` would mean "leave it". They survive in the annotation that
//! kubectl keeps of what it last applied.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::ResourceExt;

use crate::{
    crd::{Embedded, KeenauthConfig},
    document::Value,
};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Takes the document and the overrides from the annotation where it differs only by its nulls,
/// and nobody has written them by other means since.
pub fn restore(config: &mut KeenauthConfig) {
    let applied = config.annotation(LAST_APPLIED).filter(|json| json.contains("null"));
    let Some(applied) = applied.and_then(|json| serde_json::from_str::<KeenauthConfig>(json).ok())
    else {
        return;
    };
    if is_current(config, "f:document")
        && let (Some(stored), Some(applied)) = (&mut config.spec.document, &applied.spec.document)
    {
        adopt(stored, applied);
    }
    if is_current(config, "f:overrides") {
        for (stored, applied) in config.spec.overrides.iter_mut().zip(&applied.spec.overrides) {
            if (&stored.kind, &stored.key) == (&applied.kind, &applied.key) {
                adopt(&mut stored.spec, &applied.spec);
            }
        }
    }
}

fn adopt(stored: &mut Embedded, applied: &Embedded) {
    if let (Ok(old), Ok(new)) = (stored.parse(), applied.parse())
        && adds_only_nulls(&old, &new)
    {
        *stored = applied.clone();
    }
}

fn adds_only_nulls(stored: &Value, applied: &Value) -> bool {
    match (stored, applied) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(&**new).all(|(a, b)| adds_only_nulls(a, b))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(name, _)| new.get(name).is_some())
                && new.iter().all(|(name, value)| {
                    old.get(name).map_or(value.is_null(), |old| adds_only_nulls(old, value))
                })
        }
        _ => stored == applied,
    }
}

/// Whether no other manager has written `field` of the spec after the annotation was written.
fn is_current(config: &KeenauthConfig, field: &str) -> bool {
    let owns = |entry: &ManagedFieldsEntry, path: &[&str]| {
        let fields = entry.fields_v1.as_ref().map(|fields| &fields.0);
        fields.and_then(|root| path.iter().try_fold(root, |node, name| node.get(name))).is_some()
    };
    let annotation = ["f:metadata", "f:annotations", &format!("f:{LAST_APPLIED}")];
    let (writers, others): (Vec<_>, Vec<_>) =
        config.managed_fields().iter().partition(|entry| owns(entry, &annotation));
    let written = writers.iter().filter_map(|entry| entry.time.as_ref()).max();
    // A server-side apply that changes nothing has no time, and it may have come to drop a null.
    let mut rivals = others.iter().filter(|entry| owns(entry, &["f:spec", field]));
    rivals.all(|entry| entry.time.is_some() && entry.time.as_ref() <= written)
}
