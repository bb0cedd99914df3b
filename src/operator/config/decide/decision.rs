//! What a pass ends in. It is complete: whoever carries it out decides nothing.

use std::sync::Arc;

use jiff::Timestamp;

use super::memory::Asked;
use crate::{
    api::ApplyRequest,
    crd::{
        KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus, Reason,
    },
    document::Value,
    operator::{cache::CachedPlan, events::Event},
};

#[derive(Debug)]
pub struct Decision {
    /// What the config's `Ready` says.
    pub reason: Reason,
    /// In order. Each checks the version observed, and a failure ends the reconcile.
    pub writes: Vec<Write>,
    /// What follows the writes.
    pub next: Next,
}

#[derive(Debug)]
pub enum Next {
    /// Another pass follows, which makes up for `meanwhile`. So that is left out if the answer comes
    /// quickly.
    Call {
        call: Call,
        meanwhile: Vec<Write>,
    },
    Rest(Rest),
}

#[derive(Debug)]
pub struct Rest {
    /// When to decide again if nothing changes.
    pub wake: Option<Timestamp>,
    /// Whether it would have requested a plan, had it been its turn.
    pub waits_to_plan: bool,
    /// Whether the status now says all that can be known of the document's claims. Until then,
    /// others cannot prune.
    pub knows_claims: bool,
}

#[derive(Debug)]
pub enum Write {
    /// With the content of each of its parts.
    CreatePlan {
        plan: Box<KeenauthPlan>,
        parts: Vec<Vec<u8>>,
    },
    /// For a plan that an earlier pass created before it broke off.
    CreateParts {
        plan: Arc<CachedPlan>,
        parts: Vec<Vec<u8>>,
    },
    Plan(PlanWrite),
    Config(ConfigWrite),
    Verdict(VerdictWrite),
    DeletePlan(Arc<CachedPlan>),
}

#[derive(Debug)]
pub enum PlanTarget {
    Stored(Arc<CachedPlan>),
    /// By the write before this one.
    JustCreated,
}

#[derive(Debug)]
pub struct PlanWrite {
    pub plan: PlanTarget,
    /// To be sealed once the UID is known.
    pub status: Box<KeenauthPlanStatus>,
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub struct ConfigWrite {
    pub config: Arc<KeenauthConfig>,
    pub status: Box<KeenauthConfigStatus>,
    pub events: Vec<Event>,
}

#[derive(Debug)]
pub struct VerdictWrite {
    pub approval: Arc<KeenauthApproval>,
    pub status: KeenauthApprovalStatus,
}

#[derive(Debug)]
pub enum Call {
    Export,
    Plan(PlanRequest),
    Lookup { id: String },
    Apply(Box<Apply>),
}

#[derive(Debug)]
pub struct PlanRequest {
    pub document: Value,
    pub prune: bool,
    pub asked: Asked,
}

#[derive(Debug)]
pub struct Apply {
    /// Written first, so that an approver hears back however long the apply takes.
    pub verdicts: Vec<VerdictWrite>,
    /// Marks the plan `Applying`, once a live read has shown that the decision still holds.
    pub start: PlanWrite,
    pub request: ApplyRequest,
    /// When the plan expires, an approval lapses or the window closes.
    pub not_after: Timestamp,
}
