//! How each kind is kept: what is left out to save memory, what it refers to, and whom a change
//! of it concerns.

use std::{collections::HashMap, time::Instant};

use k8s_openapi::api::core::v1::Secret;
use kube::{
    Resource,
    api::{ApiResource, ObjectMeta},
};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Cache, Concerned};
use crate::{
    cluster::{nulls, preview},
    crd::{
        KeenauthApproval, KeenauthConfig, KeenauthConfigSpec, KeenauthEnvironment, KeenauthPlan,
        StoredPlan,
    },
    operator::{
        Key, Labelled,
        runtime::store::{Refers, Store, Target},
    },
};

pub trait Cached: Refers + Sized + Send + Sync + 'static {
    fn resource() -> ApiResource;
    fn store(cache: &mut Cache) -> &mut Store<Self>;
    /// `None` leaves a malformed object out.
    fn parse(json: &str) -> Option<Self>;
    /// The task that looks after it, which needs no waking for a write of its own.
    fn owner(&self, key: &Key, concerned: &mut Concerned);
    /// Whom else it concerns.
    fn changed(
        _: &mut Cache,
        _: &Key,
        _old: Option<&Self>,
        _new: Option<&Self>,
        _: &mut Concerned,
    ) {
    }
    /// Drops what no decision reads.
    fn slim(&mut self) {}
}

fn parse<K: Resource<DynamicType = ()> + DeserializeOwned>(json: &str) -> Option<K> {
    serde_json::from_str(json)
        .inspect_err(|error| {
            // The error's own text could quote a value.
            let [namespace, name] =
                ["namespace", "name"].map(|it| part::<String>(json, &["metadata", it]));
            let (kind, column) = (K::kind(&()), error.column());
            tracing::warn!(%kind, namespace, name, column, "an object is malformed; correct it");
        })
        .ok()
}

/// What can still be read of a malformed object.
fn part<T: DeserializeOwned>(json: &str, path: &[&str]) -> Option<T> {
    let member = |json, name: &&str| {
        Some(serde_json::from_str::<HashMap<String, &RawValue>>(json).ok()?.remove(*name)?.get())
    };
    serde_json::from_str(path.iter().try_fold(json, member)?).ok()
}

fn slim_metadata(metadata: &mut ObjectMeta) {
    (metadata.managed_fields, metadata.labels) = (None, None);
    if let Some(annotations) = &mut metadata.annotations {
        annotations.remove(nulls::LAST_APPLIED);
    }
    metadata.annotations.take_if(|annotations| annotations.is_empty());
}

impl Refers for KeenauthEnvironment {
    fn references(&self, own: &Key) -> Vec<(Target, Key)> {
        let ca = self.spec.ca_ref.iter().map(|ca| (Target::ConfigMap, own.sibling(&ca.name)));
        ca.chain([(Target::Secret, own.sibling(&self.spec.credentials_ref.name))]).collect()
    }
}

impl Cached for KeenauthEnvironment {
    fn resource() -> ApiResource {
        ApiResource::erase::<Self>(&())
    }

    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.environments
    }

    fn parse(json: &str) -> Option<Self> {
        parse(json)
    }

    fn owner(&self, key: &Key, concerned: &mut Concerned) {
        concerned.environments.push(key.clone());
    }

    fn changed(
        cache: &mut Cache,
        key: &Key,
        old: Option<&Self>,
        new: Option<&Self>,
        concerned: &mut Concerned,
    ) {
        if old.map(|it| &it.spec) != new.map(|it| &it.spec) {
            cache.edit_environment(key.clone(), concerned);
        }
        if new.is_none() {
            cache.edits.remove(key);
        }
    }

    fn slim(&mut self) {
        slim_metadata(&mut self.metadata);
    }
}

impl Refers for KeenauthConfig {
    fn references(&self, own: &Key) -> Vec<(Target, Key)> {
        let KeenauthConfigSpec { document_from: parts, secrets_from, .. } = &self.spec;
        let maps = parts
            .iter()
            .filter_map(|part| Some((Target::ConfigMap, &part.config_map_ref.as_ref()?.name)));
        let sources = parts.iter().filter_map(|part| part.source_ref.as_ref());
        let sources = sources.map(|source| (Target::Source(source.kind), &source.name));
        let secrets = secrets_from.iter().map(|it| (Target::Secret, &it.secret_ref.name));
        let siblings =
            maps.chain(sources).chain(secrets).map(|(target, name)| (target, own.sibling(name)));
        siblings.chain([(Target::Environment, Key::of_environment(self))]).collect()
    }
}

