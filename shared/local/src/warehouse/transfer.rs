//! Does for SQLite what Redshift's COPY and UNLOAD do: it moves rows between tables and Parquet files in the
//! bucket.

use std::io;

use fleet_engine::parquet::{Stored, TableWriter, scan};
use fleet_formats::Input;
use fleet_model::contract::{DataType, Field};
use fleet_store::{Error, ObjectInput, Objects};
use rusqlite::types::{Null, ValueRef};
use rusqlite::{Connection, Statement};

use super::error::{StepError, StepResult};
use super::extensions::float_text;

/// Inserts the rows of the Parquet file `key` into a table that has the same columns in the same order.
pub fn copy(connection: &Connection, objects: &dyn Objects, table: &str, key: &str) -> StepResult<()> {
    let Some(object) = objects.head(key)? else {
        return Err(StepError::Fleet(Error::Fault(format!("{key} is missing"))));
    };
    let file = ObjectInput { objects, object: &object }.file().map_err(Error::from)?;

    let column_count = connection.prepare(&format!("SELECT * FROM {table}"))?.column_count();
    let placeholders = vec!["?"; column_count].join(", ");
    let mut insert = connection.prepare(&format!("INSERT INTO {table} VALUES ({placeholders})"))?;

    let scanned = scan(file, |row| {
        // The scan cannot return SQLite's error, so it travels inside an I/O error, and `step_error` takes it
        // out.
        insert_row(&mut insert, row).map_err(io::Error::other)?;
        Ok(())
    });
    scanned.map_err(step_error)
}

fn insert_row(insert: &mut Statement, row: &[Stored]) -> rusqlite::Result<()> {
    if row.len() != insert.parameter_count() {
        return Err(rusqlite::Error::InvalidParameterCount(row.len(), insert.parameter_count()));
    }

    for (index, value) in row.iter().enumerate() {
        let parameter = index + 1;
        match value {
            Stored::Null => insert.raw_bind_parameter(parameter, Null)?,
            Stored::Text(text) => insert.raw_bind_parameter(parameter, text)?,
            Stored::Integer(integer) => insert.raw_bind_parameter(parameter, integer)?,
            Stored::Float(float) => insert.raw_bind_parameter(parameter, float)?,
            Stored::Boolean(flag) => insert.raw_bind_parameter(parameter, flag)?,
        }
    }
    insert.raw_execute()?;
    Ok(())
}

/// Writes the rows of `query`, whose columns are `fields`, to one Parquet file in `folder`.
pub fn unload(
    connection: &Connection,
    objects: &dyn Objects,
    query: &str,
    fields: &[Field],
    folder: &str,
) -> StepResult<()> {
    let mut output = objects.create(&format!("{folder}part-000.parquet"))?;
    let mut writer = TableWriter::new(fields, &mut output).map_err(step_error)?;

    let mut statement = connection.prepare(query)?;
    let mut rows = statement.query([])?;
    let mut cells = Vec::new();
    while let Some(row) = rows.next()? {
        cells.clear();
        for (index, field) in fields.iter().enumerate() {
            cells.push(cell_text(row.get_ref(index)?, field.data_type));
        }
        writer.push(&cells).map_err(step_error)?;
    }

    writer.close().map_err(step_error)?;
    output.commit()?;
    Ok(())
}

/// Returns a cell as the text that the Parquet writer converts, or `None` for a null.
fn cell_text(value: ValueRef, data_type: DataType) -> Option<String> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) if data_type == DataType::Boolean => Some((number != 0).to_string()),
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(float_text(number)),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
    }
}

/// Converts an error from reading or writing Parquet. Fleet wrote the file itself, so an unreadable one is a
/// fault.
fn step_error(error: fleet_formats::Error) -> StepError {
    match error {
        fleet_formats::Error::Io(error) => match error.downcast::<rusqlite::Error>() {
            Ok(error) => StepError::Sqlite(error),
            Err(error) => StepError::Fleet(Error::from(error)),
        },
        fleet_formats::Error::Unreadable(problem) => StepError::Fleet(Error::Fault(problem.to_string())),
        fleet_formats::Error::Fault(message) => StepError::Fleet(Error::Fault(message)),
    }
}
