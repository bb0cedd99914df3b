//! What one pass leaves for the next. Losing it costs a call or two, and never correctness.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{Error, PlanReply, PlanStatus, Refusal},
    crd::{InputsHash, Reason, SourceHash},
    operator::{
        conditions::Outcome,
        environment::rate_limit::{BURST, Lane, PACE},
    },
};

/// Past `BURST` plans for the same inputs, each wait doubles up to this. An environment stores
/// 2,000 plans for a week, and one that keeps refusing an apply must not use them up.
const SLOWEST_PACE: SignedDuration = SignedDuration::from_hours(1);
/// An apply that was accepted is looked up after a share of the time that it has taken so far, within
/// these bounds. It is sent again only after `APPLY_PATIENCE`.
const LOOKUP_WAITS: (SignedDuration, SignedDuration) =
    (SignedDuration::from_millis(250), SignedDuration::from_secs(30));
const APPLY_PATIENCE: SignedDuration = SignedDuration::from_mins(10);

/// What a plan was requested for.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked {
    pub source: SourceHash,
    pub inputs: InputsHash,
    pub export_version: String,
}

/// What has become of a plan in the environment.
#[derive(Clone, Debug)]
pub(super) enum Fate {
    Planned,
    Expired,
    Applied,
    Stale,
    Failed(String),
}

/// The answer to the last call but for exports.
#[derive(Debug)]
pub(super) enum Reply {
    Plan(Asked, PlanReply),
    NoPlan(Asked, Box<Refusal>),
    Fate { id: String, fate: Fate },
}

/// A 401 or 403.
#[derive(Clone, Debug)]
pub(super) struct Denial {
    pub at: Timestamp,
    pub outcome: Outcome,
}

/// The plans made for one set of inputs, none of which has been applied.
#[derive(Clone, Debug)]
struct Repeats {
    inputs: InputsHash,
    count: i32,
    last: Timestamp,
    /// Why the last never reached us, if it did not.
    fault: Option<String>,
}

/// An apply that was answered with success, and is not `applied` yet.
#[derive(Clone, Debug)]
struct Accepted {
    id: String,
    at: Timestamp,
    next_lookup: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(super) reply: Option<Arc<Reply>>,
    /// How reading the export went, if that was tried after the last other call.
    pub(super) export: Option<Result<(), Outcome>>,
    pub(super) denial: Option<Denial>,
    /// The UID of the plan that was created last, whose publishing may have broken off.
    pub(super) created_plan: Option<String>,
    repeats: Option<Repeats>,
    accepted: Option<Accepted>,
}

/// What a call came to.
enum Answer<T> {
    Given(T),
    Refused(Box<Refusal>),
    Denied,
    /// It is tried again.
    None,
}

impl Memory {
    pub fn exported(&mut self, result: Result<(), Outcome>) {
        self.export = Some(result);
    }

    pub fn planned(&mut self, asked: Asked, result: Result<PlanReply, Error>, now: Timestamp) {
        if result.as_ref().err().is_none_or(Error::may_have_taken_effect) {
            self.count_plan(&asked.inputs, result.as_ref().err(), now);
        }
        let reply = match self.answer(Lane::Plan, result, now) {
            Answer::Given(plan) => Some(Reply::Plan(asked, plan)),
            Answer::Refused(refusal) => Some(Reply::NoPlan(asked, refusal)),
            Answer::Denied | Answer::None => None,
        };
        self.reply = reply.map(Arc::new);
    }

    fn count_plan(&mut self, inputs: &InputsHash, fault: Option<&Error>, now: Timestamp) {
        let earlier = self.repeats.as_ref().filter(|repeats| repeats.inputs == *inputs);
        self.repeats = Some(Repeats {
            inputs: inputs.clone(),
            count: earlier.map_or(1, |earlier| earlier.count + 1),
            last: now,
            fault: fault.map(Error::to_string),
        });
    }

    /// From an apply or a lookup.
    pub fn learnt(
        &mut self,
        lane: Lane,
        id: String,
        result: Result<PlanStatus, Error>,
        now: Timestamp,
    ) {
        let fate = match self.answer(lane, result, now) {
            Answer::Given(status) if self.goes_on_waiting(lane, &id, status, now) => None,
            Answer::Given(status) => Some(Fate::of_status(status)),
            Answer::Refused(refusal) => Some(Fate::of_refusal(&refusal)),
            // An apply that was denied has not happened.
            Answer::Denied if lane == Lane::Apply => Some(Fate::Planned),
            Answer::Denied | Answer::None => None,
        };
        if let Some(Fate::Applied) = fate {
            self.repeats = None;
        }
        self.reply = fate.map(|fate| Arc::new(Reply::Fate { id, fate }));
    }

