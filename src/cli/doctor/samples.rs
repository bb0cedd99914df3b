//! The documents that the doctor plans.

use anyhow::Result;
use serde_json::json;

use crate::{
    document::{Kind, Resource, Value},
    plan::State,
};

pub const SECRET_FIELD: &str = "client_secret";
pub const SECRET_POINTER: &str = "/spec/client_secret";
pub const NESTED_POINTER: &str = "/spec/settings/upstream/auth/password";

/// Text that nobody else has chosen.
pub fn random_text(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("no random bytes: {error}"))?;
    Ok(hex::encode(random))
}

pub fn document(resources: impl IntoIterator<Item = Value>) -> Value {
    Value::object([("resources", Value::array(resources))])
}

/// It names its kind, so that prune also works where no connection is to stay.
pub fn connections(resources: impl IntoIterator<Item = Value>) -> Value {
    let kinds = Value::array([Kind::Connection.as_str().into()]);
    Value::object([("kinds", kinds), ("resources", Value::array(resources))])
}

pub fn connection(key: &str, spec: Value) -> Value {
    Resource::entry(&Kind::Connection, key, spec)
}

/// A new resource of this kind with only its required fields. `None` for a singleton.
pub fn smallest_spec(kind: &Kind, key: &str) -> Option<Value> {
    let spec = match kind {
        Kind::Connection => json!({"type": "social", "strategy": "github", "name": key}),
        Kind::Api => json!({"name": key, "identifier": format!("https://{key}.invalid")}),
        Kind::Application => json!({"name": key, "type": "web"}),
        _ => return None,
    };
    Some(value(spec))
}

/// One resource of each kind: a new one, or the singleton with no field written.
pub fn one_of_each(kinds: &[Kind], state: &State, key: &str) -> Value {
    let mut resources = Vec::new();
    for kind in kinds {
        if let Some(spec) = smallest_spec(kind, key) {
            resources.push(Resource::entry(kind, key, spec));
        } else if let Some((singleton, _)) = state.of_kind(kind).next() {
            resources.push(Resource::entry(kind, singleton, value(json!({}))));
        }
    }
    document(resources)
}

/// Has a resource twice, which is documented to be refused with a list of errors.
pub fn invalid(kind: &Kind, key: &str) -> Value {
    let resource = Resource::entry(kind, key, value(json!({})));
    document([resource.clone(), resource])
}

/// Nobody can sign in with it: it is disabled, has no client id, and no application offers it.
pub fn scratch_spec(key: &str) -> Value {
    value(json!({
        "type": "social", "strategy": "github", "name": key, "status": "disabled",
        SECRET_FIELD: placeholder(),
    }))
}

/// A new connection with a placeholder at [`NESTED_POINTER`].
pub fn nested_placeholder(key: &str) -> Value {
    let settings = value(json!({"upstream": {"auth": {"password": placeholder()}}}));
    document([connection(key, with_field(&scratch_spec(key), "settings", settings))])
}

pub fn with_field(spec: &Value, name: &str, field: Value) -> Value {
    spec.as_object().cloned().unwrap_or_default().with(name, Some(field)).into()
}

fn placeholder() -> serde_json::Value {
    json!({"secret_ref": {"source": "env", "name": "KEENAUTH_DOCTOR_SECRET"}})
}

fn value(json: serde_json::Value) -> Value {
    json.try_into().expect("a small JSON value")
}
