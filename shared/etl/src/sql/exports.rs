//! The statements that export batches to `curated/`.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::{DataType, Field};
use fleet_model::entity::{Shape, TableRule};

use super::columns::{LINEAGE_COLUMNS, ORDER, columns_of, delete_mark, micros_column};
use super::dialect::{Dialect, quote};
use super::guard::guard;
use super::ledger::{IS_LIVE, is_entry, is_in_place, set_export};
use super::limits::MAX_COLUMNS;
use super::staging::{named, staged_rows, staged_rows_or_nulls, staged_values};
use super::tables::Sql;
use crate::contracts::{KnownContract, shape_of};
use crate::ledger::{Entry, Export, NOT_APPLICABLE};
use crate::plan::LedgerUpdate;
use crate::strategy::strategy_of;
use crate::{LoadFile, LoadRoute, Step};

/// More could push the statement that exports them past the Data API's 100 KB.
const MAX_SPLIT_TIMESTAMPS: usize = 100;

/// Every column of an export: the entity's own, the lineage columns, the microseconds of each timestamp that is
/// split, and the mark of a delete.
pub fn export_fields(dialect: Dialect, shape: &Shape) -> Vec<Field> {
    let optional = |name: String, data_type| Field { name, data_type, required: false };
    let mut fields = exported_columns(dialect, shape);
    for (name, data_type) in
        [(BATCH_ID, DataType::String), (ROW, DataType::Integer), (ORDER, DataType::String)]
    {
        fields.push(optional(name.into(), data_type));
    }
    for name in split_columns(dialect, shape) {
        fields.push(optional(micros_column(name), DataType::Integer));
    }
    fields.extend(delete_mark(shape));
    fields
}

/// The timestamp columns that are exported in two parts, in the table's order. If there is no room to split them
/// all, those that decide which row wins come first, and the rest are exported whole.
fn split_columns(dialect: Dialect, shape: &Shape) -> Vec<&str> {
    if dialect.syntax().timestamp_split().is_none() {
        return Vec::new();
    }
    let other_columns = shape.columns.len() + LINEAGE_COLUMNS.len() + usize::from(shape.applies_deletes());
    let room = MAX_COLUMNS.saturating_sub(other_columns).min(MAX_SPLIT_TIMESTAMPS);

    let mut timestamps: Vec<(usize, &str)> = Vec::new();
    for (index, column) in shape.columns.iter().enumerate() {
        if column.data_type == DataType::Timestamp {
            timestamps.push((index, &column.name));
        }
    }
    timestamps.sort_by_key(|(_, name)| !shape.rule.uses(name));
    timestamps.truncate(room);
    timestamps.sort();
    timestamps.into_iter().map(|(_, name)| name).collect()
}

/// The entity's own columns as they are exported. Athena has no type for a time of day or for SUPER, so
/// those become text.
fn exported_columns(dialect: Dialect, shape: &Shape) -> Vec<Field> {
    let mut columns = columns_of(shape);
    for column in &mut columns {
        column.data_type = match column.data_type {
            DataType::Time | DataType::Json => DataType::String,
            other => dialect.syntax().kept_type(other),
        };
    }
    columns
}

/// Exports the entry's rows, in the columns that `export_fields` lists.
pub(super) fn unload(sql: Sql, entry: &Entry, route: &LoadRoute, shape: &Shape) -> Step {
    let columns = exported_columns(sql.dialect, shape);
    let split_names = split_columns(sql.dialect, shape);
    let mut values = Vec::new();
    let mut micros = Vec::new();
    for (column, value) in columns.iter().zip(staged_values(sql, route, &columns)) {
        match sql.syntax().timestamp_split() {
            Some(split) if split_names.contains(&column.name.as_str()) => {
                values.push(named((split.millis)(&value), &column.name));
                micros.push(named((split.micros)(&value), &micros_column(&column.name)));
            }
            _ => values.push(named(value, &column.name)),
        }
    }
    values.extend(LINEAGE_COLUMNS.map(quote));
    values.extend(micros);
    if let Some(mark) = delete_mark(shape) {
        values.extend(
            staged_values(sql, route, std::slice::from_ref(&mark))
                .into_iter()
                .map(|value| named(value, &mark.name)),
        );
    }
    let batch = is_entry(sql, entry);
    let rows = if marks_empty_batches(&shape.rule) {
        staged_rows_or_nulls(sql, route, &batch)
    } else {
        staged_rows(sql, route, &batch)
    };
    let is_cast =
        |field: &Field| shape.type_of(&field.name).is_some_and(|curated| curated != field.data_type);
    let has_same_values = split_names.is_empty() && !route.fields.iter().any(is_cast);
    Step::Unload {
        query: format!("SELECT {} {rows}", values.join(", ")),
        same_rows: has_same_values
            .then(|| LoadFile { key: entry.batch.parquet(), place: entry.place.clone() }),
        fields: export_fields(sql.dialect, shape),
        folder: entry.batch.curated(sql.entity),
    }
}