    /// Notes an apply that is under way in the environment, and returns whether this is one.
    fn goes_on_waiting(
        &mut self,
        lane: Lane,
        id: &str,
        status: PlanStatus,
        now: Timestamp,
    ) -> bool {
        let earlier = self.accepted.take().filter(|accepted| accepted.id == id);
        // A status that we do not know may mean the same, as after a restart.
        let is_accepted = lane == Lane::Apply || status == PlanStatus::Unknown;
        let at = earlier.map(|accepted| accepted.at).or(is_accepted.then_some(now));
        let is_open = matches!(status, PlanStatus::Planned | PlanStatus::Unknown);
        let Some(at) = at.filter(|at| is_open && now < *at + APPLY_PATIENCE) else { return false };
        let wait = (now.duration_since(at) / 2).clamp(LOOKUP_WAITS.0, LOOKUP_WAITS.1);
        self.accepted = Some(Accepted { id: id.into(), at, next_lookup: now + wait });
        true
    }

    /// Why this plan is not looked up again yet.
    pub(super) fn hold_on_lookup(&self, id: &str, now: Timestamp) -> Option<Outcome> {
        let accepted = self.accepted.as_ref().filter(|it| it.id == id && it.next_lookup > now)?;
        let message =
            "The environment has accepted the apply, and has not finished it. Nothing to do.";
        Some(Outcome::new(Reason::Applying, message).until(accepted.next_lookup))
    }

    fn answer<T>(&mut self, lane: Lane, result: Result<T, Error>, now: Timestamp) -> Answer<T> {
        self.export = None;
        self.denial = None;
        match result {
            Ok(value) => Answer::Given(value),
            Err(error) if matches!(error.status(), Some(401 | 403)) => {
                self.denial = Some(Denial { at: now, outcome: Outcome::denied(&error) });
                Answer::Denied
            }
            Err(error) if !lane.is_final(&error) => Answer::None,
            Err(Error::Refused(refusal)) => Answer::Refused(refusal),
            Err(_) => Answer::None,
        }
    }

    pub fn created_plan(&mut self, uid: &str) {
        self.created_plan = Some(uid.into());
    }

    /// Whether the stored objects lag behind an answer that is held only here.
    pub fn holds_reply(&self) -> bool {
        self.reply.is_some()
    }

    pub fn holds_refusal(&self) -> bool {
        matches!(self.reply.as_deref(), Some(Reply::NoPlan(..)))
    }

    /// An export is fresh only within one reconcile.
    pub fn forget_export(&mut self) {
        self.export = None;
    }

    /// All that follows from the reply has been stored.
    pub fn forget_reply(&mut self) {
        self.reply = None;
    }

    /// The config or the key has changed, so a call that came to nothing may now work.
    pub fn start_afresh(&mut self) {
        self.denial = None;
        self.repeats = None;
    }

    /// Why another plan for these very inputs has to wait.
    pub(super) fn hold_on_repeat(&self, inputs: &InputsHash, now: Timestamp) -> Option<Outcome> {
        let repeats =
            self.repeats.as_ref().filter(|it| it.inputs == *inputs && it.count >= BURST)?;
        let doublings = (repeats.count - BURST).min(12);
        let until = repeats.last + SLOWEST_PACE.min(PACE * (1 << doublings));
        let message = format!(
            "The last {} plans came to nothing ({}), so the next waits until {until:.0}. To try now, \
             ask to re-plan.",
            repeats.count,
            repeats.fault.as_deref().unwrap_or("see the config's Events")
        );
        (until > now).then(|| Outcome::new(Reason::Planning, message).until(until))
    }
}

impl Fate {
    fn of_status(status: PlanStatus) -> Self {
        match status {
            PlanStatus::Planned => Self::Planned,
            PlanStatus::Expired => Self::Expired,
            PlanStatus::Applied => Self::Applied,
            PlanStatus::Unknown => {
                Self::Failed("the environment gives it an unknown status".into())
            }
        }
    }

    fn of_refusal(refusal: &Refusal) -> Self {
        match refusal.body.code.as_str() {
            "plan_already_applied" => Self::Applied,
            "plan_expired" => Self::Expired,
            "plan_stale" => Self::Stale,
            _ => Self::Failed(refusal.to_string()),
        }
    }
}
