//! What a pass ends in. It is complete: whoever carries it out decides nothing.

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use super::{Asked, Conditions, Notice, Outcome, Pass, notices};
use crate::{
    api::ApplyRequest,
    cluster::preview,
    crd::{
        self, KeenauthApproval, KeenauthApprovalStatus, KeenauthConfig, KeenauthConfigStatus,
        KeenauthPlan, KeenauthPlanStatus, PlanMirror, Reason, names,
    },
    document::Value,
};

#[derive(Debug)]
pub struct Decision {
    /// In order. Each checks the `resourceVersion` observed, and a failure ends the pass.
    pub writes: Vec<Write>,
    /// Made after the writes.
    pub call: Option<Call>,
    /// Whether the writes only say that the call is under way. The next pass makes up for them,
    /// so they can be left out if the answer comes quickly.
    pub provisional: bool,
    /// Whether it would have requested a plan, had the environment's budget let it.
    pub waits_to_plan: bool,
    /// Whether it came far enough to learn all that the document claims. Until then, others cannot
    /// prune.
    pub has_read: bool,
    pub reason: Reason,
    /// When to decide again if nothing changes.
    pub wake: Option<Timestamp>,
}

#[derive(Debug)]
pub enum Write {
    Plan {
        plan: Arc<KeenauthPlan>,
        /// For a plan that has to be created first: the content of each of its parts.
        create: Option<Vec<Vec<u8>>>,
        /// To be sealed once the plan's UID is known.
        status: Box<KeenauthPlanStatus>,
        notices: Vec<Notice>,
    },
    Config {
        config: Arc<KeenauthConfig>,
        status: Box<KeenauthConfigStatus>,
        notices: Vec<Notice>,
    },
    Approval(Arc<KeenauthApproval>, KeenauthApprovalStatus),
    DeletePlan(Arc<KeenauthPlan>),
}

#[derive(Debug)]
pub enum Call {
    Export,
    Plan { document: Value, prune: bool, asked: Asked },
    Get { id: String },
    Apply { plan: String, id: String, request: ApplyRequest },
}

/// For a pass whose writes the API server has refused, as a quota or another policy may. It changes
/// nothing else, so the next pass decides the same again.
pub fn write_refused(config: &Arc<KeenauthConfig>, cause: &str, now: Timestamp) -> Option<Write> {
    let (mut status, generation) =
        (config.status.clone().unwrap_or_default(), config.metadata.generation);
    let mut conditions = Conditions::new(&status.conditions, generation, now);
    let message =
        format!("The API server refused a write: {cause}. Remove the cause; it is tried again.");
    conditions.ready(&Outcome::new(Reason::WriteRefused, message));
    (status.conditions, status.observed_generation) =
        (conditions.finish(), generation.unwrap_or_default());
    config_write(config, status, false)
}

fn config_write(
    config: &Arc<KeenauthConfig>,
    status: KeenauthConfigStatus,
    even_unchanged: bool,
) -> Option<Write> {
    (even_unchanged || config.status.as_ref() != Some(&status)).then(|| {
        let notices = notices::of_config(config.status.as_ref(), &status);
        Write::Config { config: config.clone(), status: Box::new(status), notices }
    })
}

impl Pass<'_> {
    /// Every way out of a pass comes through here.
    pub(super) fn conclude(mut self, outcome: Outcome) -> Decision {
        self.wake_at(outcome.until);
        self.finish_status(&outcome);
        // Before an apply both are written even if they say nothing new, which shows that the
        // decision was made on their current versions.
        let applies = matches!(self.call, Some(Call::Apply { .. }));
        let tidying = match self.call {
            None => self.verdicts().into_iter().chain(self.history()).collect(),
            Some(_) => Vec::new(),
        };
        let drafts = self.closed.into_iter().chain(self.open);
        let mut writes: Vec<_> = self.unfinished.into_iter().map(Write::DeletePlan).collect();
        writes.extend(drafts.filter_map(|draft| draft.into_write(applies)));
        writes.extend(config_write(&self.seen.config, self.status, applies));
        writes.extend(tidying);
        let provisional = match &self.call {
            Some(Call::Export) => true,
            // These calls replace the reply, so what was learnt from it is stored first.
            Some(Call::Plan { .. } | Call::Get { .. }) => !self.memory.holds_reply(),
            Some(Call::Apply { .. }) | None => false,
        };
        let Self { call, waits_to_plan, has_read, wake, .. } = self;
        Decision {
            writes,
            call,
            provisional,
            waits_to_plan,
            has_read,
            reason: outcome.reason,
            wake,
        }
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
