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

/// Where a batch's other rows go straight into the curated table, this table has the numbers of those that do not.
pub(crate) const CONTESTED: &str = r#""contested__rows""#;

/// The column that is 1 for a row that the table had before the transaction, and 0 for one from staging.
pub(crate) const WAS_IN: &str = r#""_was_in""#;

/// The column that says where the table had such a row, if the dialect has addresses.
const ADDRESS: &str = r#""_address""#;

pub(crate) fn create(tables: EntityTables) -> String {
    let dialect = tables.sql.dialect;
    let mut definitions = format!(
        "{}, {WAS_IN} INTEGER NOT NULL",
        with_lineage_definitions(dialect, &columns_of(tables.shape))
    );
    if let Some(address) = dialect.syntax().row_address() {
        definitions += &format!(", {ADDRESS} {}", address.sql_type);
    }
    if let Some(mark) = delete_mark(tables.shape) {
        definitions += &format!(", {}", definition(dialect, &mark.name, mark.data_type));
    }
    format!("CREATE TEMP TABLE {MOVED} ({definitions})")
}

/// What a query of the route's staging table must select, for its rows to be added.
pub(crate) fn staged_row(tables: EntityTables, route: &LoadRoute) -> String {
    let mut values = vec![unnamed_row(tables.sql, route, &columns_of(tables.shape)), "0".into()];
    if let Some(address) = tables.sql.syntax().row_address() {
        values.push(format!("CAST(NULL AS {})", address.sql_type));
    }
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
    let was_in = |table: &str| match sql.syntax().row_address() {
        Some(address) => format!("1, {table}.{}", address.column),
        None => "1".to_owned(),
    };
    let curated = sql.curated();
    let deletes = sql.deletes();
    if !tables.shape.applies_deletes() {
        return vec![format!("SELECT {names}, {} {}", was_in(&curated), rows_in(&curated))];
    }

    let deciding = tables.deciding_columns();
    let value_in_delete = |column: &Field| {
        if deciding.contains(column) { quote(&column.name) } else { sql.syntax().null(column.data_type) }
    };
    let values: Vec<String> = columns.iter().map(value_in_delete).chain(LINEAGE_COLUMNS.map(quote)).collect();
    vec![
        format!("SELECT {names}, {}, FALSE {}", was_in(&curated), rows_in(&curated)),
        format!("SELECT {}, {}, TRUE {}", values.join(", "), was_in(&deletes), rows_in(&deletes)),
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
    let address = sql.syntax().row_address();
    let mut identity = format!(r#""{BATCH_ID}" AS "_of", "{ROW}" AS "_at""#);
    if address.is_some() {
        identity += &format!(", {ADDRESS}");
    }
    let leaving = format!("(SELECT {identity} FROM {MOVED} WHERE {WAS_IN} = 1) AS leaving__rows");

    // An address finds a row quickly, but does not say which of the tables has it.
    let is_leaving = |table: &str| {
        let mut condition = format!(r#"{table}."{BATCH_ID}" = "_of" AND {table}."{ROW}" = "_at""#);
        if let Some(address) = &address {
            condition += &format!(" AND {table}.{} = {ADDRESS}", address.column);
        }
        condition
    };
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
