//! A plan's life: publishing it, settling an apply, counting its approvals and ending it.

use std::sync::Arc;

use jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::{
    Call, Conditions, Flow, Outcome, Pass, PlanWrite, Write,
    history::KEPT_FOR,
    memory::{Fate, Reply},
};
use crate::{
    cluster::names::environment_of,
    crd::{
        Basis, Failure, KeenauthApproval, KeenauthPlan, KeenauthPlanSpec, KeenauthPlanStatus,
        LastApplied, Phase, Reason, Rejected, Unchecked, names,
    },
    operator::{
        conditions::to_the_second,
        events::{Event, EventKind, changes},
    },
    policy::{
        approvals::tally,
        windows::{Window, Windows},
    },
};

const REJECTIONS_KEPT: usize = 10;

/// A plan, with its status as this pass leaves it.
pub(super) struct Draft {
    pub plan: Arc<KeenauthPlan>,
    pub status: KeenauthPlanStatus,
    /// Of a plan that this pass creates.
    parts: Option<Vec<Vec<u8>>>,
    lapses: Vec<Event>,
}

impl Draft {
    fn of(plan: &Arc<KeenauthPlan>) -> Self {
        Self {
            plan: plan.clone(),
            status: plan.status.clone().unwrap_or_default(),
            parts: None,
            lapses: Vec::new(),
        }
    }

    pub fn basis(&mut self) -> &mut Basis {
        self.status.basis.get_or_insert_default()
    }

    pub fn edit_conditions(&mut self, now: Timestamp, edit: impl FnOnce(&mut Conditions)) {
        let generation = self.plan.metadata.generation.unwrap_or(1);
        let mut conditions = Conditions::new(&self.status.conditions, Some(generation), now);
        edit(&mut conditions);
        (self.status.conditions, self.status.observed_generation) =
            (conditions.finish(), generation);
    }

    pub fn take_creation(&mut self) -> Option<Write> {
        Some(Write::CreatePlan { plan: self.plan.clone(), parts: self.parts.take()? })
    }

    pub fn into_write(self) -> PlanWrite {
        let Self { plan, status, lapses, .. } = self;
        let mut events = changes::of_plan(&plan, &status);
        events.extend(lapses);
        PlanWrite { plan, status: Box::new(status), events }
    }
}

