//! Runs queries, and converts the values in their rows.

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use ulid::Ulid;

use super::error::{Result, StoreError};

/// The queries, on the connection that `Store::read` or `Store::write` lends.
#[derive(Clone, Copy)]
pub struct Db<'a>(pub(super) &'a Connection);

impl Db<'_> {
    /// Returns how many rows it changed.
    pub(super) fn execute(self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(parameters)?)
    }

    pub(super) fn all<T>(
        self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }

    /// For a query that gives at most one row.
    pub(super) fn one<T>(
        self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, parameters, read)?.pop())
    }
}

/// The prefix, `_` and a lower-case ULID.
pub(super) fn new_id(prefix: &str, now: Timestamp) -> String {
    format!("{prefix}_{}", Ulid::from_datetime(now.into()).to_string().to_lowercase())
}

pub(super) fn time(row: &Row, column: &str) -> Result<Timestamp> {
    Timestamp::from_millisecond(row.get(column)?).map_err(|_| StoreError::Unreadable("time"))
}

pub(super) fn from_json<T: serde::de::DeserializeOwned>(
    row: &Row,
    column: &'static str,
) -> Result<T> {
    let text = row.get_ref(column)?.as_str().ok();
    text.and_then(|text| serde_json::from_str(text).ok()).ok_or(StoreError::Unreadable(column))
}

pub(super) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types are always valid JSON")
}