impl Cached for KeenauthConfig {
    fn resource() -> ApiResource {
        ApiResource::erase::<Self>(&())
    }

    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.configs
    }

    /// One that is malformed has no document, which its status then says, and keeps its claims.
    fn parse(json: &str) -> Option<Self> {
        let mut config = parse(json).or_else(|| {
            let spec = KeenauthConfigSpec {
                environment_ref: part(json, &["spec", "environmentRef"])?,
                ..Default::default()
            };
            Some(Self {
                metadata: part(json, &["metadata"])?,
                spec,
                status: part(json, &["status"]),
            })
        })?;
        nulls::restore(&mut config);
        Some(config)
    }

    fn owner(&self, key: &Key, concerned: &mut Concerned) {
        concerned.configs.push(key.clone());
    }

    fn changed(
        cache: &mut Cache,
        key: &Key,
        old: Option<&Self>,
        new: Option<&Self>,
        concerned: &mut Concerned,
    ) {
        concerned.configs.extend(cache.ledger.update(key, old, new));
        let [before, after] = [old, new]
            .map(|it| it.map(|it| (&it.metadata.uid, &it.metadata.annotations, &it.spec)));
        if before != after {
            cache.edit_config(key.clone(), concerned);
        }
        if new.is_none() {
            cache.unread.remove(key);
        }
        // A prune may have been waiting for the claims of a config that has now left.
        if old.is_some_and(|old| new.is_none_or(|new| new.environment() != old.environment())) {
            concerned.configs.extend(cache.ledger.waiting_for_claims());
        }
    }

    fn slim(&mut self) {
        slim_metadata(&mut self.metadata);
    }
}

impl Refers for KeenauthPlan {
    fn references(&self, own: &Key) -> Vec<(Target, Key)> {
        vec![(Target::Config, own.config_of(&own.name))]
    }
}

impl Cached for KeenauthPlan {
    fn resource() -> ApiResource {
        ApiResource::erase::<Self>(&())
    }

    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.plans
    }

    /// One that is malformed has no seal, so it is superseded, and its name stays taken.
    fn parse(json: &str) -> Option<Self> {
        parse(json).or_else(|| {
            Some(Self {
                metadata: part(json, &["metadata"])?,
                spec: Default::default(),
                status: None,
            })
        })
    }

    fn owner(&self, key: &Key, concerned: &mut Concerned) {
        concerned.configs.push(key.config_of(&key.name));
    }

    fn slim(&mut self) {
        slim_metadata(&mut self.metadata);
        let mirror = preview::mirror(&self.spec);
        (self.spec.changes, self.spec.warnings) = (mirror.changes, mirror.warnings);
        self.spec.secret_writes = Vec::new();
        if self.has_ended() {
            (self.spec.changes, self.spec.stored) = (Vec::new(), StoredPlan::default());
        }
    }
}

impl Refers for KeenauthApproval {
    fn references(&self, own: &Key) -> Vec<(Target, Key)> {
        vec![(Target::Config, own.config_of(&self.spec.plan))]
    }
}

impl Cached for KeenauthApproval {
    fn resource() -> ApiResource {
        ApiResource::erase::<Self>(&())
    }

    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.approvals
    }

    fn parse(json: &str) -> Option<Self> {
        parse(json)
    }

    fn owner(&self, key: &Key, concerned: &mut Concerned) {
        concerned.configs.push(key.config_of(&self.spec.plan));
    }

    fn changed(
        cache: &mut Cache,
        _: &Key,
        old: Option<&Self>,
        new: Option<&Self>,
        _: &mut Concerned,
    ) {
        if new.is_some_and(|new| old.is_none_or(|old| old.metadata.uid != new.metadata.uid)) {
            cache.last_approval = Some(Instant::now());
        }
    }

    fn slim(&mut self) {
        slim_metadata(&mut self.metadata);
    }
}

impl Refers for Labelled {
    fn references(&self, _: &Key) -> Vec<(Target, Key)> {
        Vec::new()
    }
}

impl Cached for Labelled {
    fn resource() -> ApiResource {
        ApiResource::erase::<Secret>(&())
    }

    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.secrets
    }

    fn parse(json: &str) -> Option<Self> {
        parse::<Secret>(json).map(Self::from)
    }

    fn owner(&self, _: &Key, _: &mut Concerned) {}

    fn changed(
        cache: &mut Cache,
        key: &Key,
        old: Option<&Self>,
        new: Option<&Self>,
        concerned: &mut Concerned,
    ) {
        if old != new {
            cache.touch(Target::Secret, key, concerned);
        }
    }
}
