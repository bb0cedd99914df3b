//! Opens the database, brings its schema up to date, and lends connections to it.

use std::{
    collections::HashMap,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{
    Db,
    error::{Result, StoreError},
    migrations::MIGRATIONS,
    private::{create_private, keep_private},
    snapshot::Snapshot,
};

const FILE_NAME: &str = "keenauth.db";
/// How long to wait for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// [`Store::checkpoint`] empties the write-ahead log outside any request. A commit does so only
/// past 64 MiB, which takes writes without a pause.
const PRAGMAS: &str = "
    PRAGMA page_size = 8192;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 8192;
    PRAGMA journal_size_limit = 67108864;";

pub struct Store {
    path: PathBuf,
    /// Writers queue here rather than in SQLite, which would have them sleep and poll.
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
    /// By environment. Taken before `writer` where both are needed.
    pub(super) snapshots: Mutex<HashMap<i64, Arc<Mutex<Arc<Snapshot>>>>>,
}

impl Store {
    /// Opens the store in `directory`, and makes both if they are missing.
    pub fn create(directory: &Path) -> Result<Self> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(directory);
        made.map_err(StoreError::file(directory))?;
        let path = directory.join(FILE_NAME);
        match create_private(&path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(StoreError::File(path, error))
            }
            _ => Self::open(directory),
        }
    }

    pub fn open(directory: &Path) -> Result<Self> {
        let path = directory.join(FILE_NAME);
        if !path.exists() {
            let directory = directory.display();
            return Err(StoreError::Refused(format!(
                "{directory} holds no database; check --data"
            )));
        }
        // Two processes that turn on the write-ahead log at once do not wait for each other.
        let turn = File::open(directory).map_err(StoreError::file(directory))?;
        turn.lock().map_err(StoreError::file(directory))?;
        keep_private(&path).map_err(StoreError::file(&path))?;
        for suffix in ["-wal", "-shm"] {
            // They are there only after a crash or beside a running service. SQLite gives new
            // ones the database's mode.
            keep_private(&directory.join(format!("{FILE_NAME}{suffix}"))).ok();
        }
        let writer = Mutex::new(connect(&path)?);
        let store =
            Self { path, writer, idle_readers: Mutex::default(), snapshots: Mutex::default() };
        store.migrate()?;
        Ok(store)
    }

    fn migrate(&self) -> Result<()> {
        self.write(|db| {
            let version: u32 = db.0.pragma_query_value(None, "user_version", |row| row.get(0))?;
            let Some(pending) = MIGRATIONS.get(version as usize..) else {
                return Err(StoreError::Refused(format!(
                    "{} has schema version {version}, from a later release; upgrade keenauth",
                    self.path.display()
                )));
            };
            for (migration, reached) in pending.iter().zip(version + 1..) {
                migration(db)?;
                db.0.pragma_update(None, "user_version", reached)?;
            }
            Ok(())
        })
    }

    /// Writes a consistent copy of the database to a new file, while others go on using it.
    pub fn backup(&self, to: &Path) -> Result<()> {
        let absolute = std::path::absolute(to).map_err(StoreError::file(to))?;
        let name = absolute.to_str();
        let name = name.ok_or_else(|| StoreError::Refused("the path must be UTF-8".into()))?;
        let file = create_private(to).map_err(StoreError::file(to))?;
        let copied = self.read(|db| db.execute("VACUUM INTO ?1", [name]));
        copied.and_then(|_| file.sync_all().map_err(StoreError::file(to))).inspect_err(|_| {
            // Half a backup could be taken for a whole one.
            fs::remove_file(to).ok();
        })
    }

    pub(in crate::service) fn checkpoint(&self) -> Result<()> {
        self.read(|db| Ok(db.0.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?))
    }

    /// Reads never wait for a write.
    pub(in crate::service) fn read<T, E: From<StoreError>>(
        &self,
        queries: impl FnOnce(Db) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = self.idle_readers.lock().pop();
        let connection = idle.map_or_else(|| connect(&self.path), Ok)?;
        let outcome = queries(Db(&connection));
        self.idle_readers.lock().push(connection);
        outcome
    }

    /// All or nothing: an error rolls everything back.
    pub(in crate::service) fn write<T, E: From<StoreError>>(
        &self,
        queries: impl FnOnce(Db) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut connection = self.writer.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate);
        let transaction = transaction.map_err(StoreError::from)?;
        let value = queries(Db(&transaction))?;
        transaction.commit().map_err(StoreError::from)?;
        Ok(value)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.execute_batch(PRAGMAS)?;
    Ok(connection)
}
