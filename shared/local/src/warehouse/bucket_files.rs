//! The bucket's side of a copy and of an export, which is the same for SQLite and PostgreSQL.

use std::fs::File;

use fleet_engine::parquet::{Constant, TableWriter, count_rows, rearrange};
use fleet_etl::sql::ORDER;
use fleet_etl::{LoadFile, RowVisitor, cell_text};
use fleet_formats::Input;
use fleet_model::contract::Field;
use fleet_store::{Error, ObjectInput, Objects, Result};

fn open(objects: &dyn Objects, key: &str) -> Result<Option<File>> {
    let Some(object) = objects.head(key)? else { return Ok(None) };
    Ok(Some(ObjectInput { objects, object: &object }.file()?))
}

/// Opens the Parquet file that a copy names.
pub fn open_load_file(objects: &dyn Objects, key: &str) -> Result<File> {
    open(objects, key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))
}

/// Writes an export to `folder`. Its rows come from the load file if that is there, and otherwise from `run_query`.
pub fn write_export<E: From<Error>>(
    objects: &dyn Objects,
    fields: &[Field],
    folder: &str,
    same_rows: Option<&LoadFile>,
    run_query: impl FnOnce(&mut RowVisitor) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let mut output = objects.create(&format!("{folder}part-000.parquet"))?;

    if let Some(LoadFile { key, place }) = same_rows
        && let Some(file) = open(objects, key)?
        && has_rows(&file)
    {
        rearrange(file, fields, Constant { name: ORDER, text: place }, &mut output).map_err(Error::from)?;
    } else {
        let mut writer = TableWriter::new(fields, &mut output).map_err(Error::from)?;
        run_query(&mut |_, row| {
            let cells: Vec<Option<String>> = row.into_iter().map(cell_text).collect();
            Ok(writer.push(&cells)?)
        })?;
        writer.close().map_err(Error::from)?;
    }
    output.commit()?;
    Ok(())
}

/// The query is needed for an empty batch, to which it may give a row as a mark, and for a file that is damaged.
fn has_rows(file: &File) -> bool {
    file.try_clone().is_ok_and(|file| count_rows(file).is_ok_and(|rows| rows > 0))
}
