//! COPY and UNLOAD for SQLite: Parquet in the bucket to a table, and a query to Parquet in the bucket.

use fleet_etl::ObjectInput;
use fleet_model::contract::{DataType, Field};
use fleet_store::{Error, Objects};
use fleet_tabular::Input;
use fleet_tabular::parquet::{Stored, TableWriter, scan};
use rusqlite::types::{Null, ValueRef};
use rusqlite::{Connection, Statement};

use super::{Attempt, Stopped};

fn stopped(error: fleet_tabular::Error) -> Stopped {
    match error {
        fleet_tabular::Error::Io(error) => {
            error.downcast::<rusqlite::Error>().map_or_else(|e| Error::from(e).into(), Stopped::Sql)
        }
        fleet_tabular::Error::Unreadable(problem) | fleet_tabular::Error::Fault(problem) => {
            Error::Fault(problem).into()
        }
    }
}

pub fn copy(connection: &Connection, objects: &dyn Objects, table: &str, key: &str) -> Attempt<()> {
    let object = objects.head(key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
    let file = ObjectInput { objects, object: &object }.file().map_err(Error::from)?;
    let columns = connection.prepare(&format!("SELECT * FROM {table}"))?.column_count();
    let mut insert =
        connection.prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns].join(", ")))?;
    scan(file, |row| Ok(insert_row(&mut insert, row).map_err(std::io::Error::other)?)).map_err(stopped)
}

fn insert_row(insert: &mut Statement, row: &[Stored]) -> rusqlite::Result<()> {
    if row.len() != insert.parameter_count() {
        return Err(rusqlite::Error::InvalidParameterCount(row.len(), insert.parameter_count()));
    }
    for (number, value) in (1_usize..).zip(row) {
        match value {
            Stored::Null => insert.raw_bind_parameter(number, Null),
            Stored::Text(text) => insert.raw_bind_parameter(number, text),
            Stored::Integer(integer) => insert.raw_bind_parameter(number, integer),
            Stored::Float(float) => insert.raw_bind_parameter(number, float),
            Stored::Boolean(flag) => insert.raw_bind_parameter(number, flag),
        }?;
    }
    insert.raw_execute().map(drop)
}

pub fn unload(
    connection: &Connection,
    objects: &dyn Objects,
    query: &str,
    fields: &[Field],
    folder: &str,
) -> Attempt<()> {
    let mut out = objects.create(&format!("{folder}part-000.parquet"))?;
    let mut writer = TableWriter::new(fields, &mut out).map_err(stopped)?;
    let mut statement = connection.prepare(query)?;
    let (mut rows, mut cells) = (statement.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        cells.clear();
        for (index, field) in fields.iter().enumerate() {
            cells.push(match row.get_ref(index)? {
                ValueRef::Null => None,
                ValueRef::Integer(number) if field.data_type == DataType::Boolean => {
                    Some((number != 0).to_string())
                }
                ValueRef::Integer(number) => Some(number.to_string()),
                ValueRef::Real(number) => Some(super::exact::float_text(number)),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                    Some(String::from_utf8_lossy(bytes).into_owned())
                }
            });
        }
        writer.push(&cells).map_err(stopped)?;
    }
    writer.close().map_err(stopped)?;
    Ok(out.commit().map(drop)?)
}
