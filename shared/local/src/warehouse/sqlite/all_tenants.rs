//! Answers one query over the serving views of all tenants, on any backend.
//!
//! Each tenant has a database of its own, perhaps on another warehouse. So the rows of the models that the query names
//! are first gathered in a SQLite database on temporary disk, and the query runs there.

use fleet_etl::sql::{Dialect, ServedView, quote, served_views};
use fleet_etl::{QuerySummary, RowVisitor, cell_text};
use fleet_model::contract::{DataType, Field};
use fleet_model::models::{COMPANY_COLUMN, Model, TENANT_COLUMN};
use fleet_service::{Fleet, models};
use fleet_store::Result;
use rusqlite::types::Value as SqlValue;
use rusqlite::{Connection, params_from_iter};
use serde_json::Value;

use super::error::{StepError, StepResult, outage};
use super::functions::{self, decimal};
use super::{query, serving};

/// The query is in SQLite's dialect, and may only read.
pub fn query_all_tenants(fleet: &Fleet, sql: &str, visit: &mut RowVisitor) -> Result<QuerySummary> {
    gather_and_query(fleet, sql, visit).map_err(StepError::into_refusal)
}

fn gather_and_query(fleet: &Fleet, sql: &str, visit: &mut RowVisitor) -> StepResult<QuerySummary> {
    let mut connection = Connection::open_in_memory()?;
    functions::install(&connection)?;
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
    query::run_for_person(&connection, sql, visit)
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
        models::each_served_row(fleet, &tenant, view, &mut |row| {
            let mut values: Vec<SqlValue> =
                row.into_iter().zip(fields).map(|(value, field)| stored(value, field)).collect();
            values.extend([tenant.company_id.to_string(), tenant.tenant_id.to_string()].map(SqlValue::Text));
            insert.execute(params_from_iter(values)).map_err(|error| outage(&error))?;
            Ok(())
        })?;
    }
    Ok(transaction.commit()?)
}

fn stored(value: Value, field: &Field) -> SqlValue {
    if let DataType::Decimal { .. } = field.data_type
        && let Some(number) = cell_text(value.clone()).as_deref().and_then(decimal::parse)
    {
        return decimal::store(&number);
    }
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
