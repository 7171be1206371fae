//! The temporary table of the rows that one transaction moves into or out of the curated table.
//!
//! A strategy fills it, and all else is the same for every strategy: the load's counts are taken from it, and its rows
//! are deleted from the curated table or inserted there. So a load costs what it moves.
//!
//! An entity with deletes has a second, narrow table, of the deletes that win their keys. Those move in the same way.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::Field;

use super::columns::{
    LINEAGE_COLUMNS, column_list, columns_of, definition, delete_mark, is_delete, with_lineage_definitions,
};
use super::dialect::quote;
use super::entity_tables::EntityTables;
use super::staging::{insert_all, staged_values, unnamed_row};
use crate::LoadRoute;
use crate::plan::LiveChange;

/// This hides no curated table, because no entity's name has a `__`.
pub(crate) const MOVED: &str = r#""moved__rows""#;

/// The column that is 1 for a row that the table had before the transaction, and 0 for one from staging.
pub(crate) const WAS_IN: &str = r#""_was_in""#;

pub(crate) fn create(tables: EntityTables) -> String {
    let dialect = tables.sql.dialect;
    let mut definitions = format!(
        "{}, {WAS_IN} INTEGER NOT NULL",
        with_lineage_definitions(dialect, &columns_of(tables.shape))
    );
    if let Some(mark) = delete_mark(tables.shape) {
        definitions += &format!(", {}", definition(dialect, &mark.name, mark.data_type));
    }
    format!("CREATE TEMP TABLE {MOVED} ({definitions})")
}

/// What a query of the route's staging table must select, for its rows to be added.
pub(crate) fn staged_row(tables: EntityTables, route: &LoadRoute) -> String {
    let mut values = vec![unnamed_row(tables.sql, route, &columns_of(tables.shape)), "0".into()];
    values.extend(staged_values(tables.sql, route, delete_mark(tables.shape).as_slice()));
    values.join(", ")
}

/// Adds the rows that the queries select, in as few statements as their length allows.
pub(crate) fn add(selects: Vec<String>) -> Vec<String> {
    insert_all(MOVED, selects)
}

/// Selects rows that the entity has now. `rows_in` writes the FROM and the WHERE that pick them in the table that it
/// is given.
pub(crate) fn select_present(tables: EntityTables, rows_in: impl Fn(&str) -> String) -> Vec<String> {
    let sql = tables.sql;
    let columns = columns_of(tables.shape);
    let names = column_list(&columns);
    let curated_rows = rows_in(&sql.curated());
    if !tables.shape.applies_deletes() {
        return vec![format!("SELECT {names}, 1 {curated_rows}")];
    }

    let deciding = tables.deciding_columns();
    let value_in_delete = |column: &Field| {
        if deciding.contains(column) { quote(&column.name) } else { sql.syntax().null(column.data_type) }
    };
    let values: Vec<String> = columns.iter().map(value_in_delete).chain(LINEAGE_COLUMNS.map(quote)).collect();
    vec![
        format!("SELECT {names}, 1, FALSE {curated_rows}"),
        format!("SELECT {}, 1, TRUE {}", values.join(", "), rows_in(&sql.deletes())),
    ]
}

/// Adds the rows that the ended batch has in the entity now, and all rows of the begun one.
pub(crate) fn add_ended_and_begun(tables: EntityTables, change: &LiveChange) -> Vec<String> {
    let mut selects = Vec::new();
    if let Some(ended) = &change.ended {
        let id = tables.sql.literal(&ended.id);
        selects.extend(select_present(tables, |table| format!(r#"FROM {table} WHERE "{BATCH_ID}" = {id}"#)));
    }
    if let Some(begun) = &change.begun {
        selects.extend(tables.select_batch(begun, |route| staged_row(tables, route)));
    }
    add(selects)
}

/// Deletes the rows that leave.
pub(crate) fn delete_leaving(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    let leaving = format!(
        r#"(SELECT "{BATCH_ID}" AS "_of", "{ROW}" AS "_at" FROM {MOVED} WHERE {WAS_IN} = 1) AS leaving__rows"#
    );
    let is_leaving = |table: &str| format!(r#"{table}."{BATCH_ID}" = "_of" AND {table}."{ROW}" = "_at""#);
    holding_tables(tables)
        .iter()
        .map(|table| sql.syntax().delete_joined(table, &leaving, &is_leaving))
        .collect()
}

/// Inserts the rows that enter.
pub(crate) fn insert_entering(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    let insert = |table: String, names: String, kind: &str| {
        format!("INSERT INTO {table} ({names}) SELECT {names} FROM {MOVED} WHERE {WAS_IN} = 0{kind}")
    };
    let names = column_list(&columns_of(tables.shape));
    if !tables.shape.applies_deletes() {
        return vec![insert(sql.curated(), names, "")];
    }
    vec![
        insert(sql.curated(), names, &format!(" AND NOT {}", is_delete())),
        insert(sql.deletes(), column_list(&tables.deciding_columns()), &format!(" AND {}", is_delete())),
    ]
}

/// The tables that hold the rows which count: the curated table, and that of the deletes if there is one.
pub(crate) fn holding_tables(tables: EntityTables) -> Vec<String> {
    let mut holding = vec![tables.sql.curated()];
    if tables.shape.applies_deletes() {
        holding.push(tables.sql.deletes());
    }
    holding
}