impl<'a> Pass<'a> {
    /// The plans that are this config's and not those of an earlier one of its name, oldest first.
    pub(super) fn own_plans(&self) -> Vec<&'a Arc<KeenauthPlan>> {
        let uid = self.seen.config.metadata.uid.as_ref();
        let owned = |plan: &&Arc<KeenauthPlan>| {
            plan.owner_references().iter().any(|it| Some(&it.uid) == uid)
        };
        let mut plans: Vec<_> = self.seen.plans.iter().filter(owned).collect();
        plans.sort_by_key(|plan| plan.number());
        plans
    }

    /// Finds the open plan, and catches up with any that ended after the status was last written.
    pub(super) fn sort_plans(&mut self) {
        let mirrored = self.status.plan.as_ref().and_then(|plan| plan.name.clone());
        for plan in self.own_plans() {
            let has_ended = plan.has_ended();
            let is_news = plan.metadata.name == mirrored || plan.number() > self.status.plan_count;
            if has_ended && !is_news {
                continue;
            }
            let mut draft = Draft::of(plan);
            let is_ours =
                self.seen.hash_key.has_sealed(&plan.uid().unwrap_or_default(), &draft.status);
            match (has_ended, is_ours) {
                (true, true) => self.absorb(&mut draft),
                (true, false) => {}
                (false, true) => {
                    self.supersede("A newer plan has replaced it.");
                    self.open = Some(draft);
                }
                (false, false) if plan.phase().is_none() => self.unfinished.push(plan.clone()),
                (false, false) => {
                    let why = "Someone else wrote it, or the operator has lost its key.";
                    self.end(draft, Phase::Superseded, why.into());
                }
            }
        }
        for plan in self.seen.plans.iter().filter(|plan| plan.owner_references().is_empty()) {
            if !plan.has_ended() {
                self.end(Draft::of(plan), Phase::Superseded, "It has lost its config.".into());
            }
        }
        // A name that another object has cannot be used either.
        let taken = self.seen.plans.iter().map(|plan| plan.number()).filter(|n| *n < 1 << 48);
        self.status.plan_count = taken.fold(self.status.plan_count, u64::max);
    }

    /// Learns what became of a plan that was left in `Applying`.
    pub(super) fn settle(&mut self) -> Flow {
        let Some(open) = self.open.as_mut().filter(|it| it.status.phase == Some(Phase::Applying))
        else {
            return Ok(());
        };
        let (name, id) = (open.plan.name_any(), open.status.id.clone());
        let fate = match self.memory.reply.as_deref() {
            Some(Reply::Fate(of, fate)) if *of == id => fate,
            _ => {
                self.seen.export.as_ref().map_err(Clone::clone)?;
                self.unless_held(&self.seen.holds.apply)?;
                self.call = Some(Call::Lookup { id });
                return Err(applying(&name));
            }
        };
        // A plan that prunes also names the resources that it spares, and their owners may change
        // them. Planning again shows whether anything that was approved is different.
        let may_be_the_same = open.plan.spec.summary.delete > 0;
        match fate {
            Fate::Planned => open.status.phase = Some(Phase::Pending),
            Fate::Stale if !may_be_the_same => {
                self.supersede("The environment changed after it was made.");
            }
            Fate::Expired | Fate::Stale => {
                open.status.phase = Some(Phase::Expired);
                open.status.expires_at = open.status.expires_at.min(Some(to_the_second(self.now)));
            }
            Fate::Applied => {
                open.status.applied_at = open.basis().sent_at.take();
                self.close(Phase::Applied, format!("It was applied as {id}. Nothing to do."));
            }
            Fate::Failed(cause) => {
                let replan = self.replan_command();
                let message =
                    format!("Plan {name} failed: {cause}. Fix the cause, then run `{replan}`.");
                self.close(Phase::Failed, message);
            }
        }
        Ok(())
    }

    /// Lets the open plan expire, counts its approvals, and ends it if one of them rejects it.
    pub(super) fn review(&mut self) {
        let seen = self.seen;
        let Some(open) = &mut self.open else { return };
        let expires_at = open.status.expires_at.unwrap_or(self.now);
        let has_expired = expires_at <= self.now;
        let (phase, next) = match has_expired {
            true => (Phase::Expired, expires_at.checked_add(KEPT_FOR).unwrap_or(Timestamp::MAX)),
            false => (Phase::Pending, expires_at),
        };
        open.status.phase = Some(phase);
        if next <= self.now {
            return self.supersede("It expired 7 days ago.");
        }
        // The rules of another environment do not apply, and such a plan is about to end.
        let named = environment_of(&seen.config).to_string();
        let environment = seen.environment.as_ref().filter(|_| open.plan.spec.environment == named);
        let Some(rules) = environment.map(|it| &it.spec.approval) else {
            return self.wake_at(Some(next));
        };
        let approvals: Vec<_> = approvals_of(&seen.approvals, &open.plan).map(|it| &**it).collect();
        let windows = environment.and_then(|it| Windows::parse(&it.spec.apply_windows).ok());
        let window = windows.map_or(Window::Open, |windows| windows.at(self.now));
        let tally = tally(&open.plan, &approvals, rules, &seen.proof, window, self.now);
        for (approval, _) in
            approvals.iter().zip(&tally.verdicts).filter(|(_, it)| it.reason == "TooOld")
        {
            if open.status.approvals.iter().any(|it| it.approval == approval.metadata.name) {
                let note = format!(
                    "The approval of plan {} by {} has lapsed, as it is valid for {}. Approve it again.",
                    approval.spec.plan, approval.spec.approver, rules.valid_for
                );
                open.lapses.push(Event::new(EventKind::ApprovalLapsed, &note));
            }
        }
        open.status.approvals = tally.counted.clone();
        if let Some(rejection) = tally.rejection() {
            let name = open.plan.name_any();
            let message = self.rejected(&name, &rejection.approver, &rejection.comment).message;
            return self.close(Phase::Rejected, message);
        }
        self.wake_at(Some(next));
        self.wake_at(tally.next_lapse(rules));
        self.tally = Some(tally);
    }

    pub(super) fn rejected(&self, plan: &str, by: &str, comment: &str) -> Outcome {
        let comment = if comment.is_empty() { String::new() } else { format!(" (\"{comment}\")") };
        let message = format!(
            "{by} rejected these changes in plan {plan}{comment}. Change the document, or offer \
             them again with `{}`.",
            self.replan_command()
        );
        Outcome::new(Reason::PlanRejected, message)
    }

    pub(super) fn has_expired_plan(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.status.phase == Some(Phase::Expired))
    }

    /// The name of the next plan.
    pub(super) fn next_name(&self) -> String {
        format!("{}-{}", self.seen.config.name_any(), self.status.plan_count + 1)
    }

    pub(super) fn publish(&mut self, spec: KeenauthPlanSpec, parts: Vec<Vec<u8>>) -> &mut Draft {
        let config = &self.seen.config;
        let mut plan = KeenauthPlan::new(&self.next_name(), spec);
        plan.metadata.namespace = config.namespace();
        plan.labels_mut().insert(names::CONFIG_LABEL.into(), config.name_any());
        plan.owner_references_mut().extend(config.controller_owner_ref(&()));
        self.status.plan_count += 1;
        self.open.insert(Draft { parts: Some(parts), ..Draft::of(&Arc::new(plan)) })
    }

    /// Takes up the plan whose publishing broke off.
    pub(super) fn resume(&mut self, plan: &Arc<KeenauthPlan>, parts: Vec<Vec<u8>>) -> &mut Draft {
        self.unfinished.retain(|it| !Arc::ptr_eq(it, plan));
        self.open.insert(Draft { parts: Some(parts), ..Draft::of(plan) })
    }

    pub(super) fn supersede(&mut self, why: &str) {
        self.close(Phase::Superseded, why.into());
    }

    fn close(&mut self, phase: Phase, message: String) {
        if let Some(open) = self.open.take() {
            self.tally = None;
            self.end(open, phase, message);
        }
    }

    fn end(&mut self, mut draft: Draft, phase: Phase, mut message: String) {
        if phase == Phase::Superseded {
            let status = self.command("status", &self.seen.config.name_any());
            message += &format!(" See what waits now with `{status}`.");
        }
        draft.status.phase = Some(phase);
        draft.edit_conditions(self.now, |conditions| {
            conditions.set(names::READY, phase == Phase::Applied, &phase.to_string(), &message);
            conditions.remove(names::SECRET_REQUIRED);
        });
        self.absorb(&mut draft);
        self.closed.push(draft);
    }

    /// Takes over into the config's status what it must remember of a plan that has ended.
    fn absorb(&mut self, draft: &mut Draft) {
        let Basis { source, inputs, intent, foreseen, repeat, secrets, .. } = draft.basis().clone();
        let (plan, status) = (draft.plan.name_any(), &draft.status);
        match status.phase {
            Some(Phase::Applied) => {
                self.remember_sent(secrets);
                self.status.last_applied = Some(LastApplied {
                    plan,
                    id: status.id.clone(),
                    digest: draft.plan.spec.digest.clone(),
                    applied_at: status.applied_at.unwrap_or(self.now),
                    revision: draft.plan.spec.revision.clone(),
                    unchecked: Some(Unchecked { source, intent, foreseen, repeat, inputs: None }),
                });
            }
            Some(Phase::Rejected) => {
                self.withdraw_rotation_requests();
                let rejection =
                    status.approvals.iter().find(|it| it.decision == crate::crd::Decision::Reject);
                let (by, comment) = rejection
                    .map(|it| (it.approver.clone(), it.comment.clone()))
                    .unwrap_or_default();
                let rejections = &mut self.status.rejections;
                rejections.retain(|it| it.intent != intent);
                rejections.insert(0, Rejected { plan, by, comment, inputs, intent });
                rejections.truncate(REJECTIONS_KEPT);
            }
            Some(Phase::Failed) => {
                let ready = crate::crd::condition(&status.conditions, names::READY);
                let message = ready.map(|it| it.message.clone()).unwrap_or_default();
                self.status.failure =
                    Some(Failure { reason: Reason::ApplyFailed.to_string(), message, inputs });
            }
            _ => {}
        }
    }
}

pub(super) fn approvals_of<'s>(
    approvals: &'s [Arc<KeenauthApproval>],
    plan: &KeenauthPlan,
) -> impl Iterator<Item = &'s Arc<KeenauthApproval>> {
    approvals.iter().filter(|approval| Some(&approval.spec.plan) == plan.metadata.name.as_ref())
}

pub(super) fn applying(plan: &str) -> Outcome {
    Outcome::new(Reason::Applying, format!("Plan {plan} is being applied. Nothing to do."))
}
