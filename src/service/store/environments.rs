//! Environments, and the applications in them that configuration does not manage.

use clap::ValueEnum;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Db, Store, StoreError, db::new_id, error::Result};
use crate::{
    document::{
        Kind,
        kinds::{KEY_PATTERN, SINGLETON_KEY, is_valid_key},
        suggestion,
    },
    service::{Stage, Tier},
};

/// An environment as it was when its row was read.
#[derive(Clone, Debug)]
pub struct Environment {
    pub row: i64,
    pub id: String,
    pub name: String,
    /// Plans a minute. `None` lifts the quotas too.
    pub rate: Option<usize>,
    pub revision: i64,
    /// Never the same for two states of the configuration.
    pub stamp: String,
}

impl Environment {
    pub(super) fn read(row: &Row) -> Result<Self> {
        let (stage, tier): (Stage, Tier) = (choice(row, "stage")?, choice(row, "tier")?);
        Ok(Self {
            row: row.get("row")?,
            id: row.get("id")?,
            name: row.get("name")?,
            rate: tier.rate(stage),
            revision: row.get("revision")?,
            stamp: row.get("stamp")?,
        })
    }
}

fn choice<T: ValueEnum>(row: &Row, column: &'static str) -> Result<T> {
    T::from_str(&row.get::<_, String>(column)?, false).map_err(|_| StoreError::Unreadable(column))
}

fn name_of(choice: impl ValueEnum) -> Option<String> {
    choice.to_possible_value().map(|value| value.get_name().into())
}

fn require_key(what: &str, key: &str) -> Result<()> {
    let refusal = || StoreError::Refused(format!("{what} must match {KEY_PATTERN}"));
    is_valid_key(key).then_some(()).ok_or_else(refusal)
}

impl Store {
    /// Returns its id.
    pub fn create_environment(&self, name: &str, stage: Stage, tier: Tier) -> Result<String> {
        self.write(|db| match db.find_environment(name)? {
            Some(_) => Err(StoreError::Refused(format!("the environment {name} exists already"))),
            None => Ok(db.insert_environment(name, stage, tier)?.id),
        })
    }

    pub fn add_unmanaged_application(&self, environment: &str, key: &str) -> Result<()> {
        require_key("an application's key", key)?;
        self.write(|db| {
            let environment = db.environment(environment)?;
            if db.load(environment.row)?.state.get(&Kind::Application, key).is_some() {
                let message =
                    format!("application/{key} is managed by configuration; prune it first");
                return Err(StoreError::Refused(message));
            }
            let insert = "INSERT OR IGNORE INTO unmanaged_applications VALUES (?1, ?2)";
            db.execute(insert, params![environment.row, key])?;
            db.next_revision(environment.row).map(drop)
        })
    }
}

impl Db<'_> {
    pub(super) fn find_environment(self, name: &str) -> Result<Option<Environment>> {
        self.one("SELECT * FROM environments WHERE name = ?1", [name], Environment::read)
    }

    pub(super) fn environment(self, name: &str) -> Result<Environment> {
        if let Some(environment) = self.find_environment(name)? {
            return Ok(environment);
        }
        let names: Vec<String> =
            self.all("SELECT name FROM environments", [], |row| Ok(row.get(0)?))?;
        let hint = suggestion(name, names.iter().map(String::as_str));
        Err(StoreError::Refused(format!("there is no environment {name:?}{hint}")))
    }

    pub(super) fn insert_environment(
        self,
        name: &str,
        stage: Stage,
        tier: Tier,
    ) -> Result<Environment> {
        require_key("an environment's name", name)?;
        self.execute(
            "INSERT INTO environments (id, name, stage, tier) VALUES (?1, ?2, ?3, ?4)",
            params![new_id("env", Timestamp::now()), name, name_of(stage), name_of(tier)],
        )?;
        let row = self.0.last_insert_rowid();
        for kind in Kind::KNOWN.iter().filter(|kind| kind.is_singleton()) {
            let spec = kind.table().map(|table| table.defaults().into());
            self.put_resource(row, kind, SINGLETON_KEY, spec.as_ref())?;
        }
        self.next_revision(row)?;
        self.environment(name)
    }
}
