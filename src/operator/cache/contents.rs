//! What the cache holds.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use super::{CachedPlan, ConfigMapVersion, FluxSource, Reference};
use crate::{
    cluster::ObjectKey,
    crd::{Claim, KeenauthApproval, KeenauthConfig, KeenauthEnvironment, Reason},
    operator::{
        claims::ClaimIndex,
        conditions::Outcome,
        environment::{Snapshot, rate_limit::SharedRateLimit},
        runtime::Store,
        secrets::{LabelledSecret, NamedSecret, SecretSources},
    },
};

/// The tasks that a change concerns.
#[derive(Debug, Default)]
pub struct Wakeups {
    pub configs: Vec<ObjectKey>,
    pub environments: Vec<ObjectKey>,
}

/// Numbers a change to a config or its document, or to an environment, its key or its CA. A change
/// of status is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Edit(u64);

/// What came of connecting to a KeenauthEnvironment as of one edit.
#[derive(Clone)]
pub struct Connected {
    pub edit: Edit,
    pub export: Result<Arc<Snapshot>, Outcome>,
    pub rate_limit: SharedRateLimit,
}

#[derive(Default)]
pub struct Cache {
    /// The namespaces that the operator watches. Empty means all.
    pub namespaces: Vec<String>,
    pub environments: Store<KeenauthEnvironment>,
    pub configs: Store<KeenauthConfig>,
    pub plans: Store<CachedPlan>,
    pub approvals: Store<KeenauthApproval>,
    pub(super) secrets: Store<LabelledSecret>,
    pub(super) config_maps: Store<ConfigMapVersion>,
    pub(super) sources: (Store<FluxSource<0>>, Store<FluxSource<1>>, Store<FluxSource<2>>),
    pub claims: ClaimIndex,
    /// When an approval was last seen for the first time.
    pub newest_approval: Option<Instant>,
    config_edits: HashMap<ObjectKey, Edit>,
    /// The configs whose stored claims may not be those of their last edit.
    unread: HashSet<ObjectKey>,
    environment_edits: HashMap<ObjectKey, Edit>,
    connected: HashMap<ObjectKey, Connected>,
    last_edit: Edit,
}

impl Cache {
    pub fn watching(namespaces: Vec<String>) -> Self {
        Self { namespaces, ..Self::default() }
    }

    pub fn config_edit(&self, config: &ObjectKey) -> Option<Edit> {
        self.config_edits.get(config).copied()
    }

    pub fn is_unread(&self, config: &ObjectKey) -> bool {
        self.unread.contains(config)
    }

    pub fn environment_edit(&self, environment: &ObjectKey) -> Option<Edit> {
        self.environment_edits.get(environment).copied()
    }

    pub fn environment(&self, key: &ObjectKey) -> Option<(Arc<KeenauthEnvironment>, Edit)> {
        Some((self.environments.get(key)?.clone(), self.environment_edit(key)?))
    }

    /// `None` until the environment's task has dealt with its last edit.
    pub fn connected(&self, environment: &ObjectKey) -> Option<&Connected> {
        let connected = self.connected.get(environment)?;
        (Some(connected.edit) == self.environment_edit(environment)).then_some(connected)
    }

    pub fn configs_of(
        &self,
        environment: &ObjectKey,
    ) -> impl Iterator<Item = (&ObjectKey, &Arc<KeenauthConfig>)> {
        self.configs.referring_to(Reference::Environment(environment.clone()))
    }

    /// Every approval that names one of the config's plans.
    pub fn approvals_of(&self, config: &ObjectKey) -> impl Iterator<Item = &Arc<KeenauthApproval>> {
        self.approvals.referring_to(Reference::Config(config.clone())).map(|(_, approval)| approval)
    }

    /// Whether a config needs more than the environment's key may do.
    pub fn lacks_permissions(&self, environment: &ObjectKey) -> bool {
        self.configs_of(environment)
            .any(|(_, config)| config.reason() == Some(Reason::Unauthorized))
    }

    pub fn secret(&self, key: ObjectKey) -> NamedSecret {
        NamedSecret { secret: self.secrets.get(&key).cloned(), key }
    }

    pub fn secrets_of(&self, config: &KeenauthConfig) -> SecretSources {
        SecretSources(secret_keys(config).map(|key| self.secret(key)).collect())
    }

    /// Those of all its configs.
    pub fn secrets_of_environment(&self, environment: &ObjectKey) -> SecretSources {
        let configs = self.configs_of(environment);
        let keys: BTreeSet<_> = configs.flat_map(|(_, config)| secret_keys(config)).collect();
        SecretSources(keys.into_iter().map(|key| self.secret(key)).collect())
    }

