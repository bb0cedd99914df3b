//! The management log. An entry is written in the transaction of what it records.

use jiff::Timestamp;
use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    Caller, Db, Environment,
    db::{from_json, new_id, to_json},
    error::Result,
};
use crate::{
    document::Kind,
    plan::{Plan, Summary},
};

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type")]
pub enum Event {
    #[serde(rename = "config_plan.created")]
    Created,
    #[serde(rename = "config_plan.applied")]
    Applied { secrets_written: usize },
}

/// It names no resource, so `config:read` is enough to see it.
#[derive(Serialize, JsonSchema)]
pub struct LogEntry<'a> {
    id: String,
    #[serde(flatten)]
    event: Event,
    created_at: Timestamp,
    key_id: &'a str,
    plan_id: &'a str,
    kinds: &'a [Kind],
    prune: bool,
    summary: Summary,
}

impl Db<'_> {
    pub fn log(
        self,
        caller: &Caller,
        event: Event,
        plan_id: &str,
        plan: &Plan,
        now: Timestamp,
    ) -> Result<()> {
        let entry = LogEntry {
            id: new_id("log", now),
            event,
            created_at: now,
            key_id: &caller.key_id,
            plan_id,
            kinds: &plan.kinds,
            prune: plan.prune,
            summary: plan.summary,
        };
        let sql = "INSERT INTO log
                   SELECT ?1, 1 + coalesce(max(sequence), 0), ?2 FROM log WHERE environment = ?1";
        self.execute(sql, params![caller.environment.row, to_json(&entry)]).map(drop)
    }

    /// Oldest first.
    pub fn entries(self, of: &Environment, skip: u32, limit: u32) -> Result<Vec<Box<RawValue>>> {
        let sql = "SELECT entry FROM log WHERE environment = ?1 AND sequence > ?2
                   ORDER BY sequence LIMIT ?3";
        self.all(sql, params![of.row, skip, limit], |row| from_json(row, "entry"))
    }
}
