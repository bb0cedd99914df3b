//! What every step may read.

use jiff::Timestamp;

use super::{Memory, Observed, stop::Stop};
use crate::{
    cluster::{ObjectKey, names},
    operator::conditions::Outcome,
};

pub(super) struct Input<'a> {
    pub seen: &'a Observed,
    pub memory: &'a Memory,
    pub now: Timestamp,
    /// The config's.
    pub key: ObjectKey,
}

impl<'a> Input<'a> {
    pub fn new(seen: &'a Observed, memory: &'a Memory, now: Timestamp) -> Self {
        Self { seen, memory, now, key: ObjectKey::of(&*seen.config) }
    }

    pub fn config_uid(&self) -> &'a str {
        self.seen.config.metadata.uid.as_deref().unwrap_or_default()
    }

    /// A `kubectl keenauth` command for the config.
    pub fn command(&self, verb: &str) -> String {
        names::command(verb, &self.key)
    }

    /// Stops unless the export was read after the last other call.
    pub fn fresh_export(&self) -> Result<(), Stop> {
        match &self.memory.export {
            Some(Ok(())) => Ok(()),
            Some(Err(cause)) => Err(Stop::Waits(cause.clone())),
            None => Err(Stop::NeedsExport),
        }
    }

    /// Stops for a drift interval after the environment has refused the key.
    pub fn key_is_accepted(&self) -> Result<(), Stop> {
        let (Some(denial), Some(environment)) = (&self.memory.denial, &self.seen.environment)
        else {
            return Ok(());
        };
        let until = denial.at + environment.spec.drift_interval.0;
        held_by((until > self.now).then(|| denial.outcome.clone().until(until)))
    }

    /// Stops unless a plan may be looked up or applied now.
    pub fn may_call_about_a_plan(&self) -> Result<(), Stop> {
        self.key_is_accepted()?;
        held_by(self.seen.holds.apply.clone())
    }
}

pub(super) fn held_by(hold: Option<Outcome>) -> Result<(), Stop> {
    match hold {
        Some(outcome) => Err(Stop::Waits(outcome)),
        None => Ok(()),
    }
}
