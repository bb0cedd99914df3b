//! An environment's configuration, and the copy of it in memory that plans are computed against.
//!
//! The copy carries the revision that it was read at. Each request reads the current revision
//! along with its key, so a change by another process is seen at once.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::params;

use super::{
    Db, Environment, Store, StoreError,
    db::{from_json, new_id},
    error::Result,
    snapshot::Snapshot,
};
use crate::{
    document::{Kind, Value, with_defaults},
    plan::{State, Stored},
    service::vault::Sealed,
};

/// One resource's part of an apply.
pub struct Edit<'a> {
    pub kind: &'a Kind,
    pub key: &'a str,
    /// `None` deletes it.
    pub spec: Option<Value>,
    pub sealed: Vec<Sealed>,
    /// The places of the secrets that it no longer has.
    pub dropped: Vec<String>,
}

impl Store {
    /// The configuration at the environment's revision, or a later one.
    pub(in crate::service) fn snapshot(&self, of: &Environment) -> Result<Arc<Snapshot>> {
        let cell = self.cell(of);
        let mut cached = cell.lock();
        if cached.revision < of.revision {
            *cached = Arc::new(self.read(|db| {
                let _one_view = db.0.unchecked_transaction()?;
                db.load(of.row)
            })?);
        }
        Ok(cached.clone())
    }

    /// Writes what `decide` returns, in one transaction in which nothing else can change.
    pub(in crate::service) fn edit<'a, E: From<StoreError>>(
        &self,
        of: &Environment,
        decide: impl FnOnce(Db, &State) -> Result<Vec<Edit<'a>>, E>,
    ) -> Result<(), E> {
        let cell = self.cell(of);
        let mut cached = cell.lock();
        let (written, revision) = self.write(|db| {
            if db.revision(of.row)?.0 != cached.revision {
                *cached = Arc::new(db.load(of.row)?);
            }
            let edits = decide(db, &cached.state)?.into_iter();
            let written = edits.map(|edit| Ok((db.put(of.row, &edit)?, edit)));
            let written = written.collect::<Result<Vec<_>>>()?;
            let revision = (!written.is_empty()).then(|| db.next_revision(of.row)).transpose()?;
            Ok::<_, E>((written, revision))
        })?;
        if let Some(revision) = revision {
            // This copies the state only while a plan or an export still reads the old one.
            let snapshot = Arc::make_mut(&mut cached);
            (snapshot.revision, snapshot.stamp) = revision;
            for (version, Edit { kind, key, spec, .. }) in written {
                match spec {
                    Some(spec) => snapshot.state.set(kind, key, Stored { spec, version }),
                    None => snapshot.state.remove(kind, key),
                };
            }
        }
        Ok(())
    }

    pub(in crate::service) fn any_secret(&self) -> Result<Option<Sealed>> {
        self.read(|db| {
            db.one("SELECT place, sealed FROM secrets LIMIT 1", [], |row| {
                Ok(Sealed { place: row.get("place")?, bytes: row.get("sealed")? })
            })
        })
    }

    fn cell(&self, of: &Environment) -> Arc<Mutex<Arc<Snapshot>>> {
        self.snapshots.lock().entry(of.row).or_default().clone()
    }
}

impl Db<'_> {
    pub(super) fn load(self, environment: i64) -> Result<Snapshot> {
        let ((revision, stamp), mut state) = (self.revision(environment)?, State::default());
        let sql = "SELECT * FROM resources WHERE environment = ?1 AND spec IS NOT NULL";
        self.all(sql, [environment], |row| {
            let kind = Kind::from(row.get::<_, String>("kind")?.as_str());
            // A field that a later release adds has its default in what an earlier one stored.
            let spec = with_defaults(&kind, &from_json(row, "spec")?);
            let version = Some(row.get::<_, i64>("version")?.cast_unsigned());
            state.set(&kind, &row.get::<_, String>("key")?, Stored { spec, version });
            Ok(())
        })?;
        let sql = "SELECT key FROM unmanaged_applications WHERE environment = ?1";
        let keys = self.all(sql, [environment], |row| Ok(row.get::<_, String>(0)?.into()))?;
        state.unmanaged_applications.extend(keys);
        Ok(Snapshot { revision, stamp, state })
    }

    fn revision(self, environment: i64) -> Result<(i64, String)> {
        let sql = "SELECT revision, stamp FROM environments WHERE row = ?1";
        let found = self.one(sql, [environment], |row| Ok(row.try_into()?))?;
        found.ok_or(StoreError::Unreadable("environment"))
    }

    pub(super) fn next_revision(self, environment: i64) -> Result<(i64, String)> {
        let sql = "UPDATE environments SET revision = revision + 1, stamp = ?2 WHERE row = ?1";
        self.execute(sql, params![environment, new_id("rev", Timestamp::now())])?;
        self.revision(environment)
    }

    fn put(self, environment: i64, edit: &Edit) -> Result<Option<u64>> {
        for Sealed { place, bytes } in &edit.sealed {
            self.execute("INSERT OR REPLACE INTO secrets VALUES (?1, ?2)", params![place, bytes])?;
        }
        for place in &edit.dropped {
            self.execute("DELETE FROM secrets WHERE place = ?1", [place])?;
        }
        self.put_resource(environment, edit.kind, edit.key, edit.spec.as_ref())
    }

    /// Returns its new version.
    pub(super) fn put_resource(
        self,
        environment: i64,
        kind: &Kind,
        key: &str,
        spec: Option<&Value>,
    ) -> Result<Option<u64>> {
        let sql = "INSERT INTO resources VALUES (?1, ?2, ?3, 1, ?4)
                   ON CONFLICT DO UPDATE SET version = version + 1, spec = excluded.spec
                   RETURNING version";
        let values = params![environment, kind.as_str(), key, spec.map(Value::to_json)];
        self.one(sql, values, |row| Ok(row.get::<_, i64>(0)?.cast_unsigned()))
    }
}
