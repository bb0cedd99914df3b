//! The API server's objects of one namespace, and what people do to them.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::Secret,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use keenauth::{
    cluster::{ObjectKey, Version},
    crd::{
        Decision, KeenauthApproval, KeenauthApprovalSpec, KeenauthConfig, KeenauthEnvironment,
        KeenauthEnvironmentSpec, KeenauthPlan, names,
    },
    operator::{cache::CachedPlan, secrets::LabelledSecret},
    plan::Digest,
};
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use super::watches::{Kind, Watches};

pub const NAMESPACE: &str = "team";

pub fn key(name: &str) -> ObjectKey {
    ObjectKey::new(NAMESPACE, name)
}

pub struct Cluster {
    pub now: Timestamp,
    pub environment: KeenauthEnvironment,
    pub configs: BTreeMap<ObjectKey, Arc<KeenauthConfig>>,
    pub plans: BTreeMap<String, Arc<KeenauthPlan>>,
    pub approvals: BTreeMap<String, KeenauthApproval>,
    /// The value under `GITHUB` in the Secret `login`.
    pub secret: Option<String>,
    pub watches: Watches,
    objects: u64,
    version: Version,
}

impl Cluster {
    pub fn new(approval: Value) -> Self {
        let environment = json!({
            "metadata": {"name": "production", "namespace": NAMESPACE},
            "spec": {"url": "http://localhost", "credentialsRef": {"name": "key"}, "approval": approval},
        });
        Self {
            now: "2027-01-04T00:00:00Z".parse().unwrap(),
            environment: serde_json::from_value(environment).unwrap(),
            configs: BTreeMap::new(),
            plans: BTreeMap::new(),
            approvals: BTreeMap::new(),
            secret: None,
            watches: Watches::default(),
            objects: 0,
            version: Version(1),
        }
    }

    /// What the API server gives a new object.
    pub fn metadata(&mut self, name: &str) -> ObjectMeta {
        self.objects += 1;
        ObjectMeta {
            name: Some(name.into()),
            namespace: Some(NAMESPACE.into()),
            uid: Some(format!("uid-{}", self.objects)),
            generation: Some(1),
            creation_timestamp: Timestamp::from_second(self.now.as_second()).ok().map(Time),
            ..ObjectMeta::default()
        }
    }

    fn next_version(&mut self) -> Version {
        self.version.0 += 1;
        self.version
    }

    fn stamp(&mut self, object: &mut impl Resource) -> Version {
        let version = self.next_version();
        object.meta_mut().resource_version = Some(version.to_string());
        version
    }

    pub fn store_config(&mut self, mut config: KeenauthConfig) -> Version {
        let (key, version) = (ObjectKey::of(&config), self.stamp(&mut config));
        self.watches.send(Kind::Configs, key.clone(), version, Some(config.clone()));
        self.configs.insert(key, Arc::new(config));
        version
    }

    pub fn store_plan(&mut self, mut plan: KeenauthPlan) -> Version {
        let (name, version) = (plan.name_any(), self.stamp(&mut plan));
        self.watches.send(Kind::Plans, key(&name), version, Some(CachedPlan::of(&plan)));
        self.plans.insert(name, Arc::new(plan));
        version
    }

    pub fn store_approval(&mut self, mut approval: KeenauthApproval) -> Version {
        let (name, version) = (approval.name_any(), self.stamp(&mut approval));
        self.watches.send(Kind::Approvals, key(&name), version, Some(approval.clone()));
        self.approvals.insert(name, approval);
        version
    }

    pub fn set_rules(&mut self, edit: impl FnOnce(&mut KeenauthEnvironmentSpec)) {
        edit(&mut self.environment.spec);
        let version = self.next_version();
        self.watches.send(
            Kind::Environments,
            key("production"),
            version,
            Some(self.environment.clone()),
        );
    }

    pub fn set_secret(&mut self, value: Option<&str>) {
        self.secret = value.map(Into::into);
        let secret = value.map(|value| {
            let labels = [(names::USE_LABEL.into(), names::USE_CLIENT_SECRETS.into())].into();
            let metadata = ObjectMeta { labels: Some(labels), ..ObjectMeta::default() };
            let data = [("GITHUB".into(), k8s_openapi::ByteString(value.into()))].into();
            LabelledSecret::from(Secret { metadata, data: Some(data), ..Secret::default() })
        });
        let version = self.next_version();
        self.watches.send(Kind::Secrets, key("login"), version, secret);
    }

