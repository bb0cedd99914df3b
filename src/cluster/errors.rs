//! Tells the API server's errors apart.

use super::raw::Unreadable;

/// The HTTP status, if the API server answered.
pub fn status_code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

/// Whether the kind itself is unknown. The 404 for a missing object names that object.
pub fn is_missing_definition(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    status.code == 404 && status.details.as_ref().is_none_or(|details| details.name.is_empty())
}

impl From<Unreadable> for kube::Error {
    fn from(unreadable: Unreadable) -> Self {
        Self::SerdeError(serde::de::Error::custom(unreadable))
    }
}
