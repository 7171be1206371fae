//! Gathers rows of values into Arrow columns, a bounded number of rows at a time.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef};
use fleet_formats::Result;
use fleet_model::contract::{DataType, Field};

use super::builder::{ColumnBuilder, arrow_type};
use super::error::io_error;
use crate::value::Value;

// The columns are full as soon as they reach either of these limits.
const MAX_BUFFERED_CELLS: usize = 200_000;
const MAX_BUFFERED_TEXT_BYTES: usize = 2 << 20;
/// New columns have room for this many rows, unless they are full before that.
const RESERVED_ROWS: usize = 2048;

/// Returns the schema with one column for each field.
pub fn schema_of(fields: &[Field]) -> SchemaRef {
    let mut arrow_fields = Vec::new();
    for field in fields {
        let is_nullable = !field.required;
        arrow_fields.push(arrow_schema::Field::new(&field.name, arrow_type(field.data_type), is_nullable));
    }
    Arc::new(Schema::new(arrow_fields))
}

/// A buffer of rows, held by column.
pub struct Columns {
    schema: SchemaRef,
    types: Vec<DataType>,
    builders: Vec<ColumnBuilder>,
    buffered_rows: usize,
    buffered_text_bytes: usize,
    max_rows: usize,
}

impl Columns {
    pub fn new(fields: &[Field]) -> Self {
        let types: Vec<DataType> = fields.iter().map(|field| field.data_type).collect();
        let max_rows = (MAX_BUFFERED_CELLS / fields.len().max(1)).max(1);
        let builders = new_builders(&types, max_rows);
        Self {
            schema: schema_of(fields),
            types,
            builders,
            buffered_rows: 0,
            buffered_text_bytes: 0,
            max_rows,
        }
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    pub fn buffered_rows(&self) -> usize {
        self.buffered_rows
    }

    /// Adds a value to the current row. Each field must get exactly one before `end_row`.
    #[inline(always)]
    pub fn push(&mut self, column: usize, value: &Value) -> Result<()> {
        if let Value::Text(text) | Value::Json(text) = value {
            self.buffered_text_bytes += text.len();
        }
        self.builders[column].push(value)
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.buffered_rows += 1;
    }

    pub fn is_full(&self) -> bool {
        self.buffered_rows == self.max_rows || self.buffered_text_bytes >= MAX_BUFFERED_TEXT_BYTES
    }

    /// Returns the buffered rows, and leaves the columns empty.
    pub fn take(&mut self) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(std::mem::take(&mut self.buffered_rows)));
        self.buffered_text_bytes = 0;

        let arrays = self.builders.iter_mut().map(ColumnBuilder::finish).collect();
        // A finished builder has given up its memory, so a new one reserves room for the next rows.
        self.builders = new_builders(&self.types, self.max_rows);
        RecordBatch::try_new_with_options(self.schema(), arrays, &options).map_err(io_error)
    }
}

fn new_builders(types: &[DataType], max_rows: usize) -> Vec<ColumnBuilder> {
    let rows = max_rows.min(RESERVED_ROWS);
    types.iter().map(|&data_type| ColumnBuilder::with_capacity(data_type, rows)).collect()
}

#[cfg(test)]
mod tests {
    use fleet_formats::Error;

    use super::*;

    #[test]
    fn a_value_of_another_type_is_a_fault_and_not_a_null() {
        let field = Field { name: "count".into(), data_type: DataType::Integer, required: false };
        let mut columns = Columns::new(&[field]);
        assert!(columns.push(0, &Value::Null).is_ok());
        assert!(matches!(columns.push(0, &Value::Text("1".into())), Err(Error::Fault(_))));
    }
}
