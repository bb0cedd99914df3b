//! Proves that the admission policy behind every approval is in force, and since when.
//!
//! The proof is a forged approval, sent as a dry run and refused. The policy and its binding are
//! identified by UID and generation, so one that was removed or edited and put back is seen to
//! have had a gap, even if the operator was not running then.

use std::{
    collections::BTreeMap,
    sync::OnceLock,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    ByteString,
    api::{
        admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding},
        core::v1::Secret,
    },
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::operator::{
    HashKey,
    config::act::{explain, in_time, is_outdated},
    context::World,
    runtime::readiness::Gate,
};
use crate::{
    crd::{Decision, KeenauthApproval, KeenauthApprovalSpec, names::APPROVAL_POLICY},
    plan::Digest,
    policy::approvals::Proof,
};

/// The Secret in the operator's namespace, and its entries.
const STATE: &str = "keenauth-operator-state";
const HASH_KEY: &str = "hash-key";
const IDENTITY: &str = "policy";
const SINCE: &str = "policy-since";
/// What `/readyz` calls it.
const PART: &str = "the admission policy";
/// Creation times have no fraction, and an API server takes about as long to load a policy.
const SECOND: Duration = Duration::from_secs(1);
/// An approval is never counted on an old check. This only keeps conditions and metrics current.
const INTERVAL: Duration = Duration::from_secs(30);

struct Checked {
    started: Instant,
    identity: String,
    proof: Proof,
}

pub struct Policy {
    client: Client,
    key: OnceLock<HashKey>,
    checking: tokio::sync::Mutex<()>,
    last: Mutex<Option<Checked>>,
    /// Rings when a check by someone else finds the policy missing.
    lost: tokio::sync::Notify,
}

pub async fn keep_proving(world: &'static World) {
    loop {
        let proof = world.policy.proof_after(world, Some(Instant::now())).await;
        match &proof {
            Ok(_) => world.gate.ready(PART),
            Err(error) if is_outdated(error) && world.policy.last.lock().is_some() => {}
            Err(error)
                if world.policy.last.lock().is_some()
                    || world.gate.unready(PART, &explain(error)) =>
            {
                tracing::error!("cannot check {PART}: {}", explain(error));
            }
            Err(_) => {}
        }
        match proof {
            Ok(Proof::Since(_)) => {
                drop(tokio::time::timeout(INTERVAL, world.policy.lost.notified()).await)
            }
            _ => sleep(SECOND).await,
        }
    }
}

impl Policy {
    pub fn new(client: Client, gate: &Gate) -> Self {
        gate.unready(PART, "not checked yet");
        let (key, checking, last, lost) = Default::default();
        Self { client, key, checking, last, lost }
    }

    pub fn key(&self) -> &HashKey {
        self.key.get().expect("the gate opens after the first check")
    }

    pub fn is_proven(&self) -> bool {
        self.last.lock().as_ref().is_some_and(|last| matches!(last.proof, Proof::Since(_)))
    }

    /// The result of a check that started after `time`. Callers share one.
    pub async fn proof_after(
        &self,
        world: &'static World,
        time: Option<Instant>,
    ) -> kube::Result<Proof> {
        let recent = || {
            self.last
                .lock()
                .as_ref()
                .filter(|it| Some(it.started) >= time)
                .map(|it| it.proof.clone())
        };
        if let Some(proof) = recent() {
            return Ok(proof);
        }
        let _alone = self.checking.lock().await;
        if let Some(proof) = recent() {
            return Ok(proof);
        }
        let checked = Box::pin(in_time(self.check())).await?;
        let proof = checked.proof.clone();
        if self.last.lock().replace(checked).is_none_or(|old| old.proof != proof) {
            match &proof {
                Proof::Since(since) => tracing::info!(%since, "{PART} is in force"),
                Proof::Missing(why) => {
                    tracing::error!("no approval counts, as {why}; install the admission policies");
                    self.lost.notify_one();
                }
            }
            world.edit(|cache, concerned| {
                concerned.configs.extend(cache.configs.iter().map(|(key, _)| key.clone()))
            });
        }
        Ok(proof)
    }

