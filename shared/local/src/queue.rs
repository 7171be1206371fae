//! Stores what S3's events and Step Functions would remember: the objects seen and the executions to run.
//!
//! - `executions` has one row for each name that was started. Starting a name again does nothing, so a
//!   repeated event is harmless. Only a purge removes rows.
//! - An execution is queued for as long as its row has a message. The message is cleared only when the
//!   execution has ended, so a killed process loses none.
//! - `attempts` has a row only for a queued execution that has been begun. The transaction that ends the
//!   execution removes that row.
//! - `seen` has the ETag with which each key was last given to the trigger. A key is marked only after the
//!   trigger has succeeded, so each new state of an object is triggered at least once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fleet_model::stage::Message;
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_store::{Error, Executions, Object, Result};
use rusqlite::{OptionalExtension, Row, params};

use crate::database::Database;

pub struct Queue {
    database: Arc<Database>,
    /// The tenants for which this process has started an execution.
    started_tenants: Mutex<BTreeSet<TenantId>>,
}

pub struct QueuedExecution {
    pub name: String,
    /// The message is parsed only on demand, so that a long queue is cheap to read.
    message_json: String,
    /// Whether its last attempt failed, or an attempt was begun and has not ended.
    pub is_troubled: bool,
}

impl QueuedExecution {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { name: row.get(0)?, message_json: row.get(1)?, is_troubled: row.get(2)? })
    }

    pub fn message(&self) -> Result<Message> {
        serde_json::from_str(&self.message_json)
            .map_err(|error| Error::Fault(format!("execution {} cannot be read: {error}", self.name)))
    }
}

/// What is known of an execution's attempts so far.
pub struct Attempts {
    /// The furthest stage that any attempt has begun.
    pub furthest: Position,
    /// How many attempts were begun and have not ended, since that stage was first reached.
    pub unfinished: u32,
    /// Whether the last attempt ended in an outage that has been recorded in its upload's status.
    pub failed: bool,
}

impl Executions for Queue {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        if let Some(tenant) = paths::tenant_of(&message.key) {
            self.lock_started_tenants().insert(tenant);
        }

        let message_json = serde_json::json!(message).to_string();
        let sql = "INSERT OR IGNORE INTO executions VALUES (?, ?)";
        self.database.with_connection(|connection| {
            connection.prepare_cached(sql)?.execute(params![name, message_json])?;
            Ok(())
        })
    }
}

