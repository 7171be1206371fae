//! Opens a home's `registry.sqlite`, and stores the registry's items in it.
//!
//! The same file holds the queue's tables, which are created here and used in `queue.rs`.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use fleet_store::{Change, Error, Item, Key, Metadata, Page, Result, Write};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};

use crate::sqlite;

const PAGE_SIZE: usize = 100;

/// The version of the tables' layout, kept as SQLite's `user_version`. Each record has a format of its own
/// too.
const LAYOUT_VERSION: i64 = 1;
/// The `user_version` of a file that has no tables yet.
const NO_LAYOUT: i64 = 0;

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS items (pk TEXT NOT NULL, sk TEXT NOT NULL, rev INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (pk, sk));
    CREATE TABLE IF NOT EXISTS executions (name TEXT NOT NULL UNIQUE, message TEXT);
    CREATE INDEX IF NOT EXISTS queued ON executions (name) WHERE message IS NOT NULL;
    CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, etag TEXT NOT NULL) WITHOUT ROWID;
";

/// This table is outside the versioned layout, and is created whenever it is missing. It describes only
/// executions that are under way, so a home that lacks it has lost nothing.
const ATTEMPTS_TABLE: &str = "CREATE TABLE IF NOT EXISTS attempts (
    name TEXT PRIMARY KEY, furthest TEXT NOT NULL, unfinished INTEGER NOT NULL, failed INTEGER NOT NULL
) WITHOUT ROWID";

/// The SQLite file under the registry and the queue of an embedded home.
pub struct Database {
    connection: Mutex<Connection>,
}

impl Database {
    /// Creates the file and its tables if they are new.
    pub fn open(path: &Path) -> Result<Self> {
        let outage = |error: rusqlite::Error| Error::Outage(format!("{}: {error}", path.display()));
        let connection = sqlite::connect(path).map_err(outage)?;

        let version: i64 =
            connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(outage)?;
        if version == NO_LAYOUT {
            let sql = format!("BEGIN IMMEDIATE; {TABLES} PRAGMA user_version = {LAYOUT_VERSION}; COMMIT");
            connection.execute_batch(&sql).map_err(outage)?;
        } else if version != LAYOUT_VERSION {
            return Err(Error::Fault(format!(
                "{} has format {version}, which needs a newer Fleet",
                path.display()
            )));
        }
        connection.execute_batch(ATTEMPTS_TABLE).map_err(outage)?;

        Ok(Self { connection: Mutex::new(connection) })
    }

    /// Lends the one connection to `work`, and reports any error from SQLite as an outage.
    pub(crate) fn with_connection<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut connection).map_err(|error| Error::Outage(format!("the registry: {error}")))
    }

    /// Returns the partitions that start with `prefix` and hold at least one item.
    pub(crate) fn partitions(&self, prefix: &str) -> Result<Vec<String>> {
        // The character 1114111 is the last in Unicode, so the range covers whatever follows the prefix.
        let sql = "SELECT DISTINCT pk FROM items WHERE pk >= ?1 AND pk < ?1 || char(1114111)";
        self.with_connection(|connection| {
            let mut select = connection.prepare_cached(sql)?;
            select.query_map([prefix], |row| row.get(0))?.collect()
        })
    }
}

impl Metadata for Database {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        let sql = "SELECT pk, sk, rev, body FROM items WHERE pk = ? AND sk = ?";
        self.with_connection(|connection| {
            let mut select = connection.prepare_cached(sql)?;
            select.query_row([&key.partition, &key.sort], read_item).optional()
        })
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let start = first_sort_key(prefix, after);
        let end = format!("{prefix}{}", char::MAX);

        let sql = "SELECT pk, sk, rev, body FROM items WHERE pk = ? AND sk >= ? AND sk < ? ORDER BY sk";
        let items: Vec<Item> = self.with_connection(|connection| {
            let mut select = connection.prepare_cached(sql)?;
            select.query_map([partition, start.as_str(), end.as_str()], read_item)?.take(PAGE_SIZE).collect()
        })?;

        // Only a full page can be followed by another.
        let next = items.get(PAGE_SIZE - 1).map(|last| last.key.sort.clone());
        Ok(Page { items, next })
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        self.with_connection(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for write in writes {
                let revision = stored_revision(&transaction, &write.key)?;
                if !write.expect.is_met_by(revision) {
                    // Dropping the transaction rolls back the writes before this one.
                    return Ok(false);
                }
                apply_change(&transaction, &write.key, &write.change)?;
            }
            transaction.commit()?;
            Ok(true)
        })
    }
}

/// Returns the lowest sort key that a page of a query may hold.
fn first_sort_key(prefix: &str, after: Option<&str>) -> String {
    let Some(after) = after else { return prefix.to_owned() };
    // No key holds a NUL, so this is the very next key after `after`.
    let successor = format!("{after}\u{1}");
    successor.max(prefix.to_owned())
}

fn read_item(row: &Row) -> rusqlite::Result<Item> {
    let key = Key { partition: row.get(0)?, sort: row.get(1)? };
    let revision: i64 = row.get(2)?;
    Ok(Item { key, revision: revision as u64, body: row.get(3)? })
}

fn stored_revision(connection: &Connection, key: &Key) -> rusqlite::Result<Option<u64>> {
    let mut select = connection.prepare_cached("SELECT rev FROM items WHERE pk = ? AND sk = ?")?;
    let revision: Option<i64> = select.query_row([&key.partition, &key.sort], |row| row.get(0)).optional()?;
    Ok(revision.map(|revision| revision as u64))
}

fn apply_change(connection: &Connection, key: &Key, change: &Change) -> rusqlite::Result<()> {
    match change {
        Change::Put { revision, body } => {
            let sql =
                "INSERT INTO items VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET rev = ?3, body = ?4";
            connection.prepare_cached(sql)?.execute(params![
                key.partition,
                key.sort,
                *revision as i64,
                body
            ])?;
        }
        Change::Delete => {
            let sql = "DELETE FROM items WHERE pk = ? AND sk = ?";
            connection.prepare_cached(sql)?.execute([&key.partition, &key.sort])?;
        }
        Change::Keep => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_starts_after_the_last_key_but_never_before_the_prefix() {
        for (after, expected) in
            [(None, "b"), (Some("a"), "b"), (Some("b"), "b\u{1}"), (Some("b7"), "b7\u{1}")]
        {
            assert_eq!(first_sort_key("b", after), expected, "{after:?}");
        }
    }
}
