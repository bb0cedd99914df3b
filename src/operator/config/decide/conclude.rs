//! Turns the end of a pass into a [`Decision`]: which writes are needed, and in which order.
//!
//! Plans are written before the config, so that a crash in between leaves a config that can catch up
//! with its plans. The exception is the write that starts an apply, which comes last of all.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Apply, Call, ConfigWrite, Decision, Next, PlanTarget, PlanWrite, Rest, VerdictWrite, Write,
    admit,
    draft::{Draft, Origin},
    effect::{Sequel, take_effect},
    findings::Findings,
    history::cleanup,
    input::Input,
    plans::Plans,
    review::next_review,
    status::status,
    stop::Stop,
    verdicts::verdicts,
};
use crate::{
    api::ApplyRequest,
    crd::{KeenauthConfig, KeenauthConfigStatus, Reason, names},
    operator::{
        conditions::{Conditions, Outcome},
        events::changes,
        runtime::LONGEST_WAIT,
    },
};

/// All that a pass has to store.
struct Changes {
    /// The plans that go or end, and the creation of the open one.
    first: Vec<Write>,
    open_plan: Option<PlanWrite>,
    config: Option<ConfigWrite>,
    verdicts: Vec<VerdictWrite>,
}

/// Every way out of a pass comes through here.
pub(super) fn conclude(input: &Input, mut found: Findings, stop: Stop) -> Decision {
    let (ready, sequel) = take_effect(input, &mut found, stop);
    found.advance_plan(|plan| {
        plan.with_conditions(input.now, |it| {
            it.set(names::READY, false, ready.reason.as_str(), &ready.message)
        })
    });
    let is_unreadable = admit::document(input).map(|document| document.is_err());
    let config = config_write(&input.seen.config, status(input, &found, &ready, is_unreadable));
    let cleanup = cleanup(input, &found.plans);
    let rest = Rest {
        wake: [ready.until, found.open_plan().and_then(next_review), cleanup.next]
            .into_iter()
            .flatten()
            .min(),
        waits_to_plan: matches!(sequel, Sequel::RestInQueue),
        knows_claims: found.has_listed_claims || is_unreadable == Some(true),
    };
    if let (Sequel::Call(_), Some(own)) = (&sequel, found.plans.own_unfinished(input).cloned()) {
        // The next pass may finish it.
        found.plans.unfinished.retain(|plan| plan.uid != own.uid);
    }

    let changes = Changes::of(input, found.plans, config);
    let (writes, next) = match sequel {
        Sequel::Rest | Sequel::RestInQueue => {
            let mut writes = changes.in_order();
            writes.extend(cleanup.delete_now.into_iter().map(Write::DeletePlan));
            (writes, Next::Rest(rest))
        }
        Sequel::Call(call) => changes.around_call(call, input.memory.holds_reply()),
        Sequel::Apply { request, not_after } => changes.around_apply(request, not_after),
    };
    Decision { reason: ready.reason, writes, next }
}

impl Changes {
    fn of(input: &Input, plans: Plans, config: Option<ConfigWrite>) -> Self {
        let verdicts = verdicts(input, &plans);
        // Unfinished plans go first, so that retries do not pile them up.
        let mut first = Vec::from_iter(plans.unfinished.into_iter().map(Write::DeletePlan));
        for plan in plans.ended {
            let (creation, status) = plan_writes(plan);
            first.extend(creation);
            first.push(Write::Plan(status));
        }
        let (creation, open_plan) = plans.open.map(plan_writes).unzip();
        first.extend(creation.flatten());
        Self { first, open_plan, config, verdicts }
    }

    fn in_order(self) -> Vec<Write> {
        let mut writes = self.first;
        writes.extend(self.open_plan.filter(is_news).map(Write::Plan));
        writes.extend(self.config.map(Write::Config));
        writes.extend(self.verdicts.into_iter().map(Write::Verdict));
        writes
    }

    fn around_call(self, call: Call, holds_reply: bool) -> (Vec<Write>, Next) {
        // Any call but an export replaces the reply, so what was learnt from that is stored first.
        if holds_reply && !matches!(call, Call::Export) {
            (self.in_order(), Next::Call { call, meanwhile: Vec::new() })
        } else {
            (Vec::new(), Next::Call { call, meanwhile: self.in_order() })
        }
    }

    fn around_apply(self, request: ApplyRequest, not_after: Timestamp) -> (Vec<Write>, Next) {
        let mut writes = self.first;
        let mut meanwhile = Vec::new();
        match self.config {
            Some(write) if only_shows_progress(&write) => meanwhile.push(Write::Config(write)),
            Some(write) => writes.push(Write::Config(write)),
            None => {}
        }
        let start = self.open_plan.expect("only an open plan is applied");
        let apply = Apply { verdicts: self.verdicts, start, request, not_after };
        (writes, Next::Call { call: Call::Apply(Box::new(apply)), meanwhile })
    }
}

/// What has to be created of a plan, and its status.
fn plan_writes(plan: Draft) -> (Option<Write>, PlanWrite) {
    let mut events = changes::of_plan(&plan.head, plan.stored_status(), &plan.status);
    events.extend(plan.events);
    let (creation, target) = match plan.origin {
        Origin::Stored(stored) => (None, PlanTarget::Stored(stored)),
        Origin::New(plan, parts) => {
            (Some(Write::CreatePlan { plan, parts }), PlanTarget::JustCreated)
        }
        Origin::Unfinished(plan, parts) => {
            (Some(Write::CreateParts { plan: plan.clone(), parts }), PlanTarget::Stored(plan))
        }
    };
    (creation, PlanWrite { plan: target, status: Box::new(plan.status), events })
}

fn is_news(write: &PlanWrite) -> bool {
    match &write.plan {
        PlanTarget::Stored(plan) => plan.status != *write.status,
        PlanTarget::JustCreated => true,
    }
}

/// `None` if the config has this status already.
fn config_write(config: &Arc<KeenauthConfig>, status: KeenauthConfigStatus) -> Option<ConfigWrite> {
    if config.status.as_ref() == Some(&status) {
        return None;
    }
    let events = changes::of_config(config.status.as_ref(), &status);
    Some(ConfigWrite { config: config.clone(), status: Box::new(status), events })
}

/// Whether a new status differs only in its conditions, and so holds nothing to be remembered.
fn only_shows_progress(write: &ConfigWrite) -> bool {
    write.config.status.as_ref().is_some_and(|old| {
        *old == KeenauthConfigStatus {
            conditions: old.conditions.clone(),
            ..(*write.status).clone()
        }
    })
}

/// For a pass whose writes the API server has refused, as a quota or another policy may. It changes
/// nothing else, so the next pass decides the same again.
pub fn write_refused(
    config: &Arc<KeenauthConfig>,
    cause: &str,
    now: Timestamp,
) -> Option<ConfigWrite> {
    let stored = config.status.clone().unwrap_or_default();
    let generation = config.metadata.generation;
    let message = format!(
        "The API server refused a write: {cause}. Remove the cause; it is tried again within \
         {LONGEST_WAIT}."
    );
    let mut conditions = Conditions::new(&stored.conditions, generation, now);
    conditions.ready(&Outcome::new(Reason::WriteRefused, message));
    let observed_generation = generation.unwrap_or_default();
    config_write(
        config,
        KeenauthConfigStatus { conditions: conditions.finish(), observed_generation, ..stored },
    )
}
