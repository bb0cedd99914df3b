//! What one pass leaves for the next. Losing it costs a call or two, and never correctness.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::Outcome;
use crate::{
    api::{Error, PlanReply, PlanStatus, Refusal},
    crd::Reason,
    operator::environment::rate_limit::{BURST, Lane, PACE},
    plan::Digest,
};

/// Past `BURST` plans for the same inputs, each wait doubles up to this. An environment stores
/// 2,000 plans for a week, and one that keeps refusing an apply must not use them up.
const SLOWEST_PACE: SignedDuration = SignedDuration::from_hours(1);

/// What a plan was requested for.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked {
    pub source: Digest,
    pub inputs: Digest,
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

#[derive(Debug)]
pub(super) enum Reply {
    Plan(Asked, Result<PlanReply, Box<Refusal>>),
    Fate(String, Fate),
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(super) reply: Option<Arc<Reply>>,
    /// How reading the export went, if that was tried after the last other call.
    pub(super) export: Option<Result<(), Outcome>>,
    /// A 401 or 403, and when it came.
    pub(super) denial: Option<(Timestamp, Outcome)>,
    /// The UID of the plan that was created last, whose publishing may have broken off.
    pub created_plan: Option<String>,
    repeats: Option<Repeats>,
}

/// The plans made for one set of inputs, none of which has been applied.
#[derive(Clone, Debug)]
struct Repeats {
    inputs: Digest,
    count: i32,
    last: Timestamp,
    /// Why the last could not be read, if it could not.
    fault: Option<String>,
}

impl Memory {
    pub fn exported(&mut self, result: Result<(), Outcome>) {
        self.export = Some(result);
    }

    pub fn planned(&mut self, asked: Asked, result: Result<PlanReply, Error>, now: Timestamp) {
        if let Ok(_) | Err(Error::Unreadable(_)) = &result {
            let earlier = self.repeats.take().filter(|it| it.inputs == asked.inputs);
            let (count, fault) =
                (earlier.map_or(1, |it| it.count + 1), result.as_ref().err().map(Error::to_string));
            self.repeats = Some(Repeats { inputs: asked.inputs.clone(), count, last: now, fault });
        }
        let answer = self.answer(Lane::Plan, result, now);
        self.reply = answer.map(|answer| Arc::new(Reply::Plan(asked, answer)));
    }

    pub fn learnt(
        &mut self,
        lane: Lane,
        id: String,
        result: Result<PlanStatus, Error>,
        now: Timestamp,
    ) {
        let fate = self.answer(lane, result, now).map(|answer| match answer {
            Ok(PlanStatus::Planned) => Fate::Planned,
            Ok(PlanStatus::Expired) => Fate::Expired,
            Ok(PlanStatus::Applied) => Fate::Applied,
            Ok(PlanStatus::Unknown) => {
                Fate::Failed("the environment gives it an unknown status".into())
            }
            Err(refusal) => match refusal.body.code.as_str() {
                "plan_already_applied" => Fate::Applied,
                "plan_expired" => Fate::Expired,
                "plan_stale" => Fate::Stale,
                _ => Fate::Failed(refusal.to_string()),
            },
        });
        if matches!(fate, Some(Fate::Applied)) {
            self.repeats = None;
        }
        // An apply that was denied has not happened.
        let fate = fate.or((lane == Lane::Apply && self.denial.is_some()).then_some(Fate::Planned));
        self.reply = fate.map(|fate| Arc::new(Reply::Fate(id, fate)));
    }

    /// The answer, unless there is none to act on.
    fn answer<T>(
        &mut self,
        lane: Lane,
        result: Result<T, Error>,
        now: Timestamp,
    ) -> Option<Result<T, Box<Refusal>>> {
        (self.export, self.denial) = (None, None);
        match result {
            Ok(value) => Some(Ok(value)),
            Err(error) if !lane.is_final(&error) => None,
            Err(Error::Refused(refusal)) if !matches!(refusal.status, 401 | 403) => {
                Some(Err(refusal))
            }
            Err(error) => {
                self.denial = Some((now, Outcome::denied(&error)));
                None
            }
        }
    }

    /// Whether the stored objects lag behind an answer that is held only here.
    pub fn holds_reply(&self) -> bool {
        self.reply.is_some()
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
        (self.denial, self.repeats) = (None, None);
    }

    /// Why a plan for these inputs has to wait.
    pub(super) fn pace(&self, inputs: &Digest, now: Timestamp) -> Option<Outcome> {
        let wait = |until: Timestamp, message: String| {
            (until > now)
                .then(|| Outcome { until: Some(until), ..Outcome::new(Reason::Planning, message) })
        };
        let repeats = self.repeats.as_ref().filter(|it| it.inputs == *inputs && it.count >= BURST);
        repeats.and_then(|Repeats { count, last, fault, .. }| {
            let until = *last + SLOWEST_PACE.min(PACE * (1 << (count - BURST).min(12)));
            let cause = fault.as_deref().unwrap_or("see the config's Events");
            wait(
                until,
                format!(
                    "The last {count} plans came to nothing ({cause}), so the next waits until \
                 {until:.0}. To try now, ask to re-plan."
                ),
            )
        })
    }
}
