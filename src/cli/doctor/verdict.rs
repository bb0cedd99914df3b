//! What a check finds. Its words never hold a value from the environment.

use crate::{api::Error, render::escape};

/// `Ok` means that the assumption holds.
pub type Verdict = Result<(), Finding>;

#[derive(Clone, Debug)]
pub enum Finding {
    Differs(String),
    NotChecked(String),
}

pub fn differs(how: impl Into<String>) -> Verdict {
    Err(Finding::Differs(how.into()))
}

pub fn not_checked<T>(why: impl Into<String>) -> Result<T, Finding> {
    Err(Finding::NotChecked(why.into()))
}

pub fn holds_if(condition: bool, otherwise: &str) -> Verdict {
    if condition { Ok(()) } else { differs(otherwise) }
}

pub fn needs_permission<T>(what: &str) -> Result<T, Finding> {
    not_checked(format!("it needs a key that may {what}"))
}

/// A refusal's status and code. Its message is left out, since that may quote a value.
pub fn answer(error: &Error) -> String {
    match (error.status(), error.code()) {
        (None, _) => "an unreadable reply".into(),
        (Some(status), "") => status.to_string(),
        (Some(status), code) => format!("{status} {}", escape::name(code)),
    }
}
