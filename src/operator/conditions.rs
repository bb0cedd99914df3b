//! Conditions as Flux, Helm and Argo CD read them, and the messages in them.

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use crate::{
    api::Error,
    crd::{
        self, Class, Reason,
        names::{READY, RECONCILING, STALLED},
    },
    render::escape,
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

    pub fn until(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self { until: time.into(), ..self }
    }

    /// For a 401 or 403.
    pub fn denied(error: &Error) -> Self {
        let next = "Put a key that is allowed this in the KeenauthEnvironment's Secret.";
        Self::new(Reason::Unauthorized, format!("The key was refused: {error}. {next}"))
    }
}

/// The reason and the message of a condition that is there only while it is True.
pub type Flag = (&'static str, String);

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
        let last_transition_time = match crd::condition(&self.list, type_) {
            Some(earlier) if earlier.status == status => earlier.last_transition_time.clone(),
            _ => Time(self.now),
        };
        self.remove(type_);
        self.list.push(Condition {
            type_: type_.into(),
            status: status.into(),
            reason: reason.into(),
            message: one_line(message, MESSAGE_BYTES),
            last_transition_time,
            observed_generation: self.generation,
        });
    }

    pub fn remove(&mut self, type_: &str) {
        self.list.retain(|condition| condition.type_ != type_);
    }

    pub fn flag(&mut self, type_: &str, raised: Option<(&str, String)>) {
        match raised {
            Some((reason, message)) => self.set(type_, true, reason, &message),
            None => self.remove(type_),
        }
    }

    /// `Ready`, with `Reconciling` or `Stalled` beside it as kstatus expects.
    pub fn ready(&mut self, outcome: &Outcome) {
        self.set_ready(outcome.reason.class(), outcome.reason.as_str(), &outcome.message);
    }

    /// The same for a reason that is not a config's.
    pub fn set_ready(&mut self, class: Class, reason: &str, message: &str) {
        self.set(READY, class == Class::Ready, reason, message);
        let raised = |holds: bool| holds.then(|| (reason, message.to_owned()));
        self.flag(RECONCILING, raised(matches!(class, Class::Waits | Class::WaitsForPerson)));
        self.flag(STALLED, raised(class == Class::NeedsFix));
    }

    /// `Ready` comes first, and the others by their type.
    pub fn finish(mut self) -> Vec<Condition> {
        self.list
            .sort_by_cached_key(|condition| (condition.type_ != READY, condition.type_.clone()));
        for condition in &mut self.list {
            condition.observed_generation = self.generation;
        }
        self.list
    }
}

/// Kubernetes stores no fraction.
pub fn to_the_second(time: Timestamp) -> Timestamp {
    time.round(TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Floor)).unwrap_or(time)
}

/// One printable line of at most `bytes`. It is cut in the middle, since its end says what to do.
pub fn one_line(message: &str, bytes: usize) -> String {
    let mut line = escape::visible(message).into_owned();
    if line.len() > bytes {
        let tail = line.ceil_char_boundary(line.len() - bytes / 4);
        line.replace_range(line.floor_char_boundary(bytes * 3 / 4 - 5)..tail, " ... ");
        line.shrink_to_fit();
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
