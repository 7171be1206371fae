//! The two columns that Fleet adds to each record in Parquet.

use std::sync::Arc;

use arrow_array::{Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::SchemaRef;
use fleet_formats::Result;
use fleet_model::contract::{DataType, Field};

use super::columns::schema_of;
use super::error::io_error;

/// The name of the column that holds the id of a record's batch.
pub const BATCH_ID: &str = "_batch_id";
/// The name of the column that holds a record's number within its batch, counted from 1.
pub const ROW: &str = "_row";

pub struct SystemColumns<'a> {
    schema: SchemaRef,
    batch_id: &'a str,
    /// The batch's id, as many times as it has been needed at once.
    batch_ids: StringArray,
}

impl<'a> SystemColumns<'a> {
    pub fn new(fields: &[Field], batch_id: &'a str) -> Self {
        Self { schema: Self::schema(fields), batch_id, batch_ids: StringArray::new_repeated(batch_id, 0) }
    }

    /// Returns the schema that has the fields, followed by `_batch_id` and `_row`.
    pub fn schema(fields: &[Field]) -> SchemaRef {
        let mut all_fields = fields.to_vec();
        all_fields.push(Field { name: BATCH_ID.into(), data_type: DataType::String, required: true });
        all_fields.push(Field { name: ROW.into(), data_type: DataType::Integer, required: true });
        schema_of(&all_fields)
    }

    pub fn add_to(&mut self, rows: &RecordBatch, rows_before: u64) -> Result<RecordBatch> {
        let count = rows.num_rows();
        if self.batch_ids.len() < count {
            self.batch_ids = StringArray::new_repeated(self.batch_id, count);
        }
        let first_row = rows_before as i64 + 1;

        let mut columns = rows.columns().to_vec();
        columns.push(Arc::new(self.batch_ids.slice(0, count)));
        columns.push(Arc::new(Int64Array::from_iter_values(first_row..first_row + count as i64)));
        RecordBatch::try_new(Arc::clone(&self.schema), columns).map_err(io_error)
    }
}
