//! Reads a config's document and a plan's record from the cluster. `kubectl keenauth` reads them
//! through here too, so it sees what the operator sees.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, Client, ResourceExt};

use super::flux::Artifacts;
use crate::{
    cluster::{
        assemble::{self, Content, Unusable},
        stored::{self, PART_KEY, UnpackError},
    },
    crd::{KeenauthConfig, KeenauthPlan, names::REVISION_ANNOTATION},
    document::{Document, MAX_TEXT_BYTES, ReadLimits},
    plan::Record,
};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot read the ConfigMap {name}, which holds part of the plan: {source}")]
    Part { name: String, source: Box<kube::Error> },
    #[error(transparent)]
    Unpack(#[from] UnpackError),
}

/// The record that the plan's digest names.
pub async fn record(client: &Client, plan: &KeenauthPlan) -> Result<Record, RecordError> {
    let maps: Api<ConfigMap> =
        Api::namespaced(client.clone(), &plan.namespace().unwrap_or_default());
    let mut joined = Vec::new();
    for name in &plan.spec.stored.parts {
        let failed = |error| RecordError::Part { name: name.clone(), source: Box::new(error) };
        let part = maps.get(name).await.map_err(failed)?;
        joined.extend(
            part.binary_data.and_then(|mut data| data.remove(PART_KEY)).unwrap_or_default().0,
        );
    }
    Ok(stored::unpack(plan, &joined)?)
}

#[derive(Clone, Debug)]
pub struct Loaded {
    /// With the overrides applied.
    pub document: Document,
    /// The Git revision, where it is known.
    pub revision: Option<String>,
}

/// A config's document. Pass a config whose nulls are restored ([`crate::cluster::nulls`]).
pub async fn document(client: &Client, config: &KeenauthConfig) -> Result<Loaded, Unusable> {
    let namespace = config.namespace().unwrap_or_default();
    let maps: Api<ConfigMap> = Api::namespaced(client.clone(), &namespace);
    let mut artifacts = Artifacts::new(client, &namespace, &config.spec.document_from);
    let (mut contents, mut bytes) = (Vec::new(), 0);
    for part in &config.spec.document_from {
        let content = match (&part.config_map_ref, &part.source_ref) {
            (Some(reference), _) => {
                let cause = match maps.get_opt(&reference.name).await {
                    Ok(Some(map)) => Ok(map),
                    Ok(None) => Err("does not exist; create it".into()),
                    Err(error) => Err(format!("cannot be read: {error}")),
                };
                let unavailable =
                    |cause| Unusable::Unavailable(format!("{} {cause}", part.describe()));
                assemble::entry(cause.map_err(unavailable)?, reference)?
            }
            (_, Some(reference)) => Content::Text(artifacts.file(reference).await?),
            _ => {
                return Err(Unusable::Invalid("a part needs a configMapRef or a sourceRef".into()));
            }
        };
        let (Content::Text(stored) | Content::Gzip(stored)) = &content;
        bytes += stored.len();
        if bytes > MAX_TEXT_BYTES {
            return Err(Unusable::Invalid("the parts hold more than 64 MiB".into()));
        }
        contents.push(content);
    }
    let revision = artifacts.revision().or(config.annotation(REVISION_ANNOTATION));
    let revision = revision.map(|revision| revision.chars().take(256).collect());
    let document = if contents.is_empty() {
        assemble::document(&config.spec, contents, ReadLimits::FULL)
    } else {
        // Parts can be 64 MiB of YAML, which must not hold up other configs.
        let spec = config.spec.clone();
        let assembled = tokio::task::spawn_blocking(move || {
            assemble::document(&spec, contents, ReadLimits::FULL)
        });
        assembled.await.expect("assembling does not panic")
    };
    Ok(Loaded { document: document?, revision })
}
