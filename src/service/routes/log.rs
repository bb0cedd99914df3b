//! `GET /v1/management-log`.

use axum::{
    extract::{Query, State, rejection::QueryRejection},
    response::Response,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::common::{Shared, blocking, json_bytes};
use crate::service::{
    failure::{Failure, Reason},
    permissions::READ,
    store::{Caller, LogEntry},
};

pub const DEFAULT_LIMIT: u32 = 100;
pub const MAX_LIMIT: u32 = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    /// How many entries came before this page.
    #[serde(default)]
    cursor: u32,
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct LogPage {
    /// Oldest first.
    #[schemars(with = "Vec<LogEntry>")]
    entries: Vec<Box<RawValue>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

pub async fn page(
    State(service): Shared,
    caller: Caller,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Result<Response, Failure> {
    caller.grants.require(READ, [])?;
    let parameters = parameters.map(|Query(it)| (it.cursor, it.limit.unwrap_or(DEFAULT_LIMIT)));
    let Ok((cursor, limit @ 1..=MAX_LIMIT)) = parameters else {
        return Err(Reason::MalformedRequest.because(format!(
            "the parameters are `cursor`, from `next_cursor`, and `limit`, from 1 to {MAX_LIMIT}"
        )));
    };
    blocking(&service, move |service| {
        let mut entries =
            service.store.read(|db| db.entries(&caller.environment, cursor, limit + 1))?;
        let next_cursor = (entries.len() > limit as usize).then(|| (cursor + limit).to_string());
        entries.truncate(limit as usize);
        let json = serde_json::to_vec(&LogPage { entries, next_cursor }).expect("valid JSON");
        Ok(json_bytes(service.transfers.reply(caller.environment.row, json)?))
    })
    .await
}
