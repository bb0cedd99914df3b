//! Reads a stored plan from the cluster.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::Client;

use super::{
    Collection, ObjectKey,
    stored::{self, PART_KEY, UnpackError},
};
use crate::{
    crd::StoredPlan,
    memory_budget::Turn,
    plan::{Digest, Record},
};

/// Up to this much gzip is unpacked as a small input.
const SMALL_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the ConfigMap {0}, which holds part of the plan, does not exist")]
    MissingPart(String),
    #[error("cannot read the ConfigMap {name}, which holds part of the plan: {source}")]
    Part { name: String, source: Box<kube::Error> },
    #[error(transparent)]
    Unpack(#[from] UnpackError),
}

/// Reads the record that `digest` names, and hands it to `then` off the async threads.
pub async fn with_record<T: Send + 'static>(
    client: &Client,
    plan: &ObjectKey,
    digest: &Digest,
    stored: &StoredPlan,
    then: impl FnOnce(Result<Record, RecordError>) -> T + Send + 'static,
) -> T {
    let is_small = stored.parts.is_empty() && stored.gzip.len() <= SMALL_BYTES;
    let turn = if is_small { Turn::small().await } else { Turn::large().await };
    let parts = joined_parts(client, plan, stored).await;
    let (name, digest, stored) = (plan.name.clone(), digest.clone(), stored.clone());
    let unpack = move || Ok(stored::unpack(&name, &digest, &stored, &parts?)?);
    turn.run(move || then(unpack())).await
}

async fn joined_parts(
    client: &Client,
    plan: &ObjectKey,
    stored: &StoredPlan,
) -> Result<Vec<u8>, RecordError> {
    let config_maps = Collection::of::<ConfigMap>(client, Some(&plan.namespace));
    let mut joined = Vec::new();
    for name in &stored.parts {
        let failed = |error| RecordError::Part { name: name.clone(), source: Box::new(error) };
        let part = config_maps.get_parsed::<ConfigMap>(name).await.map_err(failed)?;
        let part = part.ok_or_else(|| RecordError::MissingPart(name.clone()))?;
        let bytes = part.binary_data.and_then(|mut data| data.remove(PART_KEY));
        joined.extend(bytes.unwrap_or_default().0);
    }
    Ok(joined)
}
