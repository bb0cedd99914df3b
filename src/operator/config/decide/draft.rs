//! A plan, with its status as this pass leaves it.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;

use super::input::Input;
use crate::{
    crd::{Basis, KeenauthPlan, KeenauthPlanStatus, Phase, names},
    operator::{
        cache::{CachedPlan, PlanHead},
        conditions::Conditions,
        events::Event,
    },
    policy::approvals::Tally,
};

pub(super) enum Origin {
    Stored(Arc<CachedPlan>),
    /// It is yet to be created, with these parts.
    New(Box<KeenauthPlan>, Vec<Vec<u8>>),
    /// An earlier pass created it and broke off, so these parts may be missing.
    Unfinished(Arc<CachedPlan>, Vec<Vec<u8>>),
}

pub(super) struct Draft {
    pub head: Arc<PlanHead>,
    pub origin: Origin,
    pub status: KeenauthPlanStatus,
    /// Of its approvals, once they are counted.
    pub tally: Option<Tally>,
    /// Those that do not show in the change of its status.
    pub events: Vec<Event>,
}

impl Draft {
    pub fn new(origin: Origin) -> Self {
        let (head, status) = match &origin {
            Origin::Stored(plan) | Origin::Unfinished(plan, _) => {
                (plan.head.clone(), plan.status.clone())
            }
            Origin::New(plan, _) => (Arc::new(PlanHead::of(plan)), KeenauthPlanStatus::default()),
        };
        Self { head, origin, status, tally: None, events: Vec::new() }
    }

    pub fn name(&self) -> &str {
        self.head.name()
    }

    pub fn phase(&self) -> Option<Phase> {
        self.status.phase
    }

    pub fn has_ended(&self) -> bool {
        self.phase().is_some_and(Phase::is_final)
    }

    pub fn basis(&self) -> &Basis {
        static NONE: LazyLock<Basis> = LazyLock::new(Basis::default);
        self.status.basis.as_ref().unwrap_or(&NONE)
    }

    pub fn basis_mut(&mut self) -> &mut Basis {
        self.status.basis.get_or_insert_default()
    }

    /// `None` for a plan that is being published.
    pub fn stored_status(&self) -> Option<&KeenauthPlanStatus> {
        match &self.origin {
            Origin::Stored(plan) if plan.phase().is_some() => Some(&plan.status),
            _ => None,
        }
    }

    pub fn with_conditions(mut self, now: Timestamp, edit: impl FnOnce(&mut Conditions)) -> Self {
        let generation = match &self.origin {
            Origin::Stored(plan) | Origin::Unfinished(plan, _) => plan.generation,
            Origin::New(..) => 1,
        };
        let mut conditions = Conditions::new(&self.status.conditions, Some(generation), now);
        edit(&mut conditions);
        self.status.conditions = conditions.finish();
        self.status.observed_generation = generation;
        self
    }

    /// `phase` is a final one.
    pub fn ended(mut self, phase: Phase, message: &str, now: Timestamp) -> Self {
        self.status.phase = Some(phase);
        self.tally = None;
        self.with_conditions(now, |conditions| {
            conditions.set(names::READY, phase == Phase::Applied, &phase.to_string(), message);
            conditions.remove(names::SECRET_REQUIRED);
        })
    }

    pub fn superseded(self, input: &Input, why: &str) -> Self {
        let message = format!("{why} See what waits now with `{}`.", input.command("status"));
        self.ended(Phase::Superseded, &message, input.now)
    }
}
