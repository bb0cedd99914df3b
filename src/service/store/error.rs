//! How the store fails.

use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(rusqlite::Error),
    #[error("{0}: {1}")]
    File(PathBuf, io::Error),
    #[error("the database holds an unreadable {0}; restore a backup")]
    Unreadable(&'static str),
    #[error("{0}")]
    Refused(String),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

impl StoreError {
    pub(in crate::service) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File(path.into(), error)
    }
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;
