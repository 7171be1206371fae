//! The warehouse's own record of an entity's batches. It changes in the same transaction as the
//! rows do, which is what makes a load happen exactly once.

use fleet_model::paths::Batch;
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::Rows;
use crate::package::batch_at;

/// The columns, in the order in which they are created, inserted and selected.
pub const COLUMNS: [(&str, &str); 11] = [
    ("batch_id", "VARCHAR(64)"),
    ("raw_key", "VARCHAR(1024)"),
    ("place", "VARCHAR(256)"),
    ("sequence", "VARCHAR(1024)"),
    ("staging_table", "VARCHAR(127)"),
    // 1 for the first batch of each staging table: together these give the entity's shape.
    ("introduces", "INTEGER"),
    ("retracted", "INTEGER"),
    ("live", "INTEGER"),
    ("export", "VARCHAR(8)"),
    // The batch whose load made the export due or stale, and so must see to it.
    ("owed_by", "VARCHAR(64)"),
    // Counts the changes of `export`, so that work on an earlier state can tell that it is late.
    ("turn", "BIGINT"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Export {
    None,
    Due,
    Done,
    /// It may exist, and must be removed.
    Stale,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub batch: Batch,
    pub place: String,
    pub sequence: String,
    pub staging_table: String,
    pub introduces: bool,
    pub retracted: bool,
    pub live: bool,
    pub export: Export,
    pub owed_by: String,
    pub turn: i64,
}

impl Entry {
    pub fn read_all(rows: &Rows) -> Result<Vec<Self>> {
        rows.values.iter().map(|row| Self::read(row)).collect()
    }

    fn read(row: &[Value]) -> Result<Self> {
        let [_, raw_key, place, sequence, staging_table, introduces, retracted, live, export, owed_by, turn] =
            row
        else {
            return Err(Error::Fault(
                "the warehouse's list of batches has other columns than expected".into(),
            ));
        };
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        Ok(Self {
            batch: batch_at(&text(raw_key))?,
            place: text(place),
            sequence: text(sequence),
            staging_table: text(staging_table),
            introduces: *introduces == 1,
            retracted: *retracted == 1,
            live: *live == 1,
            export: match export.as_str() {
                Some("due") => Export::Due,
                Some("done") => Export::Done,
                Some("stale") => Export::Stale,
                _ => Export::None,
            },
            owed_by: text(owed_by),
            turn: turn.as_i64().unwrap_or(0),
        })
    }

    pub fn id(&self) -> &str {
        self.batch.batch_id.as_str()
    }
}
