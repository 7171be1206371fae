//! Writes the rows of one of Fleet's Parquet files again, with other columns, on every core.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, new_null_array};
use arrow_schema::SchemaRef;
use fleet_formats::parallel::work_on_parts;
use fleet_formats::{Parallelism, Result};
use fleet_model::contract::Field;

use super::columns::schema_of;
use super::error::io_error;
use super::retype::retype_column;
use super::scan::open_reader;
use super::shared_writer::SharedWriter;

/// A text column that has the same value in every row.
#[derive(Clone, Copy)]
pub struct Constant<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// Writes the file's rows with exactly these fields. A field that is neither in the file nor the constant is null.
pub fn rearrange(
    file: File,
    fields: &[Field],
    constant: Constant,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let mut reader = open_reader(file)?;
    let writer = SharedWriter::new(out, schema_of(fields))?;
    work_on_parts(
        Parallelism::default().for_columns(fields.len()).workers,
        || None,
        |rows| {
            *rows = reader.next().transpose().map_err(io_error)?;
            Ok(rows.is_some())
        },
        |rows, part| {
            let mut turns = writer.turns(part);
            let Some(rows) = rows.take() else { return Ok(()) };
            writer.write(&arranged(&rows, writer.schema(), constant)?, &mut turns, true)
        },
    )?;
    writer.close()
}

fn arranged(rows: &RecordBatch, schema: &SchemaRef, constant: Constant) -> Result<RecordBatch> {
    let mut columns: Vec<ArrayRef> = Vec::new();
    for field in schema.fields().iter() {
        columns.push(match rows.column_by_name(field.name()) {
            Some(column) => retype_column(column, field.data_type())?,
            None if field.name() == constant.name => {
                Arc::new(StringArray::new_repeated(constant.text, rows.num_rows()))
            }
            None => new_null_array(field.data_type(), rows.num_rows()),
        });
    }
    RecordBatch::try_new(Arc::clone(schema), columns).map_err(io_error)
}
