//! What stands in for S3's events and for Step Functions: the objects already seen, and the executions
//! still to run. An execution leaves the queue only when it has ended, so a killed run loses none.

use fleet_model::stage::Message;
use fleet_store::{Error, Executions, Object, Result};
use rusqlite::params;

use crate::Database;

impl Executions for Database {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        let message = serde_json::json!(message).to_string();
        self.with(|connection| {
            connection
                .prepare_cached("INSERT OR IGNORE INTO executions VALUES (?, ?)")?
                .execute([name, &message])
                .map(drop)
        })
    }
}

impl Database {
    /// The unfinished executions that were started after number `after`, in order, with their numbers.
    pub(crate) fn queued(&self, after: i64) -> Result<Vec<(i64, Message)>> {
        let rows: Vec<(i64, String)> = self.with(|connection| {
            let query = "SELECT rowid, message FROM executions INDEXED BY queued WHERE message IS NOT NULL AND rowid > ? ORDER BY rowid";
            connection.prepare_cached(query)?.query_map([after], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })?;
        let decode = |(number, message): (i64, String)| match serde_json::from_str(&message) {
            Ok(message) => Ok((number, message)),
            Err(error) => Err(Error::Fault(format!("execution {number} cannot be read: {error}"))),
        };
        rows.into_iter().map(decode).collect()
    }

    pub(crate) fn end(&self, number: i64) -> Result<()> {
        self.with(|connection| {
            connection
                .prepare_cached("UPDATE executions SET message = NULL WHERE rowid = ?")?
                .execute([number])
                .map(drop)
        })
    }

    /// Removes the keys and names that tell of a tenant, and the free pages that still hold deleted items.
    pub(crate) fn forget(&self, tenant: &fleet_model::TenantId) -> Result<()> {
        self.with(|connection| {
            let folder = format!("/tenant_id={tenant}/");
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
