//! Turns a KeenauthEnvironment, its key and its CA into a connection, or says why it cannot.

use k8s_openapi::api::core::v1::ConfigMap;
use secrecy::ExposeSecret;

use super::connection::{Connection, Settings};
use crate::{
    api::{Client, Endpoint},
    cluster::{Collection, ObjectKey},
    crd::{self, CaRef, KeenauthEnvironment, Reason, names},
    memory_budget::Turn,
    operator::{cache::Edit, conditions::Outcome, context::Context, runtime::explain},
    policy::{scope::served_namespaces, windows::Windows},
};

/// It makes no call to the environment.
pub(super) async fn connect(
    context: &Context,
    environment: &KeenauthEnvironment,
    edit: Edit,
) -> Result<Connection, Outcome> {
    let key = ObjectKey::of(environment);
    let spec = &environment.spec;
    Windows::parse(&spec.apply_windows).map_err(|cause| invalid(&key, cause))?;
    let credentials = context.cache.read().secret(key.sibling(&spec.credentials_ref.name));
    let secret = credentials.value(names::USE_CREDENTIALS, &spec.credentials_ref.key);
    let secret = secret.map_err(|cause| lacks(&key, "key", cause))?;
    let ca = match &spec.ca_ref {
        Some(reference) => Some(read_ca(context, &key, reference).await?),
        None => None,
    };
    let endpoint =
        Endpoint { url: spec.url.clone(), key: secret.clone(), insecure: spec.insecure, ca };
    // It reads the system's certificates from disk.
    let client = Turn::small().await.run(move || Client::new(&endpoint)).await;
    let client = client.map_err(|error| invalid(&key, error))?;

    let status = environment.status.clone().unwrap_or_default();
    let ready = crd::condition(&status.conditions, names::READY);
    let endpoint_hash =
        context.admission.hash_key().hash(&("environment", &spec.url, secret.expose_secret()));
    let is_same_endpoint = status.endpoint_hash.as_ref() == Some(&endpoint_hash);
    let settings = Settings {
        key,
        edit,
        is_same_endpoint,
        endpoint_hash,
        ignored: status.ignored_fields.into_iter().filter(|_| is_same_endpoint).collect(),
        was_connected: ready.is_some_and(|ready| ready.status == "True"),
        known_id: status.environment_id,
        namespaces: served_namespaces(environment),
        drift_interval: spec.drift_interval.0,
    };
    Ok(Connection::new(context.connection_services.clone(), settings, client))
}

async fn read_ca(
    context: &Context,
    environment: &ObjectKey,
    CaRef { name, key }: &CaRef,
) -> Result<Vec<u8>, Outcome> {
    let config_maps = Collection::of::<ConfigMap>(&context.client, Some(&environment.namespace));
    let cause = match config_maps.get_parsed::<ConfigMap>(name).await {
        Ok(map) => match map.and_then(|map| map.data?.remove(key)) {
            Some(pem) => return Ok(pem.into_bytes()),
            None => format!("no ConfigMap {name} has the entry {key}; create it"),
        },
        Err(error) => explain(&error),
    };
    Err(lacks(environment, "CA", cause))
}

fn invalid(environment: &ObjectKey, cause: impl std::fmt::Display) -> Outcome {
    let message = format!("The KeenauthEnvironment {environment} is invalid: {cause}. Correct it.");
    Outcome::new(Reason::InvalidEnvironment, message)
}

fn lacks(environment: &ObjectKey, what: &str, cause: String) -> Outcome {
    let message = format!("The KeenauthEnvironment {environment} has no {what}, as {cause}.");
    Outcome::new(Reason::EnvironmentUnavailable, message)
}
