//! What each cached object refers to.

use super::CachedPlan;
use crate::{
    cluster::{
        ObjectKey,
        artifact::Artifact,
        names::{config_of, environment_of},
    },
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, SourceKind},
    operator::{runtime::Refers, secrets::LabelledSecret},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference {
    Config(ObjectKey),
    Environment(ObjectKey),
    Secret(ObjectKey),
    ConfigMap(ObjectKey),
    Source(SourceKind, ObjectKey),
}

/// A ConfigMap is read when it is needed. Only its version is kept, which its store does.
pub struct ConfigMapVersion;

/// A Flux source of the kind at this place in [`SourceKind::ALL`].
#[derive(PartialEq)]
pub struct FluxSource<const KIND: usize>(pub Option<Artifact>);

impl Refers for KeenauthEnvironment {
    type Reference = Reference;

    fn references(&self, own: &ObjectKey) -> Vec<Reference> {
        let mut references = vec![Reference::Secret(own.sibling(&self.spec.credentials_ref.name))];
        if let Some(ca) = &self.spec.ca_ref {
            references.push(Reference::ConfigMap(own.sibling(&ca.name)));
        }
        references
    }
}

impl Refers for KeenauthConfig {
    type Reference = Reference;

    fn references(&self, own: &ObjectKey) -> Vec<Reference> {
        let mut references = vec![Reference::Environment(environment_of(self))];
        for part in &self.spec.document_from {
            if let Some(map) = &part.config_map_ref {
                references.push(Reference::ConfigMap(own.sibling(&map.name)));
            }
            if let Some(source) = &part.source_ref {
                references.push(Reference::Source(source.kind, own.sibling(&source.name)));
            }
        }
        for source in &self.spec.secrets_from {
            references.push(Reference::Secret(own.sibling(&source.secret_ref.name)));
        }
        references
    }
}

impl Refers for CachedPlan {
    type Reference = Reference;

    fn references(&self, own: &ObjectKey) -> Vec<Reference> {
        vec![Reference::Config(config_of(own))]
    }
}

impl Refers for KeenauthApproval {
    type Reference = Reference;

    fn references(&self, own: &ObjectKey) -> Vec<Reference> {
        vec![Reference::Config(config_of(&own.sibling(&self.spec.plan)))]
    }
}

impl Refers for LabelledSecret {
    type Reference = Reference;
}

impl Refers for ConfigMapVersion {
    type Reference = Reference;
}

impl<const KIND: usize> Refers for FluxSource<KIND> {
    type Reference = Reference;
}
