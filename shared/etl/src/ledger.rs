//! The warehouse's own record of an entity's batches. It changes in the same transaction as the
//! rows do, which is what makes a load happen exactly once.
//!
//! Entries are only added, and a retraction is never undone, so loads agree in whatever order they run.
//! At most one entry of a place is live, and only one whose rows are in this entity's staging.

use fleet_model::Standing;
use fleet_model::paths::{self, Batch};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::package::batch_at;
use crate::{RawPackage, Rows};

/// Stands in a column that does not apply to an entry, since none may be null.
pub const NONE: &str = "-";

/// The columns, in the order in which they are created, inserted and selected.
pub const COLUMNS: [(&str, &str); 11] = [
    ("batch_id", "VARCHAR(64)"),
    ("raw_key", "VARCHAR(1024)"),
    ("place", "VARCHAR(256)"),
    ("sequence", "VARCHAR(1024)"),
    ("staging_table", "VARCHAR(127)"),
    // Above 0 for the first entry of each contract: together these give the entity's shape. It is odd while
    // the contract has a say in the columns' types, and grows by one each time that changes.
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

impl Export {
    /// The word that the ledger's `export` column holds.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Due => "due",
            Self::Done => "done",
            Self::Stale => "stale",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A batch whose rows are in this entity's staging.
    Staged,
    /// A batch of another entity, which shares its place with one of this entity's and may supersede it.
    Elsewhere,
    /// An amended key or strategy.
    Rule,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: String,
    pub raw_key: String,
    /// The raw package that holds `raw_key`.
    pub batch: Batch,
    pub place: String,
    pub sequence: String,
    pub staging_table: String,
    pub introduces: i64,
    pub retracted: bool,
    pub live: bool,
    pub export: Export,
    pub owed_by: String,
    pub turn: i64,
    /// Whether any batch in its staging table is live. It is not stored, but read with the entry.
    pub table_has_live_batch: bool,
}

impl Entry {
    /// The entry that the ledger of `entity` should have for a batch.
    pub fn of_batch(package: &RawPackage, retracted: bool, entity: &str) -> Self {
        let position = package.position();
        let staging_table = if package.route.entity == entity { &package.route.staging_table } else { NONE };
        Self {
            place: position.place.as_str().into(),
            sequence: position.sequence.as_str().into(),
            staging_table: staging_table.into(),
            retracted,
            ..Self::blank(package.batch.batch_id.to_string(), package.batch.manifest(), &package.batch)
        }
    }

    /// No batch id has a `#`.
    pub fn of_rule(beside: &Batch, precedence: u32) -> Self {
        Self::blank(format!("rule#{precedence}"), beside.load_rule(precedence), beside)
    }

    fn blank(id: String, raw_key: String, batch: &Batch) -> Self {
        Self {
            id,
            raw_key,
            batch: batch.clone(),
            place: NONE.into(),
            sequence: NONE.into(),
            staging_table: NONE.into(),
            introduces: 0,
            retracted: false,
            live: false,
            export: Export::None,
            owed_by: NONE.into(),
            turn: 0,
            table_has_live_batch: false,
        }
    }

    pub fn read_all(rows: &Rows) -> Result<Vec<Self>> {
        rows.values.iter().map(|row| Self::read(row)).collect()
    }

    fn read(row: &[Value]) -> Result<Self> {
        let [
            id,
            raw_key,
            place,
            sequence,
            table,
            introduces,
            retracted,
            live,
            export,
            owed_by,
            turn,
            has_live,
        ] = row
        else {
            return Err(Error::Fault(
                "the warehouse's list of batches has other columns than expected".into(),
            ));
        };
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        Ok(Self {
            id: text(id),
            raw_key: text(raw_key),
            batch: batch_at(&text(raw_key))?,
            place: text(place),
            sequence: text(sequence),
            staging_table: text(table),
            introduces: introduces.as_i64().unwrap_or(0),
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
            table_has_live_batch: *has_live == 1,
        })
    }

    /// Spells out all that can change in an entry, so that a load can tell whether the ledger has moved.
    pub fn state(&self) -> String {
        let Self {
            id, staging_table, introduces, retracted, live, owed_by, turn, table_has_live_batch, ..
        } = self;
        let export = self.export.name();
        format!(
            "{id} {staging_table} {introduces} {retracted} {live} {export} {owed_by} {turn} {table_has_live_batch}"
        )
    }

    pub fn role(&self) -> Role {
        if self.staging_table != NONE {
            Role::Staged
        } else if self.raw_key == self.batch.raw(paths::RAW_MANIFEST) {
            Role::Elsewhere
        } else {
            Role::Rule
        }
    }

    pub fn standing(&self) -> Standing<'_> {
        Standing { sequence: &self.sequence, batch_id: &self.id, retracted: self.retracted }
    }
}
