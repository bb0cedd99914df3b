//! Conditions as Flux, Helm and Argo CD read them.

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use crate::{
    api::Error,
    crd::{
        Class, Reason,
        names::{READY, RECONCILING, STALLED},
    },
};

/// A status holds a message up to three times, and each is rewritten with every change.
pub const MESSAGE_BYTES: usize = 8 << 10;
/// How many things a message names before it counts the rest.
const NAMED: usize = 10;

/// What `Ready` says.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub reason: Reason,
    /// It ends with what to do next.
    pub message: String,
    /// When it may pass by itself.
    pub until: Option<Timestamp>,
}

impl Outcome {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), until: None }
    }

    pub fn until(self, time: Timestamp) -> Self {
        Self { until: Some(time), ..self }
    }

    /// For a 401 or 403.
    pub fn denied(error: &Error) -> Self {
        let next = "Put a key that is allowed this in the KeenauthEnvironment's Secret.";
        Self::new(Reason::Unauthorized, format!("The key was refused: {error}. {next}"))
    }
}

/// An object's conditions while they are edited.
pub struct Conditions {
    list: Vec<Condition>,
    generation: Option<i64>,
    now: Timestamp,
}

impl Conditions {
    pub fn new(stored: &[Condition], generation: Option<i64>, now: Timestamp) -> Self {
        Self { list: stored.to_vec(), generation, now: to_the_second(now) }
    }

    pub fn set(&mut self, type_: &str, holds: bool, reason: &str, message: &str) {
        let status = if holds { "True" } else { "False" };
        let place = self.list.iter().position(|it| it.type_ == type_);
        let unchanged = place.map(|index| &self.list[index]).filter(|it| it.status == status);
        let condition = Condition {
            type_: type_.into(),
            status: status.into(),
            reason: reason.into(),
            message: one_line(message, MESSAGE_BYTES),
            last_transition_time: unchanged
                .map_or(Time(self.now), |it| it.last_transition_time.clone()),
            observed_generation: self.generation,
        };
        match place {
            Some(index) => self.list[index] = condition,
            None => self.list.push(condition),
        }
    }

    pub fn remove(&mut self, type_: &str) {
        self.list.retain(|it| it.type_ != type_);
    }

    /// A condition that is True, with a reason and a message, or else absent.
    pub fn flag(&mut self, type_: &str, raised: Option<(&str, String)>) {
        match raised {
            Some((reason, message)) => self.set(type_, true, reason, &message),
            None => self.remove(type_),
        }
    }

    /// `Ready`, with `Reconciling` or `Stalled` beside it as kstatus expects.
    pub fn ready(&mut self, outcome: &Outcome) {
        let (class, reason) = (outcome.reason.class(), outcome.reason.as_str());
        self.set(READY, class == Class::Ready, reason, &outcome.message);
        let raised = |holds: bool| holds.then(|| (reason, outcome.message.clone()));
        self.flag(RECONCILING, raised(matches!(class, Class::Waits | Class::WaitsForPerson)));
        self.flag(STALLED, raised(class == Class::NeedsFix));
    }

    /// `Ready` for an object that is not a config.
    pub fn ready_as(&mut self, reason: &str, message: &str) {
        self.ready(&Outcome::new(Reason::InSync, message));
        self.set(READY, true, reason, message);
    }

    pub fn finish(&mut self) -> Vec<Condition> {
        self.list.sort_by(|a, b| (a.type_ != READY, &a.type_).cmp(&(b.type_ != READY, &b.type_)));
        self.list.iter_mut().for_each(|it| it.observed_generation = self.generation);
        std::mem::take(&mut self.list)
    }
}

/// Kubernetes stores no fraction.
pub fn to_the_second(time: Timestamp) -> Timestamp {
    time.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Floor)).unwrap_or(time)
}

/// One printable line of at most `bytes`. It is cut in the middle, since its end says what to do.
pub fn one_line(message: &str, bytes: usize) -> String {
    let mut line = String::with_capacity(message.len());
    for character in message.chars() {
        match character {
            '"' | '\'' | '\\' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    if line.len() > bytes {
        let tail = line.ceil_char_boundary(line.len() - bytes / 4);
        line.replace_range(line.floor_char_boundary(bytes * 3 / 4 - 5)..tail, " ... ");
    }
    line
}

/// The first few, and how many more there are.
pub fn listed(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(NAMED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(separator),
        more => format!("{}{separator}and {more} more", named.join(separator)),
    }
}
