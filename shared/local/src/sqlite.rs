//! Opens a SQLite file that several processes share.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use crate::disk;

/// How long a statement waits for another process's lock on the database.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

const MAX_WAL_ATTEMPTS: u32 = 50;
const PAUSE_BETWEEN_WAL_ATTEMPTS: Duration = Duration::from_millis(20);

/// Opens a connection that waits for other processes. Its commits outlast a power loss, or with syncing off only a
/// killed process.
pub fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    enable_wal(&connection)?;
    connection.pragma_update(None, "synchronous", if disk::is_sync_off() { "NORMAL" } else { "FULL" })?;
    Ok(connection)
}

/// SQLite ignores the busy timeout when two processes switch to WAL at once, so the retries are made here.
fn enable_wal(connection: &Connection) -> rusqlite::Result<()> {
    let mut attempt = 1;
    loop {
        let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") else {
            return Ok(());
        };
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || attempt == MAX_WAL_ATTEMPTS {
            return Err(error);
        }
        std::thread::sleep(PAUSE_BETWEEN_WAL_ATTEMPTS);
        attempt += 1;
    }
}
