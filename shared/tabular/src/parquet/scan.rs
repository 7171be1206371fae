//! Reads back the Parquet files that Fleet writes, row by row.

use std::fs::File;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::failed;
use crate::error::{Result, unreadable};
use crate::value::temporal::{write_date, write_time, write_timestamp};

/// A stored value. Decimals, dates and times are text, in their standard spellings.
#[derive(Debug, Clone, PartialEq)]
pub enum Stored {
    Null,
    Text(String),
    Integer(i64),
    Float(f64),
    Boolean(bool),
}

pub fn count_rows(file: File) -> Result<u64> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(failed)?;
    Ok(reader.metadata().file_metadata().num_rows() as u64)
}

pub fn scan(file: File, mut each: impl FnMut(&[Stored]) -> Result<()>) -> Result<()> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).and_then(|b| b.with_batch_size(256).build());
    let mut row = Vec::new();
    for batch in reader.map_err(failed)? {
        let batch = batch.map_err(|error| failed(error.into()))?;
        for index in 0..batch.num_rows() {
            row.clear();
            for column in batch.columns() {
                row.push(stored(column, index)?);
            }
            each(&row)?;
        }
    }
    Ok(())
}

fn stored(column: &ArrayRef, index: usize) -> Result<Stored> {
    let temporal = |micros: i64, write: fn(DateTime, &mut Vec<u8>)| {
        let mut text = Vec::new();
        write(date(1970, 1, 1).at(0, 0, 0, 0).saturating_add(SignedDuration::from_micros(micros)), &mut text);
        Stored::Text(String::from_utf8_lossy(&text).into_owned())
    };
    Ok(match column.data_type() {
        _ if column.is_null(index) => Stored::Null,
        DataType::Utf8 => Stored::Text(column.as_string::<i32>().value(index).to_owned()),
        DataType::Int64 => Stored::Integer(column.as_primitive::<Int64Type>().value(index)),
        DataType::Float64 => Stored::Float(column.as_primitive::<Float64Type>().value(index)),
        DataType::Boolean => Stored::Boolean(column.as_boolean().value(index)),
        DataType::Decimal128(..) => {
            Stored::Text(column.as_primitive::<Decimal128Type>().value_as_string(index))
        }
        DataType::Date32 => {
            let days = i64::from(column.as_primitive::<Date32Type>().value(index));
            temporal(days.saturating_mul(86_400_000_000), |at, out| write_date(at.date(), out))
        }
        DataType::Time64(_) => {
            temporal(column.as_primitive::<Time64MicrosecondType>().value(index), |at, out| {
                write_time(at.time(), out)
            })
        }
        DataType::Timestamp(..) => {
            temporal(column.as_primitive::<TimestampMicrosecondType>().value(index), write_timestamp)
        }
        other => {
            return unreadable(format!(
                "The Parquet file has a column of type {other}, which Fleet does not write."
            ));
        }
    })
}