/// The history of a table that is replaced whole must know of each batch, since even an empty one ends every state.
/// So there, the export of an empty batch has one row, in which all but `_order` is null.
pub(crate) fn marks_empty_batches(rule: &TableRule) -> bool {
    rule.history && strategy_of(rule).supersedes_other_places()
}

/// Marks the exports that the update makes stale or due, as owed by the batch that is being loaded.
pub(super) fn flag_exports(sql: Sql, update: &LedgerUpdate) -> Vec<String> {
    let strategy = strategy_of(&update.shape_after.rule);
    // Athena works the history out from the exports, and needs every live batch for that.
    let has_history = update.shape_after.rule.history;
    let is_exported = if has_history { IS_LIVE.into() } else { strategy.effective_batches(sql) };
    let mut becomes_stale = format!(r#""export" IN ('due', 'done') AND NOT ({is_exported})"#);
    let mut becomes_due = is_exported;

    // After a change of shape every export is written again, because files in the old types would not fit the
    // new table over them.
    if !update.changes_types_or_rule() {
        becomes_due.push_str(r#" AND "export" NOT IN ('due', 'done')"#);
        if has_history || !strategy.supersedes_other_places() {
            let in_place = is_in_place(sql, &update.place);
            becomes_stale = format!("{in_place} AND {becomes_stale}");
            becomes_due = format!("{in_place} AND {becomes_due}");
        }
    }
    vec![
        set_export(sql, Export::Stale, &update.owner, &becomes_stale),
        set_export(sql, Export::Due, &update.owner, &becomes_due),
    ]
}

/// Writes the entries' exports that are due, and records that the stale ones are gone. The caller has
/// already deleted the stale files.
pub(super) fn settle_exports(
    sql: Sql,
    entries: &[Entry],
    contracts: &[KnownContract],
    owner: &str,
) -> Vec<Step> {
    let mut steps = Vec::new();
    for entry in entries {
        let contract = contracts.iter().find(|contract| contract.route.staging_table == entry.staging_table);
        if entry.export == Export::Due
            && let Some(contract) = contract
        {
            steps.extend(write_export(sql, entry, &contract.route, contracts));
        } else {
            steps.extend(record_deleted_export(sql, entry, owner));
        }
    }
    steps
}

fn write_export(sql: Sql, entry: &Entry, route: &LoadRoute, contracts: &[KnownContract]) -> Vec<Step> {
    let ledger = sql.ledger();
    let same_turn = is_in_same_turn(sql, entry);
    let is_no_longer_due =
        format!(r#"NOT EXISTS (SELECT 1 FROM {ledger} WHERE {same_turn} AND "export" = 'due')"#);

    vec![
        Step::Sql(guard(sql, &is_no_longer_due, contracts)),
        unload(sql, entry, route, &shape_of(contracts)),
        Step::Sql(set_export(sql, Export::Done, NOT_APPLICABLE, &same_turn)),
    ]
}

fn record_deleted_export(sql: Sql, entry: &Entry, owner: &str) -> Vec<Step> {
    let is_still_stale = format!(r#"{} AND "export" = 'stale'"#, is_in_same_turn(sql, entry));
    vec![
        // If another load has exported the batch meanwhile, the deletion may have removed that new export.
        Step::Sql(mark_due_again(sql, entry, owner)),
        Step::Sql(set_export(sql, Export::None, NOT_APPLICABLE, &is_still_stale)),
    ]
}

/// Makes the entry's export due, if the ledger has it as done.
pub(super) fn mark_due_again(sql: Sql, entry: &Entry, owner: &str) -> String {
    let is_done = format!(r#"{} AND "export" = 'done'"#, is_entry(sql, entry));
    set_export(sql, Export::Due, owner, &is_done)
}

/// The condition on the ledger that holds for this entry, unless its export has changed since it was read.
fn is_in_same_turn(sql: Sql, entry: &Entry) -> String {
    format!(r#"{} AND "turn" = {}"#, is_entry(sql, entry), entry.turn)
}
