//! The kinds of call to an environment.

use crate::api::Error;

/// Each is paused by itself: plans have a limit of their own, and an apply frees quota.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Export,
    Plan,
    Apply,
    /// Getting a plan. That it works says nothing for an apply that keeps failing.
    Lookup,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::Export, Self::Plan, Self::Apply, Self::Lookup];

    /// What metrics and the log call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Export => "export",
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Lookup => "get",
        }
    }

    /// Whether an error is the environment's last word on a call. Any other pauses the lane.
    pub fn is_final(self, error: &Error) -> bool {
        let Some(refusal) = error.refusal() else { return false };
        match refusal.status {
            401 | 403 => true,
            // Without a code it may be a gateway's, and the plan may have been applied.
            _ if self == Self::Lookup && refusal.body.code.is_empty() => false,
            400 | 413 | 422 => self != Self::Export,
            404 | 409 | 410 => matches!(self, Self::Apply | Self::Lookup),
            _ => false,
        }
    }
}
