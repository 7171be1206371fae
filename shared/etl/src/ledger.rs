//! The ledger, which is the warehouse's own record of an entity's batches.
//!
//! Each entity has one, as the table `staging.batches__ENTITY`. A batch's *place* is its position in the
//! batch order, which an upload shares with its corrections and its reprocessed batches.
//!
//! # Invariants
//!
//! - The ledger changes in the same transaction as the rows do, and that transaction fails if the entries
//!   that it was planned from have changed. This is what makes a load happen exactly once.
//! - A batch's rows are in staging exactly if the ledger has a [`Role::Staged`] entry for it.
//! - Entries are only added, and a retraction is never undone, so loads agree in whatever order they run.
//!   Only a rebuild removes entries, by dropping the ledger together with the rows.
//! - At most one entry of a place is live, and only one whose rows are in this entity's staging.
//!   [`live_entry`] decides which, by the same function as the registry does.
//! - The curated table holds what the live batches give, taken in batch order.
//! - Exports are files, which no transaction can roll back. So the transaction that makes an export due or
//!   stale records which batch's load owes that work, and the load does not finish while it owes any.

use fleet_model::paths::{self, Batch};
use fleet_model::{BatchFacts, live_batch};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::package::batch_at;
use crate::{RawPackage, Rows};

/// Stands in a column that does not apply to an entry, since no column may be null.
pub const NOT_APPLICABLE: &str = "-";

pub struct Column {
    pub name: &'static str,
    pub kind: ColumnKind,
}

pub enum ColumnKind {
    /// A text of up to this many bytes.
    Label(u16),
    Number(&'static str),
}

/// The ledger's columns, in the order in which they are created, inserted and selected. The fields of
/// [`Entry`] say what they mean.
pub const COLUMNS: [Column; 11] = [
    Column { name: "batch_id", kind: ColumnKind::Label(64) },
    Column { name: "raw_key", kind: ColumnKind::Label(1024) },
    Column { name: "place", kind: ColumnKind::Label(256) },
    Column { name: "sequence", kind: ColumnKind::Label(1024) },
    Column { name: "staging_table", kind: ColumnKind::Label(127) },
    Column { name: "introduces", kind: ColumnKind::Number("INTEGER") },
    Column { name: "retracted", kind: ColumnKind::Number("INTEGER") },
    Column { name: "live", kind: ColumnKind::Number("INTEGER") },
    Column { name: "export", kind: ColumnKind::Label(8) },
    Column { name: "owed_by", kind: ColumnKind::Label(64) },
    Column { name: "turn", kind: ColumnKind::Number("BIGINT") },
];

/// The state of a batch's Parquet export under `curated/`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Export {
    /// The batch has no export, and needs none.
    None,
    /// The export must be written.
    Due,
    /// The export has been written.
    Done,
    /// An export may exist, and must be removed.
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

    fn read(value: &Value) -> Self {
        match value.as_str() {
            Some("due") => Self::Due,
            Some("done") => Self::Done,
            Some("stale") => Self::Stale,
            _ => Self::None,
        }
    }
}

/// What an entry stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A batch whose rows are in this entity's staging.
    Staged,
    /// A batch of another entity, which shares its place with one of this entity's and may supersede it. A
    /// retracted batch whose rows the warehouse has refused is entered in the same way.
    Unstaged,
    /// An amended key or strategy.
    Rule,
}

/// One row of the ledger.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The batch's id, or `rule#N` for an amended rule.
    pub id: String,
    /// The key of the batch's manifest, or of the amended rule.
    pub raw_key: String,
    /// The raw package that holds `raw_key`.
    pub batch: Batch,
    /// Sorts the batch among the entity's batches.
    pub place: String,
    /// Sorts the batch among those of its place.
    pub sequence: String,
    pub staging_table: String,
    /// This is above 0 for the first entry of each contract, and those entries together give the entity's
    /// shape. It is odd while the contract has a say in the columns' types, and grows by one each time that
    /// the contract gains or loses that say.
    pub introduces: i64,
    pub retracted: bool,
    pub live: bool,
    pub export: Export,
    /// The id of the batch whose load made the export due or stale, and so must see to it.
    pub owed_by: String,
    /// Counts the changes of `export`, so that work that was planned from an earlier state can tell that it
    /// is late.
    pub turn: i64,
    /// Whether any batch in the entry's staging table is live. This is not stored, but read with the entry.
    pub table_has_live_batch: bool,
}