    async fn check(&self) -> kube::Result<Checked> {
        let started = Instant::now();
        let (identity, is_refused) = tokio::try_join!(self.identity(), self.refuses_forgery())?;
        let (identity, why) = match identity {
            Some(identity) if is_refused => (identity, None),
            Some(_) => (String::new(), Some("lets a forged approval through")),
            None => (String::new(), Some("or its binding is missing")),
        };
        let unchanged = self
            .last
            .lock()
            .as_ref()
            .filter(|last| last.identity == identity)
            .map(|last| last.proof.clone());
        let proof = match (why, unchanged) {
            (None, Some(proof)) => proof,
            (None, None) => Proof::Since(self.remember(&identity).await?),
            (Some(why), unchanged) => {
                if unchanged.is_none() {
                    self.remember(&identity).await?;
                }
                Proof::Missing(format!("the ValidatingAdmissionPolicy {APPROVAL_POLICY} {why}"))
            }
        };
        Ok(Checked { started, identity, proof })
    }

    async fn identity(&self) -> kube::Result<Option<String>> {
        let policies = Api::<ValidatingAdmissionPolicy>::all(self.client.clone());
        let bindings = Api::<ValidatingAdmissionPolicyBinding>::all(self.client.clone());
        let (policy, binding) = tokio::try_join!(
            policies.get_metadata_opt(APPROVAL_POLICY),
            bindings.get_metadata_opt(APPROVAL_POLICY)
        )?;
        let name = |it: ObjectMeta| {
            format!("{}:{}", it.uid.unwrap_or_default(), it.generation.unwrap_or(0))
        };
        Ok(policy.zip(binding).map(|(policy, binding)| {
            format!("{} {}", name(policy.metadata), name(binding.metadata))
        }))
    }

    async fn refuses_forgery(&self) -> kube::Result<bool> {
        let spec = KeenauthApprovalSpec {
            plan: "forged-0".into(),
            digest: Digest::of(b""),
            environment: format!("{}/forged", self.client.default_namespace()),
            decision: Decision::Approve,
            approver: "keenauth-operator:forgery".into(),
            comment: String::new(),
        };
        let forged = KeenauthApproval::new(&format!("forged-{:016x}", fastrand::u64(..)), spec);
        match Api::default_namespaced(self.client.clone()).create(&dry_run(), &forged).await {
            Ok(_) => Ok(false),
            Err(kube::Error::Api(status))
                if status.message.contains(&format!("'{APPROVAL_POLICY}'")) =>
            {
                Ok(true)
            }
            Err(error) => Err(error),
        }
    }

    /// Stores which policy is in force, and returns since when that one has been.
    async fn remember(&self, identity: &str) -> kube::Result<Timestamp> {
        let secrets: Api<Secret> = Api::default_namespaced(self.client.clone());
        let stored = secrets.get_opt(STATE).await?;
        let mut secret = stored.clone().unwrap_or_else(|| named(STATE.into()));
        let data = secret.data.get_or_insert_default();
        let text = |data: &BTreeMap<String, ByteString>, name| {
            String::from_utf8(data.get(name)?.0.clone()).ok()
        };
        let known = text(data, SINCE).filter(|_| text(data, IDENTITY).as_deref() == Some(identity));
        let known = known.and_then(|since| since.parse::<Timestamp>().ok());
        let since = match known {
            Some(since) => since,
            // By the API server's clock, which is the one that dates approvals.
            None => {
                let probe = secrets.create(&dry_run(), &named(format!("{STATE}-clock"))).await?;
                probe.metadata.creation_timestamp.map_or_else(Timestamp::now, |it| it.0) + SECOND
            }
        };
        data.insert(IDENTITY.into(), ByteString(identity.into()));
        data.insert(SINCE.into(), ByteString(since.to_string().into()));
        let key = HashKey::new(&data.entry(HASH_KEY.into()).or_insert_with(random_key).0);
        match stored {
            None => drop(secrets.create(&PostParams::default(), &secret).await?),
            Some(stored) if stored != secret => {
                drop(secrets.replace(STATE, &PostParams::default(), &secret).await?)
            }
            Some(_) => {}
        }
        self.key.get_or_init(|| key);
        // Nobody is asked to approve while an approval would still be too early.
        if !identity.is_empty()
            && (known.is_none() || Timestamp::now().duration_until(since) > SignedDuration::ZERO)
        {
            sleep(SECOND).await;
        }
        Ok(since)
    }
}

fn named(name: String) -> Secret {
    Secret {
        metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() },
        ..Secret::default()
    }
}

fn dry_run() -> PostParams {
    PostParams { dry_run: true, field_manager: None }
}

fn random_key() -> ByteString {
    let mut bytes = vec![0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    ByteString(bytes)
}
