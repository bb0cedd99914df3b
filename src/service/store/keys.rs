//! API keys. Only a key's SHA-256 is stored: a key is random, so a slow hash would add nothing.

use jiff::Timestamp;
use rusqlite::params;
use sha2::{Digest, Sha256};

use super::{
    Db, Environment, Store, StoreError,
    db::{from_json, new_id, time, to_json},
    error::Result,
};
use crate::service::{Permission, Stage, Tier, permissions::Grants};

/// The shortest key that someone else may choose.
const MIN_BOOTSTRAP_KEY: usize = 16;

/// Whoever holds a valid key.
#[derive(Clone, Debug)]
pub struct Caller {
    pub key_id: String,
    pub grants: Grants,
    pub environment: Environment,
}

#[derive(Clone, Debug)]
pub struct KeyInfo {
    pub id: String,
    pub environment: String,
    /// None means all.
    pub permissions: Vec<Permission>,
    pub created_at: Timestamp,
    pub revoked: bool,
}

fn hash(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}

impl Store {
    /// Returns the key, which cannot be read again: its id, a dot and 256 random bits.
    pub fn create_key(&self, environment: &str, permissions: &[Permission]) -> Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).expect("the system has a source of randomness");
        let id = new_id("key", Timestamp::now());
        let key = format!("{id}.{}", hex::encode(random));
        self.write(|db| {
            db.insert_key(&db.environment(environment)?, &id, &key, permissions, false)
        })?;
        Ok(key)
    }

    /// Takes a key's id, or the key itself.
    pub fn revoke_key(&self, id_or_key: &str) -> Result<()> {
        let sql =
            "UPDATE keys SET revoked_at = coalesce(revoked_at, ?3) WHERE id = ?1 OR hash = ?2";
        let now = Timestamp::now().as_millisecond();
        match self.write(|db| db.execute(sql, params![id_or_key, hash(id_or_key), now]))? {
            0 => Err(StoreError::Refused(
                "there is no such key; see `keenauth admin list-keys`".into(),
            )),
            _ => Ok(()),
        }
    }

    pub fn keys(&self) -> Result<Vec<KeyInfo>> {
        let sql = "SELECT keys.*, name FROM keys JOIN environments ON row = environment
                   ORDER BY name, created_at";
        self.read(|db| {
            db.all(sql, [], |row| {
                Ok(KeyInfo {
                    id: row.get("id")?,
                    environment: row.get("name")?,
                    permissions: from_json(row, "permissions")?,
                    created_at: time(row, "created_at")?,
                    revoked: row.get::<_, Option<i64>>("revoked_at")?.is_some(),
                })
            })
        })
    }

    /// Makes sure that the environment exists and that `key` is a full key of it. The key of an
    /// earlier bootstrap stops working.
    pub fn bootstrap(&self, name: &str, key: &str) -> Result<()> {
        let refused = |cause: &str| Err(StoreError::Refused(format!("the bootstrap key {cause}")));
        if key.len() < MIN_BOOTSTRAP_KEY || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return refused(&format!(
                "must be {MIN_BOOTSTRAP_KEY} or more visible ASCII characters"
            ));
        }
        self.write(|db| {
            let environment = match db.find_environment(name)? {
                Some(environment) => environment,
                None => db.insert_environment(name, Stage::default(), Tier::default())?,
            };
            let replaced = "DELETE FROM keys WHERE environment = ?1 AND hash != ?2
                            AND bootstrap AND revoked_at IS NULL";
            db.execute(replaced, params![environment.row, hash(key)])?;
            let fits = "SELECT environment = ?1 AND revoked_at IS NULL AND permissions = '[]'
                        FROM keys WHERE hash = ?2";
            match db.one(fits, params![environment.row, hash(key)], |row| Ok(row.get(0)?))? {
                Some(true) => Ok(()),
                Some(false) => refused("is revoked, limited or another environment's; replace it"),
                None => {
                    let id = new_id("key", Timestamp::now());
                    db.insert_key(&environment, &id, key, &[], true)
                }
            }
        })
    }

    pub(in crate::service) fn authenticate(&self, key: &str) -> Result<Option<Caller>> {
        let sql = "SELECT environments.*, keys.id AS key_id, permissions
                   FROM keys JOIN environments ON row = environment
                   WHERE hash = ?1 AND revoked_at IS NULL";
        self.read(|db| {
            db.one(sql, [hash(key)], |row| {
                let grants = Grants(from_json(row, "permissions")?);
                Ok(Caller {
                    key_id: row.get("key_id")?,
                    grants,
                    environment: Environment::read(row)?,
                })
            })
        })
    }
}

impl Db<'_> {
    fn insert_key(
        self,
        environment: &Environment,
        id: &str,
        key: &str,
        permissions: &[Permission],
        bootstrap: bool,
    ) -> Result<()> {
        let now = Timestamp::now().as_millisecond();
        let values = params![hash(key), id, environment.row, to_json(&permissions), bootstrap, now];
        self.execute("INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL)", values).map(drop)
    }
}
