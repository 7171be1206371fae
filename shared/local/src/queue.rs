//! What stands in for S3's events and for Step Functions: the objects already seen, and the executions
//! still to run. An execution leaves the queue only when it has ended, so a killed run loses none.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use fleet_model::stage::Message;
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_store::{Error, Executions, Object, Result};
use rusqlite::{OptionalExtension, params};

use crate::Database;

pub(crate) struct Queued {
    pub name: String,
    /// As it is stored, so that a long queue is cheap to look through.
    message: String,
    /// It has failed before, or a process has ended while it ran.
    pub is_troubled: bool,
}

impl Queued {
    pub fn message(&self) -> Result<Message> {
        serde_json::from_str(&self.message)
            .map_err(|error| Error::Fault(format!("execution {} cannot be read: {error}", self.name)))
    }
}

/// What is known of an execution's earlier attempts.
pub(crate) struct Attempts {
    /// The last stage that any of them began.
    pub furthest: Position,
    /// How many were begun and never ended, since that stage was first reached.
    pub unfinished: u32,
    /// The last ended in an outage, which its upload's status shows.
    pub failed: bool,
}

impl Executions for Database {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        self.started_for
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(paths::tenant_of(&message.key));
        let message = serde_json::json!(message).to_string();
        self.with(|connection| {
            connection
                .prepare_cached("INSERT OR IGNORE INTO executions VALUES (?, ?)")?
                .execute([name, &message])
                .map(drop)
        })
    }
}

fn folder_of(tenant: &TenantId) -> String {
    format!("/tenant_id={tenant}/")
}

impl Database {
    pub(crate) fn tenants_started_for(&self) -> BTreeSet<TenantId> {
        self.started_for.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The unfinished executions, in the order in which they were started.
    pub(crate) fn queued(&self) -> Result<Vec<Queued>> {
        let query = "SELECT name, message, coalesce(unfinished > 0 OR failed, 0) \
                     FROM executions INDEXED BY queued LEFT JOIN attempts USING (name) \
                     WHERE message IS NOT NULL ORDER BY executions.rowid";
        let read = |row: &rusqlite::Row| {
            Ok(Queued { name: row.get(0)?, message: row.get(1)?, is_troubled: row.get(2)? })
        };
        self.with(|connection| connection.prepare_cached(query)?.query_map([], read)?.collect())
    }

    pub(crate) fn is_queued(&self, name: &str) -> Result<bool> {
        let query = "SELECT 1 FROM executions WHERE name = ? AND message IS NOT NULL";
        self.with(|connection| connection.prepare_cached(query)?.exists([name]))
    }

    /// Whether the tenant has an execution to come, other than one that has failed.
    pub(crate) fn has_work_for(&self, tenant: &TenantId) -> Result<bool> {
        let query = "SELECT 1 FROM executions INDEXED BY queued LEFT JOIN attempts USING (name) \
                     WHERE message IS NOT NULL AND instr(message, ?) AND NOT coalesce(failed, 0)";
        self.with(|connection| connection.prepare_cached(query)?.exists([folder_of(tenant)]))
    }

    pub(crate) fn attempts(&self, name: &str) -> Result<Option<Attempts>> {
        let query = "SELECT furthest, unfinished, failed FROM attempts WHERE name = ?";
        let row: Option<(String, u32, bool)> = self.with(|connection| {
            connection.prepare_cached(query)?.query_row([name], |row| row.try_into()).optional()
        })?;
        let Some((furthest, unfinished, failed)) = row else { return Ok(None) };
        let (stage, message) = serde_json::from_str(&furthest)
            .map_err(|error| Error::Fault(format!("the attempts of {name} cannot be read: {error}")))?;
        Ok(Some(Attempts { furthest: Position { stage, message }, unfinished, failed }))
    }

    pub(crate) fn save_attempts(&self, name: &str, attempts: &Attempts) -> Result<()> {
        let furthest = serde_json::json!([attempts.furthest.stage, attempts.furthest.message]).to_string();
        self.with(|connection| {
            connection
                .prepare_cached("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)")?
                .execute(params![name, furthest, attempts.unfinished, attempts.failed])
                .map(drop)
        })
    }

    pub(crate) fn end(&self, name: &str) -> Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            transaction
                .prepare_cached("UPDATE executions SET message = NULL WHERE name = ?")?
                .execute([name])?;
            transaction.prepare_cached("DELETE FROM attempts WHERE name = ?")?.execute([name])?;
            transaction.commit()
        })
    }

    /// Removes the keys and names that tell of a tenant, and the free pages that still hold deleted items.
    pub(crate) fn forget(&self, tenant: &TenantId) -> Result<()> {
        self.with(|connection| {
            let folder = folder_of(tenant);
            connection.execute("DELETE FROM attempts WHERE instr(furthest, ?)", [&folder])?;
            connection.execute("DELETE FROM seen WHERE instr(key, ?)", [&folder])?;
            // The names of ended executions hold upload ids, and running one again is harmless.
            connection
                .execute("DELETE FROM executions WHERE message IS NULL OR instr(message, ?)", [&folder])?;
            connection.execute_batch("VACUUM")?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
        })
    }

    pub(crate) fn has_seen(&self, object: &Object) -> Result<bool> {
        self.with(|connection| {
            connection
                .prepare_cached("SELECT 1 FROM seen WHERE key = ? AND etag = ?")?
                .exists([&object.key, &object.etag])
        })
    }

    pub(crate) fn mark_seen(&self, object: &Object) -> Result<()> {
        self.with(|connection| {
            connection
                .prepare_cached("INSERT OR REPLACE INTO seen VALUES (?, ?)")?
                .execute(params![object.key, object.etag])
                .map(drop)
        })
    }
}
