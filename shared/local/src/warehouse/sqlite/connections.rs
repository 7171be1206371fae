//! Keeps open the databases that were last written, because the next loads are most likely for them too.
//!
//! A connection leaves the cache while it is in use. No lock is held while statements run, so one tenant's
//! load does not hold up another's.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::Connection;

use super::functions;
use crate::sqlite;

const MAX_CACHED: usize = 4;
/// A load writes all over the indexes of the key, so it gains from more than SQLite's usual 2 MiB.
pub const CACHE_KIB: i64 = 16 << 10;
/// Each checkpoint waits for the disk, and after SQLite's usual 1,000 pages nearly every load would make one.
const BYTES_PER_CHECKPOINT: i64 = 64 << 20;

pub struct OpenDatabase {
    pub connection: Connection,
    path: PathBuf,
    /// A rebuild in another process may put a new file at the path, which a different inode reveals.
    inode: Option<u64>,
}

#[derive(Default)]
pub struct ConnectionCache {
    /// The database that was used last comes first.
    databases: Mutex<Vec<OpenDatabase>>,
}

impl ConnectionCache {
    /// Returns the cached connection to the file at `path`, or a new one. A missing file is created.
    pub fn take_or_open(&self, path: &Path) -> rusqlite::Result<OpenDatabase> {
        if let Some(database) = self.take(path)
            && database.inode == inode_at(path)
        {
            return Ok(database);
        }
        let connection = connect(path)?;
        Ok(OpenDatabase { connection, path: path.to_owned(), inode: inode_at(path) })
    }

    pub fn put_back(&self, database: OpenDatabase) {
        let mut databases = self.databases.lock().unwrap_or_else(PoisonError::into_inner);
        databases.insert(0, database);
        let evicted = if databases.len() > MAX_CACHED { databases.pop() } else { None };

        // Closing a database may take a while, so the lock is released first.
        drop(databases);
        drop(evicted);
    }

    /// Closes the cached connection to `path`, if there is one.
    pub fn close(&self, path: &Path) {
        drop(self.take(path));
    }

    fn take(&self, path: &Path) -> Option<OpenDatabase> {
        let mut databases = self.databases.lock().unwrap_or_else(PoisonError::into_inner);
        let index = databases.iter().position(|database| database.path == path)?;
        Some(databases.remove(index))
    }
}

/// Opens a tenant's database with the functions that the load plan needs.
pub fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = sqlite::connect(path)?;
    connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
    let page_bytes: i64 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    connection.pragma_update(None, "wal_autocheckpoint", BYTES_PER_CHECKPOINT / page_bytes)?;
    functions::install(&connection)?;
    Ok(connection)
}

fn inode_at(path: &Path) -> Option<u64> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(metadata.ino())
}
