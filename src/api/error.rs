//! How a call can fail.

use std::{fmt, time::Duration};

use super::ErrorBody;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The environment answered with an error.
    #[error("{0}")]
    Refused(Box<Refusal>),
    /// There was no connection, so the call was not made.
    #[error("cannot reach the environment: {0}")]
    Unreachable(String),
    /// No whole answer came.
    #[error("the environment gave no answer: {0}")]
    Unanswered(String),
    /// It answered with success, in a form that we cannot read.
    #[error("the environment's reply is unreadable: {0}")]
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub status: u16,
    /// Empty where the reply was no problem document, as from a proxy.
    pub body: ErrorBody,
    pub retry_after: Option<Duration>,
}

impl Error {
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// The HTTP status of a refusal.
    pub fn status(&self) -> Option<u16> {
        self.refusal().map(|refusal| refusal.status)
    }

    /// The reply's `code`, or nothing.
    pub fn code(&self) -> &str {
        self.refusal().map_or("", |refusal| &refusal.body.code)
    }

    pub fn retry_after(&self) -> Option<Duration> {
        self.refusal()?.retry_after
    }

    /// Whether the environment may have carried out the call all the same.
    pub fn may_have_taken_effect(&self) -> bool {
        match self {
            Self::Refused(refusal) => matches!(refusal.status, 502 | 504),
            Self::Unreachable(_) => false,
            Self::Unanswered(_) | Self::Unreadable(_) => true,
        }
    }

    /// Whether the same call may succeed later with nothing changed.
    pub fn is_transient(&self) -> bool {
        self.refusal().is_none_or(|refusal| matches!(refusal.status, 408 | 429 | 500..))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let cause = chain(&error);
        if error.is_connect() { Self::Unreachable(cause) } else { Self::Unanswered(cause) }
    }
}

/// An error with all its causes.
pub(super) fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    anyhow::Chain::new(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ErrorBody { code, message, required_permissions, .. } = &self.body;
        write!(f, "the environment answered {}", self.status)?;
        if !code.is_empty() {
            write!(f, " {code}")?;
        }
        if !message.is_empty() {
            write!(f, ": {}", message.trim_end_matches('.'))?;
        }
        if !required_permissions.is_empty() {
            write!(f, " (the key needs {})", required_permissions.join(", "))?;
        }
        if (300..400).contains(&self.status) {
            f.write_str(" (a redirect, which is not followed; use the final URL)")?;
        }
        Ok(())
    }
}
