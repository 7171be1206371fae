//! The statements that create staging tables, and read their rows in the shape of the curated table.

use std::collections::HashMap;

use fleet_engine::parquet::BATCH_ID;
use fleet_model::contract::{DataType, Field};

use super::columns::{LINEAGE_COLUMNS, ORDER, staged_type, staging_definitions};
use super::dialect::quote;
use super::limits::MAX_STATEMENT_BYTES;
use super::tables::Sql;
use crate::LoadRoute;

/// SQLite joins at most 500 queries in a union, and even the shortest do not reach that within this length.
const MAX_UNION_BYTES: usize = 50_000;
const UNION: &str = " UNION ALL ";

/// The condition that joins staged rows to [`chosen_batches`].
pub(super) const IS_OF_CHOSEN: &str = r#""_of" = "_batch_id""#;

pub(super) fn create_staging(sql: Sql, route: &LoadRoute) -> Vec<String> {
    let table = sql.staging(&route.staging_table);
    let mut statements = vec![
        // The ledger has no batch in this table, so any table of the same name holds only leftover rows.
        format!("DROP TABLE IF EXISTS {table}"),
        format!("CREATE TABLE {table} ({})", staging_definitions(sql.dialect, &route.fields)),
    ];
    if let Some(index) = sql.create_index(&table, Vec::new(), &[BATCH_ID]) {
        statements.push(index);
    }
    statements
}

/// A FROM and a WHERE, for the rows that some batches have in the route's staging table. `batches` is a condition on
/// the ledger.
pub(crate) fn staged_rows(sql: Sql, route: &LoadRoute, batches: &str) -> String {
    let staging = sql.staging(&route.staging_table);
    // SQLite keeps the order of a cross join, and so starts from the few batches, not from the many rows.
    format!("FROM {} CROSS JOIN {staging} WHERE {IS_OF_CHOSEN}", chosen_batches(sql, batches))
}

/// Does the same, but gives a row of nulls for a batch that has none.
pub(super) fn staged_rows_or_nulls(sql: Sql, route: &LoadRoute, batches: &str) -> String {
    let staging = sql.staging(&route.staging_table);
    format!("FROM {} LEFT JOIN {staging} ON {IS_OF_CHOSEN}", chosen_batches(sql, batches))
}

/// A table of some batches, which gives their staged rows the column `_order`.
pub(super) fn chosen_batches(sql: Sql, batches: &str) -> String {
    chosen_in(&sql.ledger(), batches)
}

/// Does the same for the end of a cross join that has found its staged rows by other means.
pub(super) fn batches_of_found_rows(sql: Sql, batches: &str) -> String {
    let link = format!(r#""batch_id" = "{BATCH_ID}""#);
    sql.syntax().looked_up(&sql.ledger(), &link, &|entries| chosen_in(entries, batches))
}

fn chosen_in(entries: &str, batches: &str) -> String {
    format!(r#"(SELECT "batch_id" AS "_of", "place" AS "{ORDER}" FROM {entries} WHERE {batches}) AS b"#)
}

/// The values of `columns` and of the lineage columns, for an INSERT. They have no names, since a statement's length
/// is limited.
pub(crate) fn unnamed_row(sql: Sql, route: &LoadRoute, columns: &[Field]) -> String {
    let mut values = staged_values(sql, route, columns);
    values.extend(LINEAGE_COLUMNS.map(quote));
    values.join(", ")
}

/// The same values, each under its column's name.
pub(crate) fn named_row(sql: Sql, route: &LoadRoute, columns: &[Field]) -> String {
    let mut values = Vec::new();
    for (column, value) in columns.iter().zip(staged_values(sql, route, columns)) {
        values.push(named(value, &column.name));
    }
    values.extend(LINEAGE_COLUMNS.map(quote));
    values.join(", ")
}

/// An expression for each column: a cast if the route has the column, and a null if it lacks it.
pub(crate) fn staged_values(sql: Sql, route: &LoadRoute, columns: &[Field]) -> Vec<String> {
    let mut staged_types: HashMap<&str, DataType> = HashMap::new();
    for field in &route.fields {
        staged_types.insert(field.name.as_str(), staged_type(field.data_type));
    }

    let mut values = Vec::new();
    for column in columns {
        values.push(match staged_types.get(column.name.as_str()) {
            Some(staged) => sql.syntax().cast(&quote(&column.name), *staged, column.data_type),
            None => sql.syntax().null(column.data_type),
        });
    }
    values
}

/// Gives the expression a name, unless it is the column of that name.
pub(super) fn named(value: String, name: &str) -> String {
    let name = quote(name);
    if value == name { value } else { format!("{value} AS {name}") }
}

/// Inserts the rows of the queries into `target`, in as few statements as their length allows.
pub(crate) fn insert_all(target: &str, selects: impl IntoIterator<Item = String>) -> Vec<String> {
    let insert = format!("INSERT INTO {target} ");
    let room = MAX_STATEMENT_BYTES.saturating_sub(insert.len()).min(MAX_UNION_BYTES);

    let mut unions: Vec<String> = Vec::new();
    for select in selects {
        if let Some(last) = unions.last_mut()
            && last.len() + UNION.len() + select.len() <= room
        {
            last.push_str(UNION);
            last.push_str(&select);
        } else {
            unions.push(select);
        }
    }
    unions.iter().map(|query| format!("{insert}{query}")).collect()
}
