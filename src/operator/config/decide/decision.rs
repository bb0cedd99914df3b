//! What a pass ends in. It is complete: whoever carries it out decides nothing.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Asked, Pass};
use crate::{
    api::ApplyRequest,
    cluster::preview,
    crd::{
        self, KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus, PlanMirror, Reason, names,
    },
    document::Value,
    operator::{
        conditions::{Conditions, Outcome},
        events::{Event, changes},
        runtime::LONGEST_WAIT,
    },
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
        plan: Arc<KeenauthPlan>,
        parts: Vec<Vec<u8>>,
    },
    Plan(PlanWrite),
    Config(ConfigWrite),
    Verdict(VerdictWrite),
    DeletePlan(Arc<KeenauthPlan>),
}

#[derive(Debug)]
pub struct PlanWrite {
    /// It has no UID if this decision creates it.
    pub plan: Arc<KeenauthPlan>,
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

/// For a pass whose writes the API server has refused, as a quota or another policy may. It changes
/// nothing else, so the next pass decides the same again.
pub fn write_refused(
    config: &Arc<KeenauthConfig>,
    cause: &str,
    now: Timestamp,
) -> Option<ConfigWrite> {
    let (mut status, generation) =
        (config.status.clone().unwrap_or_default(), config.metadata.generation);
    let mut conditions = Conditions::new(&status.conditions, generation, now);
    let message = format!(
        "The API server refused a write: {cause}. Remove the cause; it is tried again within {LONGEST_WAIT}."
    );
    conditions.ready(&Outcome::new(Reason::WriteRefused, message));
    (status.conditions, status.observed_generation) =
        (conditions.finish(), generation.unwrap_or_default());
    config_write(config, status)
}

fn config_write(config: &Arc<KeenauthConfig>, status: KeenauthConfigStatus) -> Option<ConfigWrite> {
    (config.status.as_ref() != Some(&status)).then(|| {
        let events = changes::of_config(config.status.as_ref(), &status);
        ConfigWrite { config: config.clone(), status: Box::new(status), events }
    })
}

/// Whether a new status only shows progress, and holds nothing that must be remembered.
fn only_shows_progress(write: &ConfigWrite) -> bool {
    let Some(old) = &write.config.status else { return false };
    let new =
        KeenauthConfigStatus { conditions: old.conditions.clone(), ..(*write.status).clone() };
    *old == new
}

impl Pass<'_> {
    /// Every way out of a pass comes through here.
    pub(super) fn conclude(mut self, outcome: Outcome) -> Decision {
        self.wake_at(outcome.until);
        self.flag_drift();
        self.finish_status(&outcome);
        let (reason, verdicts) = (outcome.reason, self.verdicts());
        let rests = self.call.is_none() && self.apply.is_none();
        let history = if rests { self.history() } else { Vec::new() };
        if self.call.is_some() {
            // The next pass may finish it.
            self.unfinished.retain(|plan| plan.uid() != self.memory.created_plan);
        }
        let mut writes: Vec<_> = self.unfinished.into_iter().map(Write::DeletePlan).collect();
        for mut closed in self.closed {
            writes.extend(closed.take_creation());
            writes.extend(closed.into_write().filter_changed());
        }
        let config = config_write(&self.seen.config, self.status);
        writes.extend(self.open.as_mut().and_then(|open| open.take_creation()));
        let open = self.open.map(|open| open.into_write());
        if let Some((request, not_after)) = self.apply {
            let (meanwhile, before): (Vec<_>, Vec<_>) =
                config.into_iter().partition(only_shows_progress);
            writes.extend(before.into_iter().map(Write::Config));
            let start = open.expect("an apply has a plan");
            let call = Call::Apply(Box::new(Apply { verdicts, start, request, not_after }));
            let meanwhile = meanwhile.into_iter().map(Write::Config).collect();
            return Decision { reason, writes, next: Next::Call { call, meanwhile } };
        }
        writes.extend(open.and_then(PlanWrite::filter_changed));
        writes.extend(config.map(Write::Config));
        let verdicts = verdicts.into_iter().map(Write::Verdict);
        let Some(call) = self.call else {
            writes.extend(verdicts.chain(history));
            let rest = Rest {
                wake: self.wake,
                waits_to_plan: self.waits_to_plan,
                knows_claims: self.has_read,
            };
            return Decision { reason, writes, next: Next::Rest(rest) };
        };
        // Any call but an export replaces the reply, so what was learnt from that is stored first.
        let mut meanwhile = Vec::new();
        if matches!(call, Call::Export) || !self.memory.holds_reply() {
            meanwhile.append(&mut writes);
        }
        meanwhile.extend(verdicts);
        Decision { reason, writes, next: Next::Call { call, meanwhile } }
    }

    fn finish_status(&mut self, outcome: &Outcome) {
        self.conditions.ready(outcome);
        let mut needs = None;
        self.status.plan = self.estimate.take();
        if let Some(open) = &mut self.open {
            open.edit_conditions(self.now, |it| {
                it.set(names::READY, false, outcome.reason.as_str(), &outcome.message);
            });
            needs = crd::condition(&open.status.conditions, names::SECRET_REQUIRED);
            self.status.plan = Some(PlanMirror {
                name: Some(open.plan.name_any()),
                id: Some(open.status.id.clone()),
                digest: Some(open.plan.spec.digest.clone()),
                expires_at: open.status.expires_at,
                ..preview::mirror(&open.plan.spec)
            });
        }
        let needs = needs.map(|it| (it.reason.as_str(), it.message.clone()));
        self.conditions.flag(names::SECRET_REQUIRED, needs);
        self.status.observed_generation = self.seen.config.metadata.generation.unwrap_or_default();
        self.status.conditions = self.conditions.finish();
    }
}

impl PlanWrite {
    fn filter_changed(self) -> Option<Write> {
        (self.plan.status.as_ref() != Some(&*self.status)).then_some(Write::Plan(self))
    }
}