impl Queue {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, started_tenants: Mutex::default() }
    }

    /// Returns the tenants for which this process has started an execution.
    pub fn started_tenants(&self) -> BTreeSet<TenantId> {
        self.lock_started_tenants().clone()
    }

    fn lock_started_tenants(&self) -> MutexGuard<'_, BTreeSet<TenantId>> {
        self.started_tenants.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the executions that have not ended, in the order in which they were started.
    pub fn list(&self) -> Result<Vec<QueuedExecution>> {
        let sql = "SELECT name, message, coalesce(unfinished > 0 OR failed, 0) \
                   FROM executions INDEXED BY queued LEFT JOIN attempts USING (name) \
                   WHERE message IS NOT NULL ORDER BY executions.rowid";
        self.database.with_connection(|connection| {
            let mut select = connection.prepare_cached(sql)?;
            select.query_map([], QueuedExecution::from_row)?.collect()
        })
    }

    pub fn is_queued(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM executions WHERE name = ? AND message IS NOT NULL";
        self.database.with_connection(|connection| connection.prepare_cached(sql)?.exists([name]))
    }

    /// Returns whether the tenant has a queued execution, other than one that has failed.
    pub fn has_work_for(&self, tenant: &TenantId) -> Result<bool> {
        let segment = key_segment_of(tenant);
        let sql = "SELECT 1 FROM executions INDEXED BY queued LEFT JOIN attempts USING (name) \
                   WHERE message IS NOT NULL AND instr(message, ?) AND NOT coalesce(failed, 0)";
        self.database.with_connection(|connection| connection.prepare_cached(sql)?.exists([&segment]))
    }

    /// Returns `None` if no attempt at the execution has been begun.
    pub fn attempts(&self, name: &str) -> Result<Option<Attempts>> {
        let sql = "SELECT furthest, unfinished, failed FROM attempts WHERE name = ?";
        let row: Option<(String, u32, bool)> = self.database.with_connection(|connection| {
            connection.prepare_cached(sql)?.query_row([name], |row| row.try_into()).optional()
        })?;
        let Some((furthest_json, unfinished, failed)) = row else { return Ok(None) };

        let (stage, message) = serde_json::from_str(&furthest_json)
            .map_err(|error| Error::Fault(format!("the attempts of {name} cannot be read: {error}")))?;
        Ok(Some(Attempts { furthest: Position { stage, message }, unfinished, failed }))
    }

    pub fn save_attempts(&self, name: &str, attempts: &Attempts) -> Result<()> {
        let furthest_json =
            serde_json::json!([attempts.furthest.stage, attempts.furthest.message]).to_string();
        self.database.with_connection(|connection| {
            let mut insert =
                connection.prepare_cached("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)")?;
            insert.execute(params![name, furthest_json, attempts.unfinished, attempts.failed])?;
            Ok(())
        })
    }

    /// Takes the execution out of the queue. Its name stays, so that it is not started again.
    pub fn end(&self, name: &str) -> Result<()> {
        self.database.with_connection(|connection| {
            let transaction = connection.transaction()?;
            transaction
                .prepare_cached("UPDATE executions SET message = NULL WHERE name = ?")?
                .execute([name])?;
            transaction.prepare_cached("DELETE FROM attempts WHERE name = ?")?.execute([name])?;
            transaction.commit()
        })
    }

    /// Returns whether this state of the object has been given to the trigger.
    pub fn has_seen(&self, object: &Object) -> Result<bool> {
        Ok(self.seen_etag(&object.key)?.is_some_and(|etag| etag == object.etag))
    }

    pub fn mark_seen(&self, object: &Object) -> Result<()> {
        self.mark_all_seen(std::slice::from_ref(object))
    }

    /// Returns the ETag with which the key was last given to the trigger.
    pub fn seen_etag(&self, key: &str) -> Result<Option<String>> {
        self.database.with_connection(|connection| {
            let mut select = connection.prepare_cached("SELECT etag FROM seen WHERE key = ?")?;
            select.query_row([key], |row| row.get(0)).optional()
        })
    }

    /// Does as [`Self::mark_seen`] for each object, in one write.
    pub fn mark_all_seen(&self, objects: &[Object]) -> Result<()> {
        self.database.with_connection(|connection| {
            let transaction = connection.transaction()?;
            for object in objects {
                let mut insert = transaction.prepare_cached("INSERT OR REPLACE INTO seen VALUES (?, ?)")?;
                insert.execute([&object.key, &object.etag])?;
            }
            transaction.commit()
        })
    }

    /// Removes every key and name that could identify the tenant, and every deleted item that the file still
    /// holds.
    pub fn erase_tenant(&self, tenant: &TenantId) -> Result<()> {
        let segment = key_segment_of(tenant);
        self.database.with_connection(|connection| {
            connection.execute("DELETE FROM attempts WHERE instr(furthest, ?)", [&segment])?;
            connection.execute("DELETE FROM seen WHERE instr(key, ?)", [&segment])?;
            // An ended execution's name holds an upload id, and no message says whose it is. So the ended
            // executions of all tenants are removed, which is safe because running one again is harmless.
            connection
                .execute("DELETE FROM executions WHERE message IS NULL OR instr(message, ?)", [&segment])?;

            // Deleted rows stay readable in free pages and in the write-ahead log until both are rewritten.
            connection.execute_batch("VACUUM")?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
        })
    }
}

/// Returns the text that is part of each of the tenant's keys, and so of each of its messages.
fn key_segment_of(tenant: &TenantId) -> String {
    format!("/tenant_id={tenant}/")
}
