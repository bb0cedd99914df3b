//! Takes from the cache what one decision rests on, and tells whether that still holds.

use std::{collections::HashSet, sync::Arc};

use jiff::Timestamp;
use kube::ResourceExt;

use super::decide::Observed;
use crate::{
    cluster::{Loaded, ObjectKey, assemble::Unusable, names::environment_of},
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, Reason},
    operator::{
        cache::{Cache, CachedPlan, Connected, Edit, Reference},
        claims::{Peers, rivals::peers},
        conditions::Outcome,
        environment::Snapshot,
        secrets::{HashKey, SecretSources},
    },
    policy::{approvals::Proof, scope::Scope},
};

/// One config's part of the cache, at one moment.
pub(super) struct Objects {
    pub config: Arc<KeenauthConfig>,
    pub edit: Edit,
    pub plans: Vec<Arc<CachedPlan>>,
    pub approvals: Vec<Arc<KeenauthApproval>>,
    pub secrets: SecretSources,
    /// `None` if there is no such KeenauthEnvironment.
    pub environment: Option<(Arc<KeenauthEnvironment>, Connected)>,
}

pub(super) enum Absent {
    /// Its environment is being connected, and wakes it then.
    Connecting,
    Deleted,
}

impl Objects {
    pub fn of(cache: &Cache, key: &ObjectKey) -> Result<Self, Absent> {
        let config = cache.configs.get(key).ok_or(Absent::Deleted)?;
        if config.metadata.deletion_timestamp.is_some() {
            return Err(Absent::Deleted);
        }
        let environment_key = environment_of(config);
        let environment = match cache.environments.get(&environment_key) {
            Some(environment) => {
                let connected = cache.connected(&environment_key).ok_or(Absent::Connecting)?;
                Some((environment.clone(), connected.clone()))
            }
            None => None,
        };
        let plans = cache.plans.referring_to(Reference::Config(key.clone()));
        Ok(Self {
            config: config.clone(),
            edit: cache.config_edit(key).expect("each cached config has one"),
            plans: plans.map(|(_, plan)| plan.clone()).collect(),
            approvals: cache.approvals_of(key).cloned().collect(),
            secrets: cache.secrets_of(config),
            environment,
        })
    }

    pub fn connected(&self) -> Option<&Connected> {
        self.environment.as_ref().map(|(_, connected)| connected)
    }

    /// Whether an environment serves the config's namespace. Nothing of its document is read otherwise.
    pub fn is_served(&self) -> bool {
        let namespace = self.config.namespace().unwrap_or_default();
        let environment = self.environment.as_ref();
        environment.is_some_and(|(environment, _)| Scope::of(environment, &namespace).is_some())
    }

    /// Whether any approval may yet count, and so needs a proof that is newer than itself.
    pub fn has_approvals_to_count(&self) -> bool {
        let ended = self.plans.iter().filter(|plan| plan.has_ended());
        let ended: HashSet<_> = ended.map(|plan| plan.head.name()).collect();
        self.approvals.iter().any(|approval| !ended.contains(approval.spec.plan.as_str()))
    }

    fn export(&self) -> Result<Arc<Snapshot>, Outcome> {
        let Some(connected) = self.connected() else {
            let message = format!(
                "There is no KeenauthEnvironment {} in the namespaces that the operator watches. \
                 Create it, or correct spec.environmentRef.",
                environment_of(&self.config)
            );
            return Err(Outcome::new(Reason::EnvironmentUnavailable, message));
        };
        connected.export.clone()
    }

    fn peers(&self, cache: &Cache, document: Option<&Result<Loaded, Unusable>>) -> Peers {
        match (document, &self.environment) {
            (Some(Ok(loaded)), Some((environment, Connected { export: Ok(export), .. }))) => {
                peers(cache, &self.config, &loaded.document, environment, export)
            }
            _ => Peers::default(),
        }
    }

    pub fn observed(
        &self,
        cache: &Cache,
        document: Option<Result<Loaded, Unusable>>,
        proof: Proof,
        hash_key: &HashKey,
        now: Timestamp,
    ) -> Observed {
        let key = ObjectKey::of(&*self.config);
        let holds = self.connected().map(|connected| connected.rate_limit.lock().holds(&key, now));
        Observed {
            config: self.config.clone(),
            plans: self.plans.clone(),
            approvals: self.approvals.clone(),
            environment: self.environment.as_ref().map(|(environment, _)| environment.clone()),
            export: self.export(),
            peers: self.peers(cache, document.as_ref()),
            awaited_references: Vec::new(),
            document,
            secrets: self.secrets.clone(),
            proof,
            holds: holds.unwrap_or_default(),
            hash_key: hash_key.clone(),
        }
    }

    /// Whether nothing has changed that could speak against an apply. The plan's own write checks
    /// its version, and the environment checks that the plan is not stale.
    pub fn still_hold(&self, seen: &Observed, cache: &Cache, now: Timestamp) -> bool {
        let key = ObjectKey::of(&*self.config);
        let Ok(current) = Self::of(cache, &key) else { return false };
        let (Some(connected), Some(connected_now)) = (self.connected(), current.connected()) else {
            return false;
        };
        current.edit == self.edit
            && connected_now.edit == connected.edit
            && current.approval_uids().eq(self.approval_uids())
            && current.secrets == self.secrets
            && !self.peers_have_changed(seen, cache)
            && connected_now.rate_limit.lock().holds(&key, now).apply.is_none()
    }

    pub fn peers_have_changed(&self, seen: &Observed, cache: &Cache) -> bool {
        self.peers(cache, seen.document.as_ref()) != seen.peers
    }

    /// An approval never changes, so its UID stands for it.
    fn approval_uids(&self) -> impl Iterator<Item = &Option<String>> {
        self.approvals.iter().map(|approval| &approval.metadata.uid)
    }

    /// Whether the cache has a newer export by now.
    pub fn export_has_changed(&self, cache: &Cache) -> bool {
        let current = cache.connected(&environment_of(&self.config));
        match (self.connected().map(|it| &it.export), current.map(|it| &it.export)) {
            (Some(Ok(used)), Some(Ok(current))) => !Arc::ptr_eq(used, current),
            _ => false,
        }
    }
}
