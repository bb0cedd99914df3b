//! What to do about one config: a pure function of what was observed and the time.
//!
//! A pass ends in writes and at most one call to the environment. The answer to that call goes
//! into the [`Memory`], and another pass follows. A pass that ends in no call is the last.

mod claims;
mod decision;
mod gates;
mod history;
mod memory;
mod observed;
mod plans;
mod request;
mod secrets;
mod survey;
mod verdicts;

pub use decision::{
    Apply, Call, ConfigWrite, Decision, Next, PlanRequest, PlanWrite, Rest, VerdictWrite, Write,
    write_refused,
};
pub use memory::{Asked, Memory};
pub use observed::Observed;
pub use verdicts::verdicts_without_plan;

use std::sync::Arc;

use jiff::Timestamp;
use kube::ResourceExt;

use self::{plans::Draft, survey::Survey};
use crate::{
    crd::{KeenauthConfigStatus, KeenauthPlan, PlanMirror, Reason, names},
    operator::{
        conditions::{Conditions, Outcome},
        environment::Snapshot,
    },
    policy::approvals::Tally,
};

/// A step either lets the pass go on, or ends it with what the config's `Ready` will say.
type Flow<T = ()> = Result<T, Outcome>;

struct Pass<'a> {
    seen: &'a Observed,
    memory: &'a Memory,
    now: Timestamp,
    /// The config's status as this pass leaves it, but for what [`Pass::conclude`] adds.
    status: KeenauthConfigStatus,
    conditions: Conditions,
    /// The plan that has not ended.
    open: Option<Draft>,
    /// The plans that end in this pass.
    closed: Vec<Draft>,
    /// Plans whose publishing broke off. They go first, so that retries do not pile them up.
    unfinished: Vec<Arc<KeenauthPlan>>,
    /// Of the open plan's approvals.
    tally: Option<Tally>,
    /// Shown in the status while there is no plan.
    estimate: Option<PlanMirror>,
    call: Option<Call>,
    /// With the time from which it has to be decided again.
    apply: Option<(crate::api::ApplyRequest, Timestamp)>,
    /// What differs from what the config last saw.
    drift: Option<Vec<String>>,
    waits_to_plan: bool,
    has_read: bool,
    wake: Option<Timestamp>,
}

pub fn decide(seen: &Observed, memory: &Memory, now: Timestamp) -> Decision {
    let status = seen.config.status.clone().unwrap_or_default();
    let generation = seen.config.metadata.generation;
    let mut pass = Pass {
        conditions: Conditions::new(&status.conditions, generation, now),
        seen,
        memory,
        now,
        status,
        open: None,
        closed: Vec::new(),
        unfinished: Vec::new(),
        tally: None,
        estimate: None,
        call: None,
        apply: None,
        drift: None,
        waits_to_plan: false,
        has_read: false,
        wake: None,
    };
    let (Ok(outcome) | Err(outcome)) = pass.run();
    pass.conclude(outcome)
}

impl Pass<'_> {
    fn run(&mut self) -> Flow<Outcome> {
        self.ignore_inherited_rotation_request();
        self.note_whether_claims_are_complete();
        self.sort_plans();
        self.settle()?;
        self.review();
        let asked_to_replan = self.take_replan_request();
        let survey = self.survey(asked_to_replan);
        self.unless_suspended()?;
        let survey = survey?;
        if self.is_in_sync(&survey) {
            return Ok(self.in_sync(&survey));
        }
        self.may_prune(&survey)?;
        self.unless_refused_before(&survey)?;
        let is_current = self.has_current_plan(&survey);
        if is_current {
            self.gates(&survey)?;
        }
        self.unless_claims_are_unknown(&survey)?;
        // An expired plan comes this far only when it would otherwise be applied.
        if !is_current || self.has_expired_plan() {
            self.plan(&survey)?;
            self.gates(&survey)?;
        }
        self.apply(&survey)
    }

    /// Returns whether the request is new.
    fn take_replan_request(&mut self) -> bool {
        let token = self.seen.config.annotation(names::REPLAN_ANNOTATION);
        let is_new = token.is_some() && token != self.status.last_handled_reconcile_at.as_deref();
        if is_new {
            self.status.last_handled_reconcile_at = token.map(Into::into);
            self.status.replanning = true;
            self.status.confirmed = None;
            self.forget_refusals();
        }
        is_new
    }

    fn forget_refusals(&mut self) {
        self.status.rejections.clear();
        self.status.failure = None;
    }

    fn unless_suspended(&self) -> Flow {
        let config = &self.seen.config;
        let next = match config.spec.suspend {
            _ if !config.is_suspended() => return Ok(()),
            true => "Set spec.suspend to false to go on.".into(),
            false => format!("Go on with `{}`.", self.command("resume", &config.name_any())),
        };
        Err(Outcome::new(Reason::Suspended, format!("Nothing is planned or applied. {next}")))
    }

    fn is_in_sync(&self, survey: &Survey) -> bool {
        !self.status.replanning
            && (self.status.confirmed.as_ref() == Some(&survey.inputs) || survey.matches_export())
    }

    fn in_sync(&mut self, survey: &Survey) -> Outcome {
        self.supersede("The environment matches the document without it.");
        self.hold_all(&survey.export.state);
        self.status.failure = None;
        self.forget_unchecked();
        self.drift = Some(Vec::new());
        Outcome::new(Reason::InSync, "The environment matches the document. Nothing to do.")
    }

    /// Goes on only with an export that was read after the last call.
    fn with_fresh_export(&mut self) -> Flow {
        self.memory.export.clone().unwrap_or_else(|| {
            self.call = Some(Call::Export);
            Err(Outcome::new(Reason::Planning, "The environment is being read. Nothing to do."))
        })
    }

    /// Goes on unless the environment must not be called now.
    fn unless_held(&self, hold: &Option<Outcome>) -> Flow {
        let interval = self.seen.environment.as_ref().map(|it| it.spec.drift_interval.0);
        let denial = self.memory.denial.as_ref().zip(interval).map(|((at, denial), interval)| {
            Outcome { until: Some(*at + interval), ..denial.clone() }
        });
        denial.filter(|it| it.until > Some(self.now)).or_else(|| hold.clone()).map_or(Ok(()), Err)
    }

    fn wake_at(&mut self, time: Option<Timestamp>) {
        self.wake = self.wake.into_iter().chain(time).min();
    }

    /// A `kubectl keenauth` command that works from any current namespace.
    fn command(&self, verb: &str, name: &str) -> String {
        let namespace = self.seen.config.namespace().unwrap_or_default();
        format!("kubectl keenauth {verb} {name} -n {namespace}")
    }

    fn replan_command(&self) -> String {
        self.command("replan", &self.seen.config.name_any())
    }
}