impl Entry {
    /// The entry that the ledger of `entity` should have for a batch.
    pub fn of_batch(package: &RawPackage, retracted: bool, entity: &str) -> Self {
        let batch = &package.batch;
        let position = package.position();

        let mut entry = Self::blank(batch.batch_id.to_string(), batch.manifest(), batch);
        entry.place = position.place.as_str().into();
        entry.sequence = position.sequence.as_str().into();
        entry.retracted = retracted;
        if package.route.entity == entity {
            entry.staging_table = package.route.staging_table.clone();
        }
        entry
    }

    /// The entry for an amended rule that is kept beside a batch. Its id cannot be a batch's, because no
    /// batch id has a `#`.
    pub fn of_rule(beside: &Batch, precedence: u32) -> Self {
        Self::blank(format!("rule#{precedence}"), beside.load_rule(precedence), beside)
    }

    pub(crate) fn blank(id: String, raw_key: String, batch: &Batch) -> Self {
        Self {
            id,
            raw_key,
            batch: batch.clone(),
            place: NOT_APPLICABLE.into(),
            sequence: NOT_APPLICABLE.into(),
            staging_table: NOT_APPLICABLE.into(),
            introduces: 0,
            retracted: false,
            live: false,
            export: Export::None,
            owed_by: NOT_APPLICABLE.into(),
            turn: 0,
            table_has_live_batch: false,
        }
    }

    /// Reads the result of a query that selects the ledger's columns, and then `table_has_live_batch`.
    pub fn read_all(rows: &Rows) -> Result<Vec<Self>> {
        rows.values.iter().map(|row| Self::read(row)).collect()
    }

    fn read(row: &[Value]) -> Result<Self> {
        let [
            id,
            raw_key,
            place,
            sequence,
            staging_table,
            introduces,
            retracted,
            live,
            export,
            owed_by,
            turn,
            table_has_live_batch,
        ] = row
        else {
            return Err(Error::Fault(
                "the warehouse's list of batches has other columns than expected".into(),
            ));
        };
        Ok(Self {
            id: text_of(id),
            raw_key: text_of(raw_key),
            batch: batch_at(&text_of(raw_key))?,
            place: text_of(place),
            sequence: text_of(sequence),
            staging_table: text_of(staging_table),
            introduces: introduces.as_i64().unwrap_or(0),
            retracted: *retracted == 1,
            live: *live == 1,
            export: Export::read(export),
            owed_by: text_of(owed_by),
            turn: turn.as_i64().unwrap_or(0),
            table_has_live_batch: *table_has_live_batch == 1,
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
        if self.staging_table != NOT_APPLICABLE {
            Role::Staged
        } else if self.raw_key == self.batch.raw(paths::RAW_MANIFEST) {
            Role::Unstaged
        } else {
            Role::Rule
        }
    }

    /// Whether this is the first entry of a contract or of an amended rule.
    pub fn introduces_contract(&self) -> bool {
        self.introduces > 0
    }

    /// The facts that decide whether the entry is the live one of its place.
    pub fn facts(&self) -> BatchFacts<'_> {
        BatchFacts { sequence: &self.sequence, batch_id: &self.id, retracted: self.retracted }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or("").to_owned()
}

/// The one of a place's entries that should be live. There is none if all are retracted, or if the place's
/// live batch is another entity's.
pub fn live_entry<'a>(place_entries: &[&'a Entry]) -> Option<&'a Entry> {
    let facts: Vec<BatchFacts> = place_entries.iter().map(|entry| entry.facts()).collect();
    let live = place_entries[live_batch(&facts)?];
    if live.role() == Role::Staged { Some(live) } else { None }
}
