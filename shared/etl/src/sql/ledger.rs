//! The statements that create, read and change the ledger.

use super::dialect::{quote, quote_all};
use super::tables::{CURATED_SCHEMA, STAGING_SCHEMA, Sql};
use crate::ledger::{COLUMNS, ColumnKind, Entry, Export, NOT_APPLICABLE, Role};
use crate::plan::{Change, LedgerUpdate};

/// The condition on the ledger that holds for every live batch.
pub(crate) const IS_LIVE: &str = r#""live" = 1"#;

const INDEXES: [&[&str]; 6] =
    [&["batch_id"], &["place"], &["introduces"], &["owed_by"], &["export"], &["staging_table", "live"]];

/// Creates the schemas, the ledger and its indexes, unless they exist.
pub(super) fn create_ledger(sql: Sql) -> Vec<String> {
    let mut statements = Vec::new();
    for schema in [STAGING_SCHEMA, CURATED_SCHEMA] {
        if let Some(statement) = sql.syntax().create_schema(schema) {
            statements.push(statement);
        }
    }

    let ledger = sql.ledger();
    let definitions = COLUMNS.map(|column| {
        let sql_type = match column.kind {
            ColumnKind::Label(max_bytes) => sql.syntax().label_type(max_bytes),
            ColumnKind::Number(sql_type) => sql_type.to_owned(),
        };
        format!("{} {sql_type} NOT NULL", quote(column.name))
    });
    statements.push(format!("CREATE TABLE IF NOT EXISTS {ledger} ({})", definitions.join(", ")));

    for columns in INDEXES {
        if let Some(statement) = sql.create_index(&ledger, Vec::new(), columns) {
            statements.push(statement);
        }
    }
    statements
}

/// Selects every entry, in the form that [`Entry::read_all`] reads.
pub(crate) fn select_ledger(sql: Sql) -> String {
    let ledger = sql.ledger();
    let names = quote_all(&COLUMNS.map(|column| column.name));
    let has_live_batch = sql.syntax().table_has_live_batch(&ledger);
    format!("SELECT {names}, CASE WHEN {has_live_batch} THEN 1 ELSE 0 END FROM {ledger}")
}

/// Selects the entries that bear on one batch: those of its place, those that introduce a contract, and
/// those whose exports it owes.
pub(crate) fn select_snapshot(sql: Sql, batch: &Entry) -> String {
    let place = sql.literal(&batch.place);
    let id = sql.literal(&batch.id);
    format!(r#"{} WHERE "place" = {place} OR "introduces" > 0 OR "owed_by" = {id}"#, select_ledger(sql))
}

/// The condition on the ledger that holds for this entry alone.
pub(crate) fn is_entry(sql: Sql, entry: &Entry) -> String {
    format!(r#""batch_id" = {}"#, sql.literal(&entry.id))
}

/// The condition on the ledger that holds for every live batch but this one.
pub(crate) fn is_other_live_batch(sql: Sql, entry: Option<&Entry>) -> String {
    match entry {
        Some(entry) => format!("{IS_LIVE} AND NOT {}", is_entry(sql, entry)),
        None => IS_LIVE.into(),
    }
}

/// The condition on the ledger that holds for the entries of one place.
pub(super) fn is_in_place(sql: Sql, place: &str) -> String {
    format!(r#""place" = {}"#, sql.literal(place))
}

/// Writes the update to the ledger, apart from the state of the exports.
pub(super) fn record_update(sql: Sql, update: &LedgerUpdate) -> Vec<String> {
    let mut statements = Vec::new();
    let mut begun = update.live.begun.as_ref();
    match &update.change {
        Change::Add(entry) => {
            let is_live = begun.take_if(|begun| begun.id == entry.id).is_some();
            statements.push(insert_entry(sql, entry, is_live));
        }
        Change::Retract(entry) => statements.push(update_entry(sql, entry, r#""retracted" = 1"#)),
        Change::Retire(_) => {}
    }
    if let Some(ended) = &update.live.ended {
        statements.push(update_entry(sql, ended, r#""live" = 0"#));
    }
    if let Some(begun) = begun {
        statements.push(update_entry(sql, begun, r#""live" = 1"#));
    }

    let toggled = update.toggled_contracts();
    if !toggled.is_empty() {
        statements.push(format!(
            r#"UPDATE {} SET "introduces" = "introduces" + 1 WHERE "batch_id" IN ({})"#,
            sql.ledger(),
            sql.literals(&toggled)
        ));
    }
    statements
}

fn update_entry(sql: Sql, entry: &Entry, assignment: &str) -> String {
    format!("UPDATE {} SET {assignment} WHERE {}", sql.ledger(), is_entry(sql, entry))
}

fn insert_entry(sql: Sql, entry: &Entry, is_live: bool) -> String {
    // A staged batch begins with a stale export, because it may have been exported under a ledger that a
    // rebuild has since dropped.
    let is_staged = entry.role() == Role::Staged;
    let export = if is_staged { Export::Stale } else { Export::None };
    let owed_by = if is_staged { entry.id.as_str() } else { NOT_APPLICABLE };

    let turn = "0".to_owned();
    let values = [
        sql.literal(&entry.id),
        sql.literal(&entry.raw_key),
        sql.literal(&entry.place),
        sql.literal(&entry.sequence),
        sql.literal(&entry.staging_table),
        entry.introduces.to_string(),
        u8::from(entry.retracted).to_string(),
        u8::from(is_live).to_string(),
        sql.literal(export.name()),
        sql.literal(owed_by),
        turn,
    ];
    format!("INSERT INTO {} VALUES ({})", sql.ledger(), values.join(", "))
}

/// Sets the state of the export of each entry for which `condition` holds, and starts its next turn.
pub(super) fn set_export(sql: Sql, export: Export, owed_by: &str, condition: &str) -> String {
    let ledger = sql.ledger();
    let export = sql.literal(export.name());
    let owed_by = sql.literal(owed_by);
    format!(
        r#"UPDATE {ledger} SET "export" = {export}, "owed_by" = {owed_by}, "turn" = "turn" + 1 WHERE {condition}"#
    )
}
