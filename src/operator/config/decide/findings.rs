//! The values that the steps have returned so far. They start as what is stored, so a step that a
//! pass does not reach changes nothing.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{
    draft::Draft,
    input::Input,
    past::Past,
    plans::{Plans, ended_unnoticed},
};
use crate::{
    cluster::ObjectKey,
    crd::{Claim, Claims, Phase, PlanMirror, names},
    document::{Kind, ResourceId},
    operator::secrets::rotation,
};

pub(super) struct Findings {
    pub plans: Plans,
    pub past: Past,
    pub requests: Requests,
    pub claims: Option<Claims>,
    /// Whether `claims` are those of the document as it is now.
    pub has_listed_claims: bool,
    pub flags: Flags,
    /// Shown in the status while there is no plan.
    pub estimate: Option<PlanMirror>,
    now: Timestamp,
}

/// What people have asked for through annotations.
pub(super) struct Requests {
    pub handled_replan: Option<String>,
    /// Whether the environment has yet to answer a request to re-plan.
    pub replanning: bool,
    pub handled_rotation: Option<String>,
}

/// What the conditions besides `Ready` are about. `None` leaves one as it is.
#[derive(Default)]
pub(super) struct Flags {
    pub drift: Option<Vec<Claim>>,
    pub unmanaged_kinds: Option<BTreeSet<Kind>>,
    pub withheld: Option<Vec<(Claim, ObjectKey)>>,
    pub unverified: Option<Vec<ResourceId>>,
}

impl Findings {
    pub fn stored(input: &Input) -> Self {
        let config = &input.seen.config;
        let unseen = Default::default();
        let status = config.status.as_ref().unwrap_or(&unseen);
        let mut past = Past::stored(status);
        for plan in ended_unnoticed(input, status) {
            past.note_ended(&plan.head, &plan.status, input.now);
        }
        // A config that is created with the annotation, as by a restore, has not asked for anything.
        let handled_rotation = if status.observed_generation <= 0 {
            config.annotation(names::ROTATE_ANNOTATION).map(Into::into)
        } else {
            status.last_handled_rotate.clone()
        };
        Self {
            plans: Plans::sort(input, status),
            past,
            requests: Requests {
                handled_replan: status.last_handled_reconcile_at.clone(),
                replanning: status.replanning,
                handled_rotation,
            },
            claims: status.claims.clone(),
            has_listed_claims: false,
            flags: Flags::default(),
            estimate: None,
            now: input.now,
        }
    }

    pub fn open_plan(&self) -> Option<&Draft> {
        self.plans.open.as_ref()
    }

    pub fn has_plan_in(&self, phase: Phase) -> bool {
        self.open_plan().is_some_and(|plan| plan.phase() == Some(phase))
    }

    /// Puts the open plan, if there is one, through a step that may end it.
    pub fn advance_plan(&mut self, step: impl FnOnce(Draft) -> Draft) {
        let Some(plan) = self.plans.open.take().map(step) else { return };
        if plan.has_ended() {
            self.past.note_ended(&plan.head, &plan.status, self.now);
            self.plans.ended.push(plan);
        } else {
            self.plans.open = Some(plan);
        }
    }

    pub fn supersede(&mut self, input: &Input, why: &str) {
        self.advance_plan(|plan| plan.superseded(input, why));
    }

    /// Returns whether there was a new one.
    pub fn take_replan_request(&mut self, input: &Input) -> bool {
        let Some(request) = input.seen.config.replan_request() else { return false };
        self.requests.handled_replan = Some(request.into());
        self.requests.replanning = true;
        self.past.confirmed = None;
        self.past.forget_refusals(&input.seen.config);
        true
    }

    pub fn take_rotation_request<'a>(
        &mut self,
        input: &Input<'a>,
    ) -> Option<rotation::Request<'a>> {
        let request = input.seen.config.annotation(names::ROTATE_ANNOTATION)?;
        if self.requests.handled_rotation.as_deref() == Some(request) {
            return None;
        }
        self.requests.handled_rotation = Some(request.into());
        self.past.forget_refusals(&input.seen.config);
        Some(rotation::Request::parse(request))
    }
}
