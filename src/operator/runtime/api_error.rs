//! What a failed request to the API server means for whoever made it.

use crate::cluster::errors::{is_missing_definition, status_code};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// Its watch is about to say so.
    #[error("the object has changed or gone since it was observed")]
    Outdated { is_gone: bool },
    /// The same request would be refused again, as by a quota or a policy.
    #[error("{0}")]
    Refused(String),
    /// It may work later.
    #[error("{0}")]
    Unavailable(String),
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        let message = explain(&error);
        match status_code(&error) {
            Some(404) if !is_missing_definition(&error) => Self::Outdated { is_gone: true },
            Some(409) => Self::Outdated { is_gone: false },
            Some(400 | 403 | 413 | 422) => Self::Refused(message),
            // etcd's limit comes as a 500.
            Some(_) if message.contains("too large") => Self::Refused(message),
            _ => Self::Unavailable(message),
        }
    }
}

/// The error in words, with the fix where there is one.
pub fn explain(error: &kube::Error) -> String {
    let install = "install the chart, or run `kubectl apply --server-side -k config/cluster`";
    match error {
        _ if is_missing_definition(error) => {
            format!("a CustomResourceDefinition is missing; {install}")
        }
        // This is how RBAC words it. A quota or a policy gives 403 too.
        kube::Error::Api(status) if status.code == 403 && status.message.contains("\" cannot ") => {
            format!(
                "{}; to give the operator its rights, {install}, and run it as that service account",
                status.message
            )
        }
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}
