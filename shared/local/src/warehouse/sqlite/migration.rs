//! Brings a tenant's file to the present format, in one transaction. SQLite's `user_version` has the format.
//!
//! Format 1 has no such number. It holds each decimal as text, and gives decimals and timestamps collations that only
//! Fleet has. Its types do not say a decimal's precision and scale, so those are taken from the contracts in raw.

use std::collections::HashMap;

use fleet_etl::sql::{Dialect, SQLITE_COLUMNS_PREFIX, Sql, quote};
use fleet_etl::{EntityColumns, Etl};
use fleet_model::contract::{DataType, Field};
use fleet_model::limits::DECIMAL_DIGITS;
use fleet_store::Error;
use fleet_store::records::CurrentModel;
use rusqlite::{Connection, TransactionBehavior};

use super::error::{StepError, StepResult};
use super::query::run_statement;

const FORMAT: u32 = 2;
const OLD_DECIMAL: &str = "DECIMAL_TEXT";
const OLD_TABLE: &str = "migrated__table";

pub fn migrate(connection: &mut Connection, etl: &Etl) -> StepResult<()> {
    if is_current(connection)? {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if is_current(&transaction)? {
        return Ok(());
    }

    // With this, views go on naming a table as they did, although it is renamed.
    transaction.pragma_update(None, "legacy_alter_table", true)?;
    let known_fields = fields_by_table(&transaction, etl)?;
    let old_tables = "SELECT name FROM sqlite_schema WHERE type = 'table' \
                      AND (sql LIKE '% COLLATE decimal%' OR sql LIKE '% COLLATE timestamp%')";
    for table in texts(&transaction, old_tables, [])? {
        let fields = known_fields.get(&quote(&table)).map_or(&[][..], Vec::as_slice);
        rewrite_table(&transaction, &table, fields)?;
    }
    transaction.pragma_update(None, "legacy_alter_table", false)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

fn is_current(connection: &Connection) -> StepResult<bool> {
    let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format > FORMAT {
        return Err(
            Error::Fault(format!("the warehouse has format {format}, which needs a newer Fleet")).into()
        );
    }
    Ok(format == FORMAT)
}

fn texts(
    connection: &Connection,
    query: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<String>> {
    connection.prepare(query)?.query_map(parameters, |row| row.get(0))?.collect()
}

/// The fields of each table whose contracts can be read, by the table's quoted name.
fn fields_by_table(connection: &Connection, etl: &Etl) -> StepResult<HashMap<String, Vec<Field>>> {
    let mut fields = HashMap::new();
    let entities = "SELECT substr(name, length('batches__') + 1) FROM sqlite_schema \
                    WHERE type = 'table' AND name GLOB 'batches__*'";
    for entity in texts(connection, entities, [])? {
        let query = |query: &str| run_statement(connection, query).map_err(StepError::into_refusal);
        match EntityColumns::read(etl, Sql { dialect: Dialect::Sqlite, entity: &entity }, query) {
            Ok(columns) => fields.extend(columns.tables()),
            // Damage in raw must not keep the tables from being opened.
            Err(Error::Fault(_) | Error::Invalid(_)) => {}
            Err(outage) => return Err(outage.into()),
        }
    }
    for current in CurrentModel::all(&etl.services.registry)? {
        for view in fleet_etl::sql::served_views(&current.model) {
            fields.insert(quote(&format!("{SQLITE_COLUMNS_PREFIX}{}", view.name)), view.fields);
        }
    }
    Ok(fields)
}

/// Creates the table anew, with its rows, indexes and triggers.
fn rewrite_table(connection: &Connection, table: &str, fields: &[Field]) -> rusqlite::Result<()> {
    let definitions =
        "SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type <> 'table'";
    let mut definitions = texts(connection, definitions, [table])?;
    let mut create = definitions.remove(0).replace(" COLLATE timestamp", "");

    let mut values = Vec::new();
    for column in texts(connection, "SELECT name FROM pragma_table_info(?) ORDER BY cid", [table])? {
        let name = quote(&column);
        let old_definition = format!("{name} {OLD_DECIMAL} COLLATE decimal");
        if !create.contains(&old_definition) {
            values.push(name);
            continue;
        }
        let data_type = match fields.iter().find(|field| field.name == column).map(|field| field.data_type) {
            Some(decimal @ DataType::Decimal { .. }) => decimal,
            _ => type_of_values(connection, table, &name)?,
        };
        create =
            create.replace(&old_definition, &format!("{name} {}", Dialect::Sqlite.column_type(data_type)));
        values.push(format!("decimal({name})"));
    }

    let table = quote(table);
    connection.execute_batch(&format!(
        "ALTER TABLE {table} RENAME TO {OLD_TABLE}; {create}; INSERT INTO {table} SELECT {} FROM {OLD_TABLE}; \
         DROP TABLE {OLD_TABLE}; {}",
        values.join(", "),
        definitions.join("; ")
    ))
}

/// The widest decimal that has the scale of the column's values.
fn type_of_values(connection: &Connection, table: &str, column: &str) -> rusqlite::Result<DataType> {
    let query = format!(
        "SELECT coalesce(max(length({column}) - instr({column}, '.')), 0) FROM {} WHERE instr({column}, '.') > 0",
        quote(table)
    );
    let scale = connection.query_row(&query, [], |row| row.get(0))?;
    Ok(DataType::Decimal { precision: DECIMAL_DIGITS, scale })
}
