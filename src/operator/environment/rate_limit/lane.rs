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

#[cfg(test)]
pub(super) mod tests {
    use std::time::Duration;

    use super::*;
    use crate::api::{ErrorBody, Refusal};

    pub fn refused(status: u16, code: &str, retry_after: Option<u64>) -> Error {
        let body = ErrorBody { code: code.into(), ..ErrorBody::default() };
        let retry_after = retry_after.map(Duration::from_secs);
        Error::Refused(Box::new(Refusal { status, body, retry_after }))
    }

    #[test]
    fn an_error_is_final_only_where_trying_again_would_get_the_same() {
        use Lane::{Apply, Export, Lookup, Plan};
        for (error, is_final_for) in [
            (refused(401, "", None), &Lane::ALL[..]),
            (refused(403, "forbidden", None), &Lane::ALL),
            (refused(422, "invalid_document", None), &[Plan, Apply, Lookup]),
            (refused(409, "plan_stale", None), &[Apply, Lookup]),
            (refused(404, "plan_not_found", None), &[Apply, Lookup]),
            (refused(429, "rate_limited", Some(1)), &[]),
            (refused(503, "", None), &[]),
            (Error::Unanswered("timed out".into()), &[]),
            (Error::Unreadable("not JSON".into()), &[]),
        ] {
            for lane in [Export, Plan, Apply, Lookup] {
                assert_eq!(
                    lane.is_final(&error),
                    is_final_for.contains(&lane),
                    "{lane:?}: {error}"
                );
            }
        }
    }
}
