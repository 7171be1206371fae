//! Gathers rows of values into Arrow columns.

use std::sync::Arc;

use arrow_array::builder::{
    BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder, StringBuilder,
    Time64MicrosecondBuilder, TimestampMicrosecondBuilder,
};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Schema, SchemaRef};
use fleet_model::contract::{DataType, Field};
use jiff::civil::{Date, Time, date};

use super::{BATCH_ID, ROW, failed};
use crate::error::{Error, Result};
use crate::value::Value;

enum Builder {
    Text(StringBuilder),
    Integer(Int64Builder),
    Decimal(Decimal128Builder),
    Float(Float64Builder),
    Boolean(BooleanBuilder),
    Date(Date32Builder),
    Time(Time64MicrosecondBuilder),
    Timestamp(TimestampMicrosecondBuilder),
}

#[inline]
fn days(day: Date) -> i64 {
    day.duration_since(const { date(1970, 1, 1) }).as_secs() / 86_400
}

#[inline]
fn micros(time: Time) -> i64 {
    let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
    seconds * 1_000_000 + i64::from(time.subsec_nanosecond() / 1000)
}

#[cold]
fn wrong_type() -> Error {
    Error::Fault("a value was given to a Parquet column of another type".into())
}

impl Builder {
    fn new(data_type: DataType, rows: usize) -> Self {
        match data_type {
            DataType::String | DataType::Json => Self::Text(StringBuilder::with_capacity(rows, 16 * rows)),
            DataType::Integer => Self::Integer(Int64Builder::with_capacity(rows)),
            DataType::Decimal { precision, scale } => Self::Decimal(
                Decimal128Builder::with_capacity(rows)
                    .with_data_type(arrow_schema::DataType::Decimal128(precision, scale as i8)),
            ),
            DataType::Float => Self::Float(Float64Builder::with_capacity(rows)),
            DataType::Boolean => Self::Boolean(BooleanBuilder::with_capacity(rows)),
            DataType::Date => Self::Date(Date32Builder::with_capacity(rows)),
            DataType::Time => Self::Time(Time64MicrosecondBuilder::with_capacity(rows)),
            DataType::Timestamp => {
                Self::Timestamp(TimestampMicrosecondBuilder::with_capacity(rows).with_timezone("UTC"))
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, value: &Value) -> Result<()> {
        match (self, value) {
            (Self::Text(column), Value::Text(text) | Value::Json(text)) => column.append_value(text),
            (Self::Integer(column), Value::Integer(value)) => column.append_value(*value),
            (Self::Decimal(column), Value::Decimal(value)) => column.append_value(value.units),
            (Self::Float(column), Value::Float(value)) => column.append_value(*value),
            (Self::Boolean(column), Value::Boolean(value)) => column.append_value(*value),
            (Self::Date(column), Value::Date(day)) => column.append_value(days(*day) as i32),
            (Self::Time(column), Value::Time(time)) => column.append_value(micros(*time)),
            (Self::Timestamp(column), Value::Timestamp(at)) => {
                column.append_value(days(at.date()) * 86_400_000_000 + micros(at.time()));
            }
            (Self::Text(column), Value::Null) => column.append_null(),
            (Self::Integer(column), Value::Null) => column.append_null(),
            (Self::Decimal(column), Value::Null) => column.append_null(),
            (Self::Float(column), Value::Null) => column.append_null(),
            (Self::Boolean(column), Value::Null) => column.append_null(),
            (Self::Date(column), Value::Null) => column.append_null(),
            (Self::Time(column), Value::Null) => column.append_null(),
            (Self::Timestamp(column), Value::Null) => column.append_null(),
            _ => return Err(wrong_type()),
        }
        Ok(())
    }

    fn finish(&mut self) -> ArrayRef {
        match self {
            Self::Text(column) => Arc::new(column.finish()),
            Self::Integer(column) => Arc::new(column.finish()),
            Self::Decimal(column) => Arc::new(column.finish()),
            Self::Float(column) => Arc::new(column.finish()),
            Self::Boolean(column) => Arc::new(column.finish()),
            Self::Date(column) => Arc::new(column.finish()),
            Self::Time(column) => Arc::new(column.finish()),
            Self::Timestamp(column) => Arc::new(column.finish()),
        }
    }
}

/// Rows on their way into columns.
pub struct Columns {
    pub schema: SchemaRef,
    types: Vec<DataType>,
    builders: Vec<Builder>,
    /// Given when each row gets `_batch_id` and `_row` after its own values.
    batch_id: Option<String>,
    pub rows: u64,
    held_rows: usize,
    held_text: usize,
    most_rows: usize,
}

impl Columns {
    pub fn plain(fields: &[Field]) -> Self {
        let most_rows = (100_000 / fields.len().max(1)).clamp(1, 2048);
        let field = |field: &Field| {
            let arrow_type = Builder::new(field.data_type, 0).finish().data_type().clone();
            arrow_schema::Field::new(&field.name, arrow_type, !field.required)
        };
        Self {
            schema: Arc::new(Schema::new(fields.iter().map(field).collect::<Vec<_>>())),
            types: fields.iter().map(|field| field.data_type).collect(),
            builders: fields.iter().map(|field| Builder::new(field.data_type, most_rows)).collect(),
            batch_id: None,
            rows: 0,
            held_rows: 0,
            held_text: 0,
            most_rows,
        }
    }

    pub fn new(fields: &[Field], batch_id: &str) -> Self {
        let own = [(BATCH_ID, DataType::String), (ROW, DataType::Integer)];
        let own = own.map(|(name, data_type)| Field { name: name.into(), data_type, required: true });
        Self { batch_id: Some(batch_id.to_owned()), ..Self::plain(&[fields, &own].concat()) }
    }

    /// Each column gets one value before the row ends.
    #[inline(always)]
    pub fn push(&mut self, column: usize, value: &Value) -> Result<()> {
        if let Value::Text(text) | Value::Json(text) = value {
            self.held_text += text.len();
        }
        self.builders[column].push(value)
    }

    #[inline]
    pub fn end_row(&mut self) {
        (self.rows, self.held_rows) = (self.rows + 1, self.held_rows + 1);
        if let (Some(batch_id), [.., Builder::Text(id), Builder::Integer(row)]) =
            (&self.batch_id, &mut self.builders[..])
        {
            id.append_value(batch_id);
            row.append_value(self.rows as i64);
        }
    }

    pub fn is_full(&self) -> bool {
        self.held_rows == self.most_rows || self.held_text >= 1 << 20
    }

    pub fn take(&mut self) -> Result<RecordBatch> {
        (self.held_rows, self.held_text) = (0, 0);
        let renew = |(builder, data_type): (&mut Builder, &DataType)| {
            std::mem::replace(builder, Builder::new(*data_type, self.most_rows)).finish()
        };
        let arrays = self.builders.iter_mut().zip(&self.types).map(renew).collect();
        RecordBatch::try_new(self.schema.clone(), arrays).map_err(|error| failed(error.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_another_type_is_a_fault_and_not_a_null() {
        let field = Field { name: "count".into(), data_type: DataType::Integer, required: false };
        let mut columns = Columns::plain(&[field]);
        assert!(columns.push(0, &Value::Null).is_ok());
        assert!(matches!(columns.push(0, &Value::Text("1".into())), Err(Error::Fault(_))));
    }
}