    /// Starts the watches anew, each with all that there is.
    pub fn relist(&mut self) {
        self.watches = Watches::default();
        self.set_rules(|_| {});
        self.set_secret(self.secret.clone().as_deref());
        for (key, config) in &self.configs {
            self.watches.send(
                Kind::Configs,
                key.clone(),
                Version::of(&**config),
                Some((**config).clone()),
            );
        }
        for (name, plan) in &self.plans {
            self.watches.send(
                Kind::Plans,
                key(name),
                Version::of(&**plan),
                Some(CachedPlan::of(plan)),
            );
        }
        for (name, approval) in &self.approvals {
            self.watches.send(
                Kind::Approvals,
                key(name),
                Version::of(approval),
                Some(approval.clone()),
            );
        }
    }

    pub fn edit(&mut self, key: &ObjectKey, edit: impl FnOnce(&mut KeenauthConfig)) {
        let Some(mut config) = self.configs.get(key).map(|it| (**it).clone()) else { return };
        edit(&mut config);
        config.metadata.generation = config.metadata.generation.map(|it| it + 1);
        self.store_config(config);
    }

    pub fn put(&mut self, key: &ObjectKey, document: Value, prune: bool) {
        let spec = json!({
            "environmentRef": {"name": "production"}, "document": document, "prune": prune,
            "secretsFrom": [{"secretRef": {"name": "login"}}],
        });
        let spec = serde_json::from_str(&spec.to_string()).unwrap();
        if self.configs.contains_key(key) {
            self.edit(key, |config| config.spec = spec);
        } else {
            let metadata = self.metadata(&key.name);
            self.store_config(KeenauthConfig { metadata, spec, status: None });
        }
    }

    pub fn annotate(&mut self, key: &ObjectKey, name: &str, value: String) {
        self.edit(key, |config| _ = config.annotations_mut().insert(name.into(), value));
    }

    /// Its plans go with it. Approvals stay.
    pub fn delete(&mut self, key: &ObjectKey) {
        self.configs.remove(key);
        let version = self.next_version();
        self.watches.send::<KeenauthConfig>(Kind::Configs, key.clone(), version, None);
        self.collect_garbage();
    }

    pub fn collect_garbage(&mut self) {
        let has_owner = |plan: &KeenauthPlan| {
            let config = self.configs.get(&key(&plan.spec.config));
            config.and_then(|config| config.uid()).as_ref() == Some(&plan.owner_references()[0].uid)
        };
        let orphans = self.plans.iter().filter(|(_, plan)| !has_owner(plan));
        for name in Vec::from_iter(orphans.map(|(name, _)| name.clone())) {
            self.delete_plan(&name);
        }
    }

    pub fn delete_plan(&mut self, name: &str) {
        self.plans.remove(name);
        let version = self.next_version();
        self.watches.send::<CachedPlan>(Kind::Plans, key(name), version, None);
    }

    pub fn decide(&mut self, plan: &str, digest: Digest, approver: &str, decision: Decision) {
        let spec = KeenauthApprovalSpec {
            plan: plan.into(),
            digest,
            environment: format!("{NAMESPACE}/production"),
            decision,
            approver: approver.into(),
            comment: String::new(),
        };
        let metadata = self.metadata(&format!("decision-{}", self.objects));
        self.store_approval(KeenauthApproval { metadata, spec, status: None });
    }

    /// Deletes each approval of a plan.
    pub fn withdraw_approvals(&mut self, plan: &str) {
        let is_it = |_: &String, it: &mut KeenauthApproval| {
            it.spec.plan == plan && it.spec.decision == Decision::Approve
        };
        for (name, _) in Vec::from_iter(self.approvals.extract_if(.., is_it)) {
            let version = self.next_version();
            self.watches.send::<KeenauthApproval>(Kind::Approvals, key(&name), version, None);
        }
    }

    /// Two people approve the plan that a config shows, if it asks for that.
    pub fn approve_if_asked(&mut self, key: &ObjectKey) -> bool {
        let is_asked = matches!(self.reason(key), "AwaitingApproval" | "PlanExpired");
        if is_asked {
            let shown = self.configs[key].status.clone().unwrap().plan.unwrap();
            for approver in ["one", "another"] {
                let (name, digest) = shown.name.clone().zip(shown.digest.clone()).unwrap();
                self.decide(&name, digest, approver, Decision::Approve);
            }
        }
        is_asked
    }

    pub fn reason(&self, key: &ObjectKey) -> &str {
        self.configs.get(key).and_then(|config| config.reason()).map_or("", |it| it.as_str())
    }
}
