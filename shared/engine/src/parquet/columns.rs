//! Gathers rows of values into Arrow columns, a bounded number of rows at a time.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use fleet_formats::Result;
use fleet_model::contract::{DataType, Field};

use super::builder::{ColumnBuilder, arrow_type};
use super::error::io_error;
use crate::value::Value;

/// The name of the column that holds the id of a record's batch.
pub const BATCH_ID: &str = "_batch_id";
/// The name of the column that holds a record's number within its batch, counted from 1.
pub const ROW: &str = "_row";

// The columns are full as soon as they reach any one of these limits.
const MAX_BUFFERED_ROWS: usize = 2048;
const MAX_BUFFERED_CELLS: usize = 100_000;
const MAX_BUFFERED_TEXT_BYTES: usize = 1 << 20;

/// A buffer of rows, held by column.
pub struct Columns {
    schema: SchemaRef,
    types: Vec<DataType>,
    builders: Vec<ColumnBuilder>,
    /// If this is set, the last two columns are `_batch_id` and `_row`, and `end_row` fills them.
    batch_id: Option<String>,
    total_rows: u64,
    buffered_rows: usize,
    buffered_text_bytes: usize,
    max_rows: usize,
}

impl Columns {
    /// Makes one column for each field, and no others.
    pub fn new(fields: &[Field]) -> Self {
        let max_rows = (MAX_BUFFERED_CELLS / fields.len().max(1)).clamp(1, MAX_BUFFERED_ROWS);

        let mut arrow_fields = Vec::new();
        let mut types = Vec::new();
        let mut builders = Vec::new();
        for field in fields {
            let is_nullable = !field.required;
            arrow_fields.push(arrow_schema::Field::new(
                &field.name,
                arrow_type(field.data_type),
                is_nullable,
            ));
            types.push(field.data_type);
            builders.push(ColumnBuilder::with_capacity(field.data_type, max_rows));
        }

        Self {
            schema: Arc::new(Schema::new(arrow_fields)),
            types,
            builders,
            batch_id: None,
            total_rows: 0,
            buffered_rows: 0,
            buffered_text_bytes: 0,
            max_rows,
        }
    }

    /// Makes one column for each field, followed by `_batch_id` and `_row`.
    pub fn with_system_columns(fields: &[Field], batch_id: &str) -> Self {
        let mut all_fields = fields.to_vec();
        all_fields.push(Field { name: BATCH_ID.into(), data_type: DataType::String, required: true });
        all_fields.push(Field { name: ROW.into(), data_type: DataType::Integer, required: true });

        Self { batch_id: Some(batch_id.to_owned()), ..Self::new(&all_fields) }
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// The number of rows so far, including those that were taken.
    pub fn total_rows(&self) -> u64 {
        self.total_rows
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
        self.total_rows += 1;
        self.buffered_rows += 1;

        if let Some(batch_id) = &self.batch_id
            && let [.., ColumnBuilder::Text(batch_ids), ColumnBuilder::Integer(row_numbers)] =
                self.builders.as_mut_slice()
        {
            batch_ids.append_value(batch_id);
            row_numbers.append_value(self.total_rows as i64);
        }
    }

    pub fn is_full(&self) -> bool {
        self.buffered_rows == self.max_rows || self.buffered_text_bytes >= MAX_BUFFERED_TEXT_BYTES
    }

    /// Returns the buffered rows, and leaves the columns empty.
    pub fn take(&mut self) -> Result<RecordBatch> {
        self.buffered_rows = 0;
        self.buffered_text_bytes = 0;

        let mut arrays = Vec::with_capacity(self.builders.len());
        for (builder, &data_type) in self.builders.iter_mut().zip(&self.types) {
            arrays.push(builder.finish());
            // A finished builder has given up its memory, so a new one reserves room for the next rows.
            *builder = ColumnBuilder::with_capacity(data_type, self.max_rows);
        }
        RecordBatch::try_new(self.schema(), arrays).map_err(io_error)
    }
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
