//! Reads back the Parquet files that Fleet writes, row by row.

use std::fs::File;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use fleet_formats::iso::{write_date, write_time, write_timestamp};
use fleet_formats::{Error, ErrorKind, Position, Result};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::builder::{EPOCH, MICROS_PER_DAY};
use super::error::io_error;

/// About this many bytes of values are read at once, within these numbers of rows.
const BYTES_PER_READ: i64 = 256 << 10;
const MIN_ROWS_PER_READ: i64 = 16;
const MAX_ROWS_PER_READ: i64 = 1024;

/// A stored value. Dates and timestamps count from the start of 1970 in UTC, and times from midnight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stored<'a> {
    Null,
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Boolean(bool),
    /// The number `units` / 10^`scale`.
    Decimal {
        units: i128,
        scale: u8,
    },
    Date {
        days: i32,
    },
    Time {
        micros: i64,
    },
    Timestamp {
        micros: i64,
    },
}

impl Stored<'_> {
    /// Writes a date, a time or a timestamp in its standard spelling, and nothing for any other value.
    pub fn write_moment(self, out: &mut Vec<u8>) {
        match self {
            Self::Date { days } => {
                write_date(after_epoch(i64::from(days).saturating_mul(MICROS_PER_DAY)).date(), out);
            }
            Self::Time { micros } => write_time(after_epoch(micros).time(), out),
            Self::Timestamp { micros } => write_timestamp(after_epoch(micros), out),
            _ => {}
        }
    }
}

/// Returns the number of rows that the file's footer states, without reading them.
pub fn count_rows(file: File) -> Result<u64> {
    Ok(count_rows_and_columns(file)?.0)
}

pub fn count_rows_and_columns(file: File) -> Result<(u64, u64)> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(io_error)?;
    Ok((reader.metadata().file_metadata().num_rows() as u64, reader.schema().fields().len() as u64))
}

/// Opens the file for reading a few rows at a time, and fewer if they are long.
pub(super) fn open_reader(file: File) -> Result<ParquetRecordBatchReader> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(io_error)?;
    let groups = builder.metadata().row_groups();
    let row_bytes = groups.iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
    let rows = (BYTES_PER_READ / row_bytes.unwrap_or(1).max(1)).clamp(MIN_ROWS_PER_READ, MAX_ROWS_PER_READ);
    builder.with_batch_size(rows as usize).build().map_err(io_error)
}

/// Calls `on_row` with each row of the file, in order.
pub fn scan(file: File, mut on_row: impl FnMut(&[Stored]) -> Result<()>) -> Result<()> {
    for rows in open_reader(file)? {
        let rows = rows.map_err(io_error)?;
        let width = rows.num_columns();
        let mut values = vec![Stored::Null; rows.num_rows() * width];
        for (index, column) in rows.columns().iter().enumerate() {
            read_column(column, values.iter_mut().skip(index).step_by(width))?;
        }
        values.chunks(width).try_for_each(&mut on_row)?;
    }
    Ok(())
}

/// Puts each of the column's values into the next of `cells`.
fn read_column<'a: 'c, 'c>(
    column: &'a ArrayRef,
    cells: impl Iterator<Item = &'c mut Stored<'a>>,
) -> Result<()> {
    match *column.data_type() {
        DataType::Utf8 => fill(cells, column.as_string::<i32>(), Stored::Text),
        DataType::Int64 => fill(cells, column.as_primitive::<Int64Type>(), Stored::Integer),
        DataType::Float64 => fill(cells, column.as_primitive::<Float64Type>(), Stored::Float),
        DataType::Boolean => fill(cells, column.as_boolean(), Stored::Boolean),
        DataType::Decimal128(_, scale) => fill(cells, column.as_primitive::<Decimal128Type>(), |units| {
            Stored::Decimal { units, scale: scale as u8 }
        }),
        DataType::Date32 => fill(cells, column.as_primitive::<Date32Type>(), |days| Stored::Date { days }),
        DataType::Time64(_) => {
            fill(cells, column.as_primitive::<Time64MicrosecondType>(), |micros| Stored::Time { micros });
        }
        DataType::Timestamp(..) => {
            fill(cells, column.as_primitive::<TimestampMicrosecondType>(), |micros| Stored::Timestamp {
                micros,
            });
        }
        ref other => {
            let message =
                format!("The Parquet file has a column of type {other}, which Fleet does not write.");
            return Err(Error::unreadable(ErrorKind::Unsupported, Position::WholeFile, message));
        }
    }
    Ok(())
}

fn fill<'a: 'c, 'c, T>(
    cells: impl Iterator<Item = &'c mut Stored<'a>>,
    values: impl IntoIterator<Item = Option<T>>,
    stored: impl Fn(T) -> Stored<'a>,
) {
    for (cell, value) in cells.zip(values) {
        *cell = value.map_or(Stored::Null, &stored);
    }
}

pub(super) fn after_epoch(micros: i64) -> DateTime {
    EPOCH.at(0, 0, 0, 0).saturating_add(SignedDuration::from_micros(micros))
}
