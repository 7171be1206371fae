//! Takes the short cuts of a [`LargeLoad`] on SQLite.

use std::path::Path;
use std::time::Duration;

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_etl::sql::{ORDER, quote};
use rusqlite::Connection;

use super::super::large_load::LargeLoad;
use super::connections::{CACHE_KIB, connect};
use super::error::StepResult;

/// A sort takes runs of the cache's size, and each of its threads holds one.
const SORTING_CACHE_KIB: i64 = 4 << 10;
const SORTING_THREADS: i64 = 2;
/// Large pages speed up a large load. They slow down a small one, which rewrites a page of each index for each key. So a
/// file gets them at its first large load, if it is still small enough to be rewritten at once.
const LARGE_PAGE_BYTES: u32 = 16 << 10;
const MAX_BYTES_TO_REWRITE: u64 = 8 << 20;

/// Takes the file out of write-ahead logging, which would write each page twice, and locks it until the connection is
/// closed. Returns `None` if someone else has the file open.
pub fn connect_alone(path: &Path) -> Option<Connection> {
    let connection = connect(path).ok()?;
    connection.busy_timeout(Duration::ZERO).ok()?;
    let alone = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; \
                 BEGIN EXCLUSIVE; COMMIT";
    connection.execute_batch(alone).ok()?;
    if path.metadata().ok()?.len() <= MAX_BYTES_TO_REWRITE {
        connection.execute_batch(&format!("PRAGMA page_size = {LARGE_PAGE_BYTES}; VACUUM")).ok()?;
        // SQLite counts the cache in pages, so the cache has grown with them.
        connection.pragma_update(None, "cache_size", -CACHE_KIB).ok()?;
    }
    Some(connection)
}

/// Turns the log on again before the lock is released, since a query that came first would keep it off.
pub fn close_alone(connection: Connection) {
    // The load is committed, so a failure is left to the next connection, which turns the log on in any case.
    connection.execute_batch("PRAGMA journal_mode = WAL").ok();
}

/// Calls `insert` while the table, whose name is quoted, lacks the indexes that are cheaper to build afterwards.
pub fn indexing_afterwards<T>(
    connection: &Connection,
    load: LargeLoad,
    table: &str,
    insert: impl FnOnce() -> StepResult<T>,
) -> StepResult<T> {
    let greatest_rowid = format!("SELECT coalesce(max(rowid), 0) FROM {table}");
    let rows_before: i64 = connection.query_row(&greatest_rowid, [], |row| row.get(0))?;
    if rows_before.unsigned_abs() > load.max_rows_to_reindex() {
        return insert();
    }

    // A table of the entity's rows has `_row` or `_order`. An index that begins with the batch's id gets the new rows in
    // its own order.
    let query = "SELECT name, sql FROM sqlite_schema AS listed \
                 WHERE type = 'index' AND '\"' || tbl_name || '\"' = ? AND sql IS NOT NULL \
                 AND EXISTS (SELECT 1 FROM pragma_table_info(listed.tbl_name) WHERE name IN (?, ?)) \
                 AND (SELECT name FROM pragma_index_info(listed.name) WHERE seqno = 0) <> ?";
    let indexes: Vec<(String, String)> = connection
        .prepare(query)?
        .query_map([table, ROW, ORDER, BATCH_ID], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<rusqlite::Result<_>>()?;
    for (name, _) in &indexes {
        connection.execute_batch(&format!("DROP INDEX {}", quote(name)))?;
    }

    let result = insert()?;

    connection.execute_batch(&format!(
        "PRAGMA cache_size = -{SORTING_CACHE_KIB}; PRAGMA threads = {SORTING_THREADS}"
    ))?;
    for (_, definition) in &indexes {
        connection.execute_batch(definition)?;
    }
    connection.execute_batch(&format!("PRAGMA cache_size = -{CACHE_KIB}; PRAGMA threads = 0"))?;
    Ok(result)
}
