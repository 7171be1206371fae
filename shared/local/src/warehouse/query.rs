//! Runs one SQL statement, from the load plan or from a person, and returns its rows as JSON values.

use std::path::Path;

use fleet_etl::Rows;
use fleet_store::Error;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};
use serde_json::{Value, json};

use super::error::{StepError, StepResult};
use super::extensions;
use crate::sqlite::BUSY_TIMEOUT;

pub fn run_statement(connection: &Connection, sql: &str) -> rusqlite::Result<Rows> {
    let mut statement = connection.prepare(sql)?;

    // SQLite stores a boolean as an integer, so only the column's declared type tells the two apart.
    let mut columns = Vec::new();
    let mut is_boolean_column = Vec::new();
    for column in statement.columns() {
        columns.push(column.name().to_owned());
        is_boolean_column.push(column.decl_type() == Some("BOOLEAN"));
    }

    let mut values = Vec::new();
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let mut cells = Vec::with_capacity(columns.len());
        for (index, &is_boolean) in is_boolean_column.iter().enumerate() {
            let cell = match row.get_ref(index)? {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(number) if is_boolean => json!(number != 0),
                ValueRef::Integer(number) => json!(number),
                ValueRef::Real(number) => json!(number),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => json!(String::from_utf8_lossy(bytes)),
            };
            cells.push(cell);
        }
        values.push(cells);
    }
    Ok(Rows { columns, values })
}

/// Runs a person's query on the database at `path`. The query can neither write nor attach another database.
pub fn run_read_only(path: &Path, sql: &str) -> StepResult<Rows> {
    let connection = connect_read_only(path)?;
    match run_statement(&connection, sql) {
        Ok(rows) => Ok(rows),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) => {
            Err(StepError::Fleet(Error::Invalid("Only a query that reads can be run.".into())))
        }
        Err(error) => Err(StepError::Sqlite(error)),
    }
}

fn connect_read_only(path: &Path) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    extensions::install(&connection)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;

    // The one file is attached under both of the schema names that a query would use on Redshift.
    for schema in ["curated", "staging"] {
        connection.execute(&format!("ATTACH ? AS {schema}"), [path.to_string_lossy()])?;
    }

    connection.pragma_update(None, "query_only", true)?;
    connection.authorizer(Some(allow_only_reading))?;
    Ok(connection)
}

fn allow_only_reading(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }
}
