//! Answers one query over the serving views of all tenants, on any backend.
//!
//! Each tenant has a database of its own, perhaps on another warehouse. So the rows of the models that the query names
//! are first gathered in a SQLite database on temporary disk, and the query runs there.

use fleet_etl::Rows;
use fleet_etl::sql::{Dialect, ServedView, quote, served_views};
use fleet_model::contract::{DataType, Field};
use fleet_model::models::{COMPANY_COLUMN, Model, TENANT_COLUMN};
use fleet_service::{Fleet, models};
use fleet_store::Result;
use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, params_from_iter};
use serde_json::Value;

use super::error::{StepError, StepResult, outage};
use super::{extensions, query, serving};

/// The query is in SQLite's dialect, and may only read.
pub fn query_all_tenants(fleet: &Fleet, sql: &str) -> Result<Rows> {
    gather_and_query(fleet, sql).map_err(StepError::into_refusal)
}

fn gather_and_query(fleet: &Fleet, sql: &str) -> StepResult<Rows> {
    let mut connection = Connection::open_in_memory()?;
    extensions::install(&connection)?;
    // A database with an empty name lies on temporary disk, and goes when it is closed.
    connection.execute_batch("ATTACH '' AS serving; PRAGMA serving.journal_mode = OFF")?;

    for revision in models::all(fleet)? {
        for view in served_views(&revision.model) {
            let columns = Dialect::Sqlite.definitions(&fields_of(&view));
            connection.execute(&format!("CREATE TABLE {} ({columns})", table_of(&view)), [])?;
            if serving::may_name(sql, &view.name) {
                gather(fleet, &connection, &revision.model, &view)?;
            }
        }
    }
    query::forbid_writing(&mut connection)?;
    query::run_for_person(&connection, sql)
}

fn table_of(view: &ServedView) -> String {
    format!("serving.{}", quote(&view.name))
}

fn fields_of(view: &ServedView) -> Vec<Field> {
    let mut fields = view.fields.clone();
    for name in [COMPANY_COLUMN, TENANT_COLUMN] {
        fields.push(Field { name: name.into(), data_type: DataType::String, required: true });
    }
    fields
}

fn gather(fleet: &Fleet, connection: &Connection, model: &Model, view: &ServedView) -> StepResult<()> {
    let fields = &view.fields;
    let places = vec!["?"; fields_of(view).len()].join(", ");
    let transaction = connection.unchecked_transaction()?;
    let mut insert = connection.prepare(&format!("INSERT INTO {} VALUES ({places})", table_of(view)))?;

    for tenant in models::serving_tenants(fleet, model)? {
        // A tenant's view may be of an earlier revision of the model, so its columns are found by name.
        let mut indexes: Vec<Option<usize>> = Vec::new();
        models::each_served_row(fleet, &tenant, view, &mut |columns, mut row| {
            if indexes.is_empty() {
                indexes =
                    fields.iter().map(|field| columns.iter().position(|name| *name == field.name)).collect();
            }
            let mut values: Vec<SqlValue> = indexes
                .iter()
                .map(|index| index.map_or(SqlValue::Null, |index| stored(row[index].take())))
                .collect();
            values.extend([tenant.company_id.to_string(), tenant.tenant_id.to_string()].map(SqlValue::Text));
            insert.execute(params_from_iter(values)).map_err(|error| outage(&error))?;
            Ok(())
        })?;
    }
    Ok(transaction.commit()?)
}

fn stored(value: Value) -> SqlValue {
    match value {
        Value::Null => SqlValue::Null,
        Value::Bool(boolean) => SqlValue::Integer(boolean.into()),
        Value::String(text) => SqlValue::Text(text),
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => SqlValue::Integer(integer),
            (None, Some(float)) => SqlValue::Real(float),
            (None, None) => SqlValue::Text(number.to_string()),
        },
        json => SqlValue::Text(json.to_string()),
    }
}