    /// The config's stored claims are those of `edit`.
    pub fn mark_read(&mut self, config: &ObjectKey, edit: Edit, wakeups: &mut Wakeups) {
        if self.config_edit(config) == Some(edit) && self.unread.remove(config) {
            wakeups.configs.extend(self.claims.waiting_for_claims());
        }
    }

    /// Wakes only the configs that the difference concerns. `changed_claims` are those whose value
    /// differs from the connection's export before.
    pub fn set_connected(
        &mut self,
        environment: &ObjectKey,
        new: Connected,
        changed_claims: &[Claim],
        wakeups: &mut Wakeups,
    ) {
        if self.environment_edit(environment) != Some(new.edit) {
            return;
        }
        let old = self.connected(environment).map(|old| &old.export);
        match (old, &new.export) {
            (Some(Ok(old)), Ok(new)) if Arc::ptr_eq(old, new) => {}
            (Some(Ok(old)), Ok(new))
                if old.environment_id == new.environment_id && old.readable == new.readable =>
            {
                wakeups
                    .configs
                    .extend(self.claims.concerned_by(&new.environment_id, changed_claims));
            }
            (Some(Err(old)), Err(new))
                if old.reason == new.reason && old.message == new.message => {}
            _ => self.wake_configs_of(environment, wakeups),
        }
        self.connected.insert(environment.clone(), new);
    }

    pub fn wake_every_config(&self, wakeups: &mut Wakeups) {
        wakeups.configs.extend(self.configs.iter().map(|(key, _)| key.clone()));
    }

    /// For a pause that has ended early.
    pub fn wake_users_of(&self, rate_limit: &SharedRateLimit, wakeups: &mut Wakeups) {
        for (environment, connected) in &self.connected {
            if Arc::ptr_eq(&connected.rate_limit, rate_limit) {
                wakeups.environments.push(environment.clone());
                self.wake_configs_of(environment, wakeups);
            }
        }
    }

    /// With those that wait to learn whether it is the same real environment as theirs.
    fn wake_configs_of(&self, environment: &ObjectKey, wakeups: &mut Wakeups) {
        wakeups.configs.extend(self.configs_of(environment).map(|(key, _)| key.clone()));
        wakeups.configs.extend(self.claims.waiting_for_claims());
    }

    /// For a replica that starts to lead: another may have changed any environment.
    pub fn reconnect_all(&mut self, wakeups: &mut Wakeups) {
        for environment in Vec::from_iter(self.environment_edits.keys().cloned()) {
            self.edit_environment(environment, wakeups);
        }
    }

    /// A Secret, a ConfigMap or a Flux source has new content.
    pub(super) fn dependency_changed(&mut self, changed: Reference, wakeups: &mut Wakeups) {
        let environments = self.environments.referring_to(changed.clone());
        for environment in Vec::from_iter(environments.map(|(key, _)| key.clone())) {
            self.edit_environment(environment, wakeups);
        }
        let is_part_of_document = !matches!(changed, Reference::Secret(_));
        for config in Vec::from_iter(self.configs.referring_to(changed).map(|(key, _)| key.clone()))
        {
            if is_part_of_document {
                self.edit_config(config, wakeups);
            } else {
                wakeups.configs.push(config);
            }
        }
    }

    pub(super) fn edit_config(&mut self, config: ObjectKey, wakeups: &mut Wakeups) {
        let edit = self.next_edit();
        self.config_edits.insert(config.clone(), edit);
        self.unread.insert(config.clone());
        wakeups.configs.push(config);
    }

    pub(super) fn forget_config(&mut self, config: &ObjectKey) {
        self.config_edits.remove(config);
        self.unread.remove(config);
    }

    /// Its configs are woken once its task has read the export anew.
    pub(super) fn edit_environment(&mut self, environment: ObjectKey, wakeups: &mut Wakeups) {
        let edit = self.next_edit();
        self.environment_edits.insert(environment.clone(), edit);
        wakeups.environments.push(environment);
    }

    pub(super) fn forget_environment(&mut self, environment: &ObjectKey, wakeups: &mut Wakeups) {
        self.environment_edits.remove(environment);
        self.connected.remove(environment);
        self.wake_configs_of(environment, wakeups);
    }

    fn next_edit(&mut self) -> Edit {
        self.last_edit.0 += 1;
        self.last_edit
    }
}

fn secret_keys(config: &KeenauthConfig) -> impl Iterator<Item = ObjectKey> {
    let own = ObjectKey::of(config);
    config.spec.secrets_from.iter().map(move |source| own.sibling(&source.secret_ref.name))
}
