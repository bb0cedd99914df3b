//! Everything that a decision rests on.

use std::{collections::BTreeSet, sync::Arc};

use super::Outcome;
use crate::{
    api::Export,
    cluster::assemble::Unusable,
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, KeenauthPlan},
    document::{Kind, Problems, Value},
    operator::{HashKey, Peers, Supply, fetch::Loaded},
    plan::{Digest, State},
    policy::approvals::Proof,
};

/// An environment's export, which all its configs share.
#[derive(Debug)]
pub struct Snapshot {
    pub environment_id: String,
    /// Changes whenever the export does.
    pub version: String,
    pub state: State,
    /// The kinds that `state` has resources of.
    pub kinds: BTreeSet<Kind>,
    /// The kinds that the key may read, if that is not all.
    pub readable: Option<Vec<Kind>>,
}

impl Snapshot {
    /// `fallback_id` is for an environment that does not give its id.
    pub fn new(
        export: &Export,
        fallback_id: &str,
        readable: Option<Vec<Kind>>,
    ) -> Result<Self, Problems> {
        let Export { document, etag, environment_id } = export;
        let entries = document.get("resources").map_or(&[][..], Value::items);
        Ok(Self {
            environment_id: environment_id.as_deref().unwrap_or(fallback_id).into(),
            version: etag.clone().unwrap_or_else(|| Digest::of_json(&entries).to_string()),
            state: State::from_export(document)?,
            kinds: entries
                .iter()
                .filter_map(|it| it.get("kind")?.as_str())
                .map(Kind::from)
                .collect(),
            readable,
        })
    }
}

#[derive(Clone)]
pub struct Observed {
    pub config: Arc<KeenauthConfig>,
    /// Every plan whose name points at the config, whoever owns it.
    pub plans: Vec<Arc<KeenauthPlan>>,
    /// Every approval that names such a plan.
    pub approvals: Vec<Arc<KeenauthApproval>>,
    pub environment: Option<Arc<KeenauthEnvironment>>,
    pub export: Result<Arc<Snapshot>, Outcome>,
    pub document: Result<Loaded, Unusable>,
    pub peers: Peers,
    pub supply: Supply,
    /// Checked after the newest of `approvals` was seen.
    pub proof: Proof,
    /// Why a plan must not be requested now.
    pub hold_on_plan: Option<Outcome>,
    /// Why a plan must not be read or applied now.
    pub hold_on_apply: Option<Outcome>,
    pub key: HashKey,
}
