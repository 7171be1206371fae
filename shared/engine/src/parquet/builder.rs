//! Builds one Arrow column from typed values.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{
    BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder, StringBuilder,
    Time64MicrosecondBuilder, TimestampMicrosecondBuilder,
};
use fleet_formats::{Error, Result};
use fleet_model::contract::DataType;
use jiff::civil::{Date, Time, date};

use crate::value::Value;

/// Parquet counts dates and timestamps from the start of this day.
pub const EPOCH: Date = date(1970, 1, 1);
pub const MICROS_PER_DAY: i64 = SECONDS_PER_DAY * MICROS_PER_SECOND;
const SECONDS_PER_DAY: i64 = 86_400;
const MICROS_PER_SECOND: i64 = 1_000_000;
/// The room that a text column reserves for each row. It grows if it needs more.
const RESERVED_TEXT_BYTES: usize = 16;

pub enum ColumnBuilder {
    Text(StringBuilder),
    Integer(Int64Builder),
    Decimal(Decimal128Builder),
    Float(Float64Builder),
    Boolean(BooleanBuilder),
    Date(Date32Builder),
    Time(Time64MicrosecondBuilder),
    Timestamp(TimestampMicrosecondBuilder),
}

impl ColumnBuilder {
    pub fn with_capacity(data_type: DataType, rows: usize) -> Self {
        match data_type {
            DataType::String | DataType::Json => {
                Self::Text(StringBuilder::with_capacity(rows, RESERVED_TEXT_BYTES * rows))
            }
            DataType::Integer => Self::Integer(Int64Builder::with_capacity(rows)),
            DataType::Decimal { precision, scale } => {
                let decimal_type = arrow_schema::DataType::Decimal128(precision, scale as i8);
                Self::Decimal(Decimal128Builder::with_capacity(rows).with_data_type(decimal_type))
            }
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
    pub fn push(&mut self, value: &Value) -> Result<()> {
        match (self, value) {
            (Self::Text(column), Value::Text(text) | Value::Json(text)) => column.append_value(text),
            (Self::Integer(column), Value::Integer(value)) => column.append_value(*value),
            (Self::Decimal(column), Value::Decimal(value)) => column.append_value(value.units),
            (Self::Float(column), Value::Float(value)) => column.append_value(*value),
            (Self::Boolean(column), Value::Boolean(value)) => column.append_value(*value),
            (Self::Date(column), Value::Date(day)) => column.append_value(days_since_epoch(*day) as i32),
            (Self::Time(column), Value::Time(time)) => column.append_value(micros_since_midnight(*time)),
            (Self::Timestamp(column), Value::Timestamp(timestamp)) => {
                let midnight = days_since_epoch(timestamp.date()) * MICROS_PER_DAY;
                column.append_value(midnight + micros_since_midnight(timestamp.time()));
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

    pub fn finish(&mut self) -> ArrayRef {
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

/// The Arrow type in which a field is stored. It is taken from an empty column, so that the schema cannot
/// differ from what the builder makes.
pub fn arrow_type(data_type: DataType) -> arrow_schema::DataType {
    let empty_column = ColumnBuilder::with_capacity(data_type, 0).finish();
    empty_column.data_type().clone()
}

#[inline]
fn days_since_epoch(day: Date) -> i64 {
    day.duration_since(EPOCH).as_secs() / SECONDS_PER_DAY
}

#[inline]
fn micros_since_midnight(time: Time) -> i64 {
    let minutes = i64::from(time.hour()) * 60 + i64::from(time.minute());
    let seconds = minutes * 60 + i64::from(time.second());
    seconds * MICROS_PER_SECOND + i64::from(time.subsec_nanosecond() / 1000)
}

#[cold]
fn wrong_type() -> Error {
    Error::Fault("a value was given to a Parquet column of another type".into())
}
