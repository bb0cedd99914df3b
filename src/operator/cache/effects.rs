//! Where each kind is kept, and whom a change of it concerns.

use std::time::Instant;

use super::{Cache, CachedPlan, ConfigMapVersion, FluxSource, Reference, Wakeups};
use crate::{
    cluster::{ObjectKey, names::config_of},
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, SourceKind},
    operator::{
        runtime::{Refers, Store},
        secrets::LabelledSecret,
    },
};

/// One object before and after. `None` is for one that does not exist.
pub struct Change<'a, K> {
    pub key: &'a ObjectKey,
    pub old: Option<&'a K>,
    pub new: Option<&'a K>,
}

pub trait Cached: Refers + Sized {
    fn store(cache: &mut Cache) -> &mut Store<Self>;

    /// Wakes the task that looks after it. This is left out for a write of that task's own.
    fn wake_owner(&self, _key: &ObjectKey, _: &mut Wakeups) {}

    /// Whatever else follows from a change.
    fn changed(_: Change<Self>, _: &mut Cache, _: &mut Wakeups) {}
}

impl Cached for KeenauthEnvironment {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.environments
    }

    fn wake_owner(&self, key: &ObjectKey, wakeups: &mut Wakeups) {
        wakeups.environments.push(key.clone());
    }

    fn changed(Change { key, old, new }: Change<Self>, cache: &mut Cache, wakeups: &mut Wakeups) {
        match (old, new) {
            (_, None) => cache.forget_environment(key, wakeups),
            (Some(old), Some(new)) if old.spec == new.spec => {}
            _ => cache.edit_environment(key.clone(), wakeups),
        }
    }
}

impl Cached for KeenauthConfig {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.configs
    }

    fn wake_owner(&self, key: &ObjectKey, wakeups: &mut Wakeups) {
        wakeups.configs.push(key.clone());
    }

    fn changed(Change { key, old, new }: Change<Self>, cache: &mut Cache, wakeups: &mut Wakeups) {
        wakeups.configs.extend(cache.claims.update(key, old, new));
        match (old, new) {
            (_, None) => cache.forget_config(key),
            (Some(old), Some(new)) if !is_edit(old, new) => {}
            _ => cache.edit_config(key.clone(), wakeups),
        }
        // A prune may have been waiting for the claims of a config that has now left.
        let has_left = old.is_some_and(|old| Some(old.environment()) != new.map(Self::environment));
        if has_left {
            wakeups.configs.extend(cache.claims.waiting_for_claims());
        }
    }
}

fn is_edit(old: &KeenauthConfig, new: &KeenauthConfig) -> bool {
    old.metadata.uid != new.metadata.uid
        || old.metadata.annotations != new.metadata.annotations
        || old.spec != new.spec
}

impl Cached for CachedPlan {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.plans
    }

    fn wake_owner(&self, key: &ObjectKey, wakeups: &mut Wakeups) {
        wakeups.configs.push(config_of(key));
    }
}

impl Cached for KeenauthApproval {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.approvals
    }

    fn wake_owner(&self, key: &ObjectKey, wakeups: &mut Wakeups) {
        wakeups.configs.push(config_of(&key.sibling(&self.spec.plan)));
    }

    fn changed(Change { old, new, .. }: Change<Self>, cache: &mut Cache, _: &mut Wakeups) {
        let Some(new) = new else { return };
        if old.is_none_or(|old| old.metadata.uid != new.metadata.uid) {
            cache.newest_approval = Some(Instant::now());
        }
    }
}

impl Cached for LabelledSecret {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.secrets
    }

    fn changed(Change { key, old, new }: Change<Self>, cache: &mut Cache, wakeups: &mut Wakeups) {
        if old != new {
            cache.dependency_changed(Reference::Secret(key.clone()), wakeups);
        }
    }
}

impl Cached for ConfigMapVersion {
    fn store(cache: &mut Cache) -> &mut Store<Self> {
        &mut cache.config_maps
    }

    fn changed(change: Change<Self>, cache: &mut Cache, wakeups: &mut Wakeups) {
        cache.dependency_changed(Reference::ConfigMap(change.key.clone()), wakeups);
    }
}

macro_rules! cache_flux_source {
    ($kind:tt) => {
        impl Cached for FluxSource<$kind> {
            fn store(cache: &mut Cache) -> &mut Store<Self> {
                &mut cache.sources.$kind
            }

            fn changed(change: Change<Self>, cache: &mut Cache, wakeups: &mut Wakeups) {
                // Flux touches a source's status at every poll. Only a new artifact is an edit.
                if change.old != change.new {
                    let source = Reference::Source(SourceKind::ALL[$kind], change.key.clone());
                    cache.dependency_changed(source, wakeups);
                }
            }
        }
    };
}

cache_flux_source!(0);
cache_flux_source!(1);
cache_flux_source!(2);
