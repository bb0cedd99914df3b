//! Reads each kind from its JSON, and keeps only what a decision needs. An object that cannot be
//! read affects only itself.

use k8s_openapi::api::core::v1::Secret;
use kube::{Resource, api::ObjectMeta};
use serde::de::DeserializeOwned;

use super::{CachedPlan, ConfigMapVersion, FluxSource};
use crate::{
    cluster::{Raw, artifact::Artifact, nulls},
    crd::{
        KeenauthApproval, KeenauthConfig, KeenauthConfigSpec, KeenauthConfigStatus,
        KeenauthEnvironment, KeenauthPlan,
    },
    operator::secrets::LabelledSecret,
};

pub trait Parse: Sized {
    /// `None` leaves the object out, as if it did not exist.
    fn parse(raw: &Raw) -> Option<Self>;
}

fn parse_or_log<K: Resource<DynamicType = ()> + DeserializeOwned>(raw: &Raw) -> Option<K> {
    let log = |unreadable: &_| tracing::warn!("the {} {unreadable}; correct it", K::kind(&()));
    raw.parse().inspect_err(log).ok()
}

fn drop_unused_metadata(metadata: &mut ObjectMeta) {
    metadata.managed_fields = None;
    metadata.labels = None;
    if let Some(annotations) = &mut metadata.annotations {
        annotations.remove(nulls::LAST_APPLIED);
    }
    metadata.annotations.take_if(|annotations| annotations.is_empty());
}

impl Parse for KeenauthEnvironment {
    fn parse(raw: &Raw) -> Option<Self> {
        let mut environment: Self = parse_or_log(raw)?;
        drop_unused_metadata(&mut environment.metadata);
        Some(environment)
    }
}

impl Parse for KeenauthConfig {
    fn parse(raw: &Raw) -> Option<Self> {
        let mut config = parse_or_log(raw).unwrap_or_else(|| salvage_config(raw));
        nulls::restore(&mut config);
        drop_unused_metadata(&mut config.metadata);
        Some(config)
    }
}

/// A config that cannot be read has no document, which its status then says, and keeps its claims.
fn salvage_config(raw: &Raw) -> KeenauthConfig {
    let environment_ref = raw.part(&["spec", "environmentRef"]).unwrap_or_default();
    let claims_alone = || KeenauthConfigStatus {
        claims: raw.part(&["status", "claims"]),
        ..KeenauthConfigStatus::default()
    };
    KeenauthConfig {
        metadata: salvage_metadata(raw),
        spec: KeenauthConfigSpec { environment_ref, ..KeenauthConfigSpec::default() },
        status: Some(raw.part(&["status"]).unwrap_or_else(claims_alone)),
    }
}

fn salvage_metadata(raw: &Raw) -> ObjectMeta {
    ObjectMeta {
        name: Some(raw.key.name.to_string()),
        namespace: Some(raw.key.namespace.to_string()),
        resource_version: Some(raw.version.to_string()),
        uid: raw.part(&["metadata", "uid"]),
        generation: raw.part(&["metadata", "generation"]),
        creation_timestamp: raw.part(&["metadata", "creationTimestamp"]),
        deletion_timestamp: raw.part(&["metadata", "deletionTimestamp"]),
        owner_references: raw.part(&["metadata", "ownerReferences"]),
        ..ObjectMeta::default()
    }
}

impl Parse for CachedPlan {
    /// A plan that cannot be read has no seal, so it is replaced, and its name stays taken.
    fn parse(raw: &Raw) -> Option<Self> {
        let salvage = || KeenauthPlan {
            metadata: salvage_metadata(raw),
            spec: Default::default(),
            status: None,
        };
        Some(Self::of(&parse_or_log(raw).unwrap_or_else(salvage)))
    }
}

impl Parse for KeenauthApproval {
    /// It may be a rejection, so only its spec has to be readable.
    fn parse(raw: &Raw) -> Option<Self> {
        let salvage = || {
            Some(Self { metadata: salvage_metadata(raw), spec: raw.part(&["spec"])?, status: None })
        };
        let mut approval = parse_or_log(raw).or_else(salvage)?;
        drop_unused_metadata(&mut approval.metadata);
        Some(approval)
    }
}

impl Parse for LabelledSecret {
    fn parse(raw: &Raw) -> Option<Self> {
        parse_or_log::<Secret>(raw).map(Self::from)
    }
}

impl Parse for ConfigMapVersion {
    fn parse(_: &Raw) -> Option<Self> {
        Some(Self)
    }
}

impl<const KIND: usize> Parse for FluxSource<KIND> {
    fn parse(raw: &Raw) -> Option<Self> {
        Some(Self(Artifact::of(raw)))
    }
}
