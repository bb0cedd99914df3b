//! Something that has happened to a config or to one of its plans.

use crate::{crd::Reason, operator::conditions::one_line};

/// The API server refuses an Event with a longer note.
const NOTE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Planned,
    Approved,
    Rejected,
    /// An approval grew too old before its plan could be applied.
    ApprovalLapsed,
    Expired,
    Superseded,
    /// An apply was sent and got no final answer.
    Unconfirmed,
    Applied,
    Failed,
    Drifted,
    KindUnmanaged,
    /// `Ready` has come to have a reason that someone should look at.
    Trouble(Reason),
}

impl EventKind {
    /// The `reason` of a Kubernetes Event, and the `event` of an audit record.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Planned => "Planned",
            Self::Approved => "Approved",
            Self::Rejected => "Rejected",
            Self::ApprovalLapsed => "ApprovalLapsed",
            Self::Expired => "Expired",
            Self::Superseded => "Superseded",
            Self::Unconfirmed => "Unconfirmed",
            Self::Applied => "Applied",
            Self::Failed => "Failed",
            Self::Drifted => "Drifted",
            Self::KindUnmanaged => "KindUnmanaged",
            Self::Trouble(reason) => reason.as_str(),
        }
    }

    pub fn is_warning(self) -> bool {
        use EventKind::*;
        matches!(self, ApprovalLapsed | Failed | Drifted | KindUnmanaged | Trouble(_))
    }

    /// Whether it is a decision or the outcome of an apply.
    pub fn is_audited(self) -> bool {
        use EventKind::*;
        matches!(self, Approved | Rejected | Unconfirmed | Applied | Failed)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    /// One printable line.
    pub note: String,
}

impl Event {
    pub fn new(kind: EventKind, note: &str) -> Self {
        Self { kind, note: one_line(note, NOTE_BYTES) }
    }
}
