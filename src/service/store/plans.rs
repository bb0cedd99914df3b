//! Stored plans. One that is past its retention is gone for every query, swept or not.

use jiff::Timestamp;
use rusqlite::params;

use super::{
    Db, Environment, Store,
    db::{from_json, new_id, time, to_json},
    error::Result,
};
use crate::{
    api::PlanStatus,
    document::Kind,
    plan::Plan,
    service::quota::{RETENTION, Usage},
};

pub struct StoredPlan {
    pub id: String,
    pub kinds: Vec<Kind>,
    pub expires_at: Timestamp,
    applied: bool,
    /// Of the [`Plan`] as JSON, which is read only when it is needed.
    pub bytes: usize,
}

impl StoredPlan {
    /// With the plan's JSON.
    pub fn new(plan: &Plan, now: Timestamp, expires_at: Timestamp) -> (Self, Vec<u8>) {
        let (id, kinds, json) = (new_id("cfgp", now), plan.kinds.clone(), to_json(plan));
        (Self { id, kinds, expires_at, applied: false, bytes: json.len() }, json.into())
    }

    pub fn status(&self, now: Timestamp) -> PlanStatus {
        match (self.applied, now < self.expires_at) {
            (true, _) => PlanStatus::Applied,
            (false, true) => PlanStatus::Planned,
            (false, false) => PlanStatus::Expired,
        }
    }
}

/// A plan that expired at or before this is deleted.
fn horizon(now: Timestamp) -> i64 {
    (now - RETENTION).as_millisecond()
}

impl Store {
    /// Frees the space of deleted plans, a few at a time so that no request waits long.
    pub(in crate::service) fn sweep(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM plans WHERE id IN (
                       SELECT id FROM plans
                       WHERE environment IN (SELECT row FROM environments) AND expires_at <= ?1
                       LIMIT 16)";
        while self.write(|db| db.execute(sql, [horizon(now)]))? > 0 {}
        Ok(())
    }
}

impl Db<'_> {
    pub fn insert_plan(
        self,
        of: &Environment,
        plan: &StoredPlan,
        json: &[u8],
        now: Timestamp,
    ) -> Result<()> {
        self.execute("INSERT INTO plan_bodies (json) VALUES (?1)", [json])?;
        let (body, bytes) = (self.0.last_insert_rowid(), plan.bytes as i64);
        let (created, expires) = (now.as_millisecond(), plan.expires_at.as_millisecond());
        let values = params![plan.id, of.row, to_json(&plan.kinds), body, bytes, created, expires];
        self.execute("INSERT INTO plans VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL)", values)
            .map(drop)
    }

    pub fn plan(self, of: &Environment, id: &str, now: Timestamp) -> Result<Option<StoredPlan>> {
        let sql = "SELECT kinds, expires_at, applied_at IS NOT NULL AS applied, bytes
                   FROM plans WHERE id = ?1 AND environment = ?2 AND expires_at > ?3";
        self.one(sql, params![id, of.row, horizon(now)], |row| {
            Ok(StoredPlan {
                id: id.into(),
                kinds: from_json(row, "kinds")?,
                expires_at: time(row, "expires_at")?,
                applied: row.get("applied")?,
                bytes: row.get::<_, u32>("bytes")? as usize,
            })
        })
    }

    /// `None` if the plan has been deleted meanwhile.
    pub fn plan_json(self, plan: &StoredPlan) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT json FROM plans JOIN plan_bodies ON row = body WHERE id = ?1";
        self.one(sql, [&plan.id], |row| Ok(row.get("json")?))
    }

    /// False if it was applied already.
    pub fn mark_applied(self, plan: &StoredPlan, now: Timestamp) -> Result<bool> {
        let sql = "UPDATE plans SET applied_at = ?2 WHERE id = ?1 AND applied_at IS NULL";
        Ok(self.execute(sql, params![plan.id, now.as_millisecond()])? == 1)
    }

    pub fn usage(self, of: &Environment, now: Timestamp) -> Result<Vec<Usage>> {
        let sql = "SELECT created_at, expires_at, applied_at IS NOT NULL AS applied, bytes
                   FROM plans WHERE environment = ?1 AND expires_at > ?2";
        self.all(sql, [of.row, horizon(now)], |row| {
            Ok(Usage {
                created_at: time(row, "created_at")?,
                expires_at: time(row, "expires_at")?,
                applied: row.get("applied")?,
                bytes: row.get::<_, u32>("bytes")? as usize,
            })
        })
    }
}
