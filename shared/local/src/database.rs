//! The SQLite file that holds the registry's items and the queue of executions.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use fleet_model::TenantId;
use fleet_store::{Change, Error, Item, Key, Metadata, Page, Result, Write};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

const PAGE: usize = 100;
/// The layout of the tables. The records in them carry a format of their own.
const LAYOUT: i64 = 1;

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS items (pk TEXT NOT NULL, sk TEXT NOT NULL, rev INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (pk, sk));
    CREATE TABLE IF NOT EXISTS executions (name TEXT NOT NULL UNIQUE, message TEXT);
    CREATE INDEX IF NOT EXISTS queued ON executions (name) WHERE message IS NOT NULL;
    CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, etag TEXT NOT NULL) WITHOUT ROWID;
";

/// It holds only executions that are under way, so a home that lacks it loses nothing.
const ATTEMPTS_TABLE: &str = "CREATE TABLE IF NOT EXISTS attempts (
    name TEXT PRIMARY KEY, furthest TEXT NOT NULL, unfinished INTEGER NOT NULL, failed INTEGER NOT NULL
) WITHOUT ROWID";

pub struct Database {
    connection: Mutex<Connection>,
    /// The tenants for which this process has started an execution.
    pub(crate) started_for: Mutex<BTreeSet<TenantId>>,
}

/// A connection that waits for other processes, and whose commits survive a killed one.
pub(crate) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(120))?;
    // Switching to WAL does not wait for another process that is doing the same.
    for attempts_left in (0..50).rev() {
        match connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL") {
            Err(error)
                if attempts_left > 0
                    && error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            other => return other.map(|()| connection),
        }
    }
    Ok(connection)
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let outage = |error| Error::Outage(format!("{}: {error}", path.display()));
        let connection = connect(path).map_err(outage)?;
        match connection
            .pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))
            .map_err(outage)?
        {
            0 => connection
                .execute_batch(&format!("BEGIN IMMEDIATE; {TABLES} PRAGMA user_version = {LAYOUT}; COMMIT"))
                .map_err(outage)?,
            LAYOUT => {}
            later => {
                return Err(Error::Fault(format!(
                    "{} has format {later}, which needs a newer Fleet",
                    path.display()
                )));
            }
        }
        connection.execute_batch(ATTEMPTS_TABLE).map_err(outage)?;
        Ok(Self { connection: Mutex::new(connection), started_for: Mutex::default() })
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        work(&mut connection).map_err(|error| Error::Outage(format!("the registry: {error}")))
    }

    /// Those that start with `prefix` and hold an item.
    pub(crate) fn partitions(&self, prefix: &str) -> Result<Vec<String>> {
        self.with(|connection| {
            let mut select = connection.prepare_cached(
                "SELECT DISTINCT pk FROM items WHERE pk >= ?1 AND pk < ?1 || char(1114111)",
            )?;
            select.query_map([prefix], |row| row.get(0))?.collect()
        })
    }
}

fn item(row: &rusqlite::Row) -> rusqlite::Result<Item> {
    Ok(Item {
        key: Key { partition: row.get(0)?, sort: row.get(1)? },
        revision: row.get::<_, i64>(2)? as u64,
        body: row.get(3)?,
    })
}

impl Metadata for Database {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        self.with(|connection| {
            let mut select =
                connection.prepare_cached("SELECT pk, sk, rev, body FROM items WHERE pk = ? AND sk = ?")?;
            select.query_row([&key.partition, &key.sort], item).optional()
        })
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let from = after.map_or(prefix.to_owned(), |after| format!("{after}\u{1}")).max(prefix.to_owned());
        let items: Vec<Item> = self.with(|connection| {
            let mut select = connection.prepare_cached(
                "SELECT pk, sk, rev, body FROM items WHERE pk = ? AND sk >= ? AND sk < ? ORDER BY sk",
            )?;
            select
                .query_map([partition, &from, &format!("{prefix}{}", char::MAX)], item)?
                .take(PAGE)
                .collect()
        })?;
        Ok(Page { next: items.get(PAGE - 1).map(|item| item.key.sort.clone()), items })
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for Write { key: Key { partition, sort }, expect, change } in writes {
                let mut select = transaction.prepare_cached("SELECT rev FROM items WHERE pk = ? AND sk = ?")?;
                let revision = select.query_row([partition, sort], |row| row.get::<_, i64>(0)).optional()?;
                if !expect.is_met_by(revision.map(|revision| revision as u64)) {
                    return Ok(false);
                }
                match change {
                    Change::Put { revision, body } => transaction
                        .prepare_cached("INSERT INTO items VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET rev = ?3, body = ?4")?
                        .execute(params![partition, sort, *revision as i64, body])?,
                    Change::Delete => transaction.prepare_cached("DELETE FROM items WHERE pk = ? AND sk = ?")?.execute([partition, sort])?,
                    Change::Keep => 0,
                };
            }
            transaction.commit().map(|()| true)
        })
    }
}
