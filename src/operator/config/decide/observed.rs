//! Everything that a decision rests on.

use std::sync::Arc;

use crate::{
    cluster::{Loaded, ObjectKey, assemble::Unusable},
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment},
    operator::{
        cache::CachedPlan,
        claims::Peers,
        conditions::Outcome,
        environment::{Snapshot, rate_limit::Holds},
        secrets::{HashKey, SecretSources},
    },
    plan::BrokenReference,
    policy::approvals::Proof,
};

pub struct Observed {
    pub config: Arc<KeenauthConfig>,
    /// Every plan whose name points at the config, whoever owns it.
    pub plans: Vec<Arc<CachedPlan>>,
    /// Every approval that names such a plan.
    pub approvals: Vec<Arc<KeenauthApproval>>,
    pub environment: Option<Arc<KeenauthEnvironment>>,
    pub export: Result<Arc<Snapshot>, Outcome>,
    /// `None` unless the environment serves the config's namespace.
    pub document: Option<Result<Loaded, Unusable>>,
    pub peers: Peers,
    /// Each reference that would not hold and whose other end is another config's, with that config.
    /// They are looked for only after the environment has refused a plan.
    pub awaited_references: Vec<(BrokenReference, ObjectKey)>,
    pub secrets: SecretSources,
    /// Checked after the newest of `approvals` was seen.
    pub proof: Proof,
    pub holds: Holds,
    pub hash_key: HashKey,
}

impl Observed {
    /// About how much input a decision has.
    pub fn bytes(&self) -> usize {
        let document = match &self.document {
            Some(Ok(loaded)) => loaded.document.bytes(),
            _ => 0,
        };
        match &self.export {
            Ok(export) if self.config.spec.prune => document + export.bytes,
            _ => document,
        }
    }
}
