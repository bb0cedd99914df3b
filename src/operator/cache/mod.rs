//! What the operator knows of the cluster, and whom each change concerns.

mod kinds;

pub use kinds::Cached;

use std::{collections::HashMap, time::Instant};

use super::{
    Key, Labelled, Ledger, Named, Supply,
    runtime::store::{Store, Target},
};
use crate::crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, KeenauthPlan};

/// The tasks to wake.
#[derive(Default)]
pub struct Concerned {
    pub configs: Vec<Key>,
    pub environments: Vec<Key>,
}

#[derive(Default)]
pub struct Cache {
    pub environments: Store<KeenauthEnvironment>,
    pub configs: Store<KeenauthConfig>,
    pub plans: Store<KeenauthPlan>,
    pub approvals: Store<KeenauthApproval>,
    pub secrets: Store<Labelled>,
    pub ledger: Ledger,
    /// The configs whose document may have changed since it was read, each with the number of the
    /// edit. Their stored claims may be out of date.
    pub unread: HashMap<Key, u64>,
    /// The number of the last edit to each environment, its key or its CA.
    pub edits: HashMap<Key, u64>,
    pub last_approval: Option<Instant>,
    last_edit: u64,
}

impl Cache {
    pub fn secret(&self, key: Key) -> Named {
        Named { secret: self.secrets.get(&key).cloned(), key }
    }

    /// The Secrets that these configs list.
    pub fn supply<'c>(&self, configs: impl IntoIterator<Item = &'c KeenauthConfig>) -> Supply {
        let listed = configs.into_iter().flat_map(|config| {
            config.spec.secrets_from.iter().map(|it| Key::of(config).sibling(&it.secret_ref.name))
        });
        Supply(listed.map(|key| self.secret(key)).collect())
    }

    pub fn configs_of(&self, environment: &Key) -> Vec<Key> {
        self.configs
            .referring(Target::Environment, environment)
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// An object that others may refer to has changed.
    pub fn touch(&mut self, target: Target, key: &Key, concerned: &mut Concerned) {
        let environments = self.environments.referring(target, key).map(|(key, _)| key.clone());
        for environment in environments.collect::<Vec<_>>() {
            self.edit_environment(environment, concerned);
        }
        let configs = self.configs.referring(target, key).map(|(key, _)| key.clone());
        for config in configs.collect::<Vec<_>>() {
            match target {
                Target::Secret => concerned.configs.push(config),
                _ => self.edit_config(config, concerned),
            }
        }
    }

    /// Another replica may have changed any environment.
    pub fn touch_all(&mut self, concerned: &mut Concerned) {
        for environment in self.edits.keys().cloned().collect::<Vec<_>>() {
            self.edit_environment(environment, concerned);
        }
    }

    fn edit_config(&mut self, key: Key, concerned: &mut Concerned) {
        self.last_edit += 1;
        self.unread.insert(key.clone(), self.last_edit);
        concerned.configs.push(key);
    }

    /// Its task wakes its configs once it has read the export anew.
    fn edit_environment(&mut self, key: Key, concerned: &mut Concerned) {
        self.last_edit += 1;
        self.edits.insert(key.clone(), self.last_edit);
        concerned.environments.push(key);
    }
}
