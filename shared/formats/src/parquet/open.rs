//! Opens a Parquet file within the limits, and chooses the forms in which its values are decoded.

use std::fmt::Display;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use fleet_model::limits;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;

use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::too_many_columns;

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";

/// A file ends with the length of its footer, and the magic word.
const TAIL_BYTES: usize = 8;

const MAX_BATCH_ROWS: u64 = 1024;

/// About how much memory one batch of rows may take, and how much one decoded value does.
const BATCH_BYTES: u64 = 4 << 20;
const BYTES_PER_VALUE: u64 = 16;

/// Text may start with the magic word too, but a byte that is not printable soon follows it in Parquet.
pub fn has_signature(head: &[u8]) -> bool {
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    (head.starts_with(MAGIC) || head.starts_with(ENCRYPTED_MAGIC)) && head.iter().take(64).any(is_binary)
}

pub struct Opened {
    pub batches: ParquetRecordBatchReader,
    /// A batch that has the file's columns, and none of its rows.
    pub no_rows: RecordBatch,
    /// How many rows the file says that it has.
    pub row_count: u64,
}

pub fn open(file: File) -> Result<Opened> {
    let file_bytes = file.metadata()?.len();
    check_tail(&file, file_bytes)?;
    // The types that one library notes for itself are ignored, so a file reads the same whoever wrote it.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let found = ArrowReaderMetadata::load(&file, options.clone()).map_err(damaged)?;
    let metadata = found.metadata();
    let leaves = metadata.file_metadata().schema_descr().columns();
    if leaves.len() > limits::COLUMNS {
        return Err(too_many_columns());
    }

    // The reader would silently stop at the footer's count.
    let group_rows =
        metadata.row_groups().iter().fold(0_i64, |sum, group| sum.saturating_add(group.num_rows()));
    let row_count = metadata.file_metadata().num_rows();
    if group_rows != row_count {
        return Err(damaged(format!(
            "it says that it has {row_count} rows, but its row groups have {group_rows}"
        )));
    }

    let schema = Arc::new(Schema::new(decoded_fields(found.schema().fields(), &mut leaves.iter())));
    let batch_rows = rows_per_batch(metadata, file_bytes)?;
    let options = options.with_schema(Arc::clone(&schema));
    let metadata = ArrowReaderMetadata::try_new(Arc::clone(metadata), options).map_err(damaged)?;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    let batches = builder.with_batch_size(batch_rows).build().map_err(damaged)?;
    Ok(Opened { batches, no_rows: RecordBatch::new_empty(schema), row_count: row_count.unsigned_abs() })
}

fn check_tail(file: &File, file_bytes: u64) -> Result<()> {
    let mut tail = [0; TAIL_BYTES];
    if let Some(start) = file_bytes.checked_sub(TAIL_BYTES as u64) {
        file.read_exact_at(&mut tail, start)?;
    }
    let [a, b, c, d, magic @ ..] = tail;
    if magic == ENCRYPTED_MAGIC {
        return Err(refusal(ErrorKind::Unsupported, "The Parquet file is encrypted. Send it without that."));
    }
    if magic != MAGIC {
        let message = "The file does not end as a Parquet file does. It is cut short, or of another type.";
        return Err(refusal(ErrorKind::Damaged, message));
    }
    if u64::from(u32::from_le_bytes([a, b, c, d])) > limits::PARQUET_FOOTER_BYTES {
        let limit = limits::describe(limits::PARQUET_FOOTER_BYTES);
        let message =
            format!("The Parquet file's footer is over the limit of {limit}. Write larger row groups.");
        return Err(refusal(ErrorKind::OverLimit, &message));
    }
    Ok(())
}

/// Goes by the sizes that the footer lists, and refuses a file whose rows or whose whole are too large by them.
fn rows_per_batch(metadata: &ParquetMetaData, file_bytes: u64) -> Result<usize> {
    let mut inflated_bytes = 0_u64;
    let mut row_bytes = 1;
    for group in metadata.row_groups() {
        let mut group_bytes = 0_u64;
        for column in group.columns() {
            let stored = column.uncompressed_size().unsigned_abs();
            let decoded = column.num_values().unsigned_abs().saturating_mul(BYTES_PER_VALUE);
            inflated_bytes = inflated_bytes.saturating_add(stored);
            group_bytes = group_bytes.saturating_add(stored.max(decoded));
        }
        row_bytes = row_bytes.max(group_bytes / group.num_rows().unsigned_abs().max(1));
    }

    let max_bytes = limits::TEXT_EXPANSION.allowed_for(file_bytes);
    if inflated_bytes > max_bytes {
        let limit = limits::describe(max_bytes);
        let message =
            format!("The Parquet file inflates to more than {limit}, which is the limit for its size.");
        return Err(refusal(ErrorKind::OverLimit, &message));
    }
    // An item of a list takes at least two bytes as JSON.
    if row_bytes > limits::RECORD_BYTES as u64 / 2 * BYTES_PER_VALUE {
        let limit = limits::describe(limits::RECORD_BYTES as u64);
        let message = format!("The Parquet file's rows are longer than {limit}, which is the limit.");
        return Err(refusal(ErrorKind::OverLimit, &message));
    }
    Ok((BATCH_BYTES / row_bytes).clamp(1, MAX_BATCH_ROWS) as usize)
}

/// `leaves` gives the file's own description of each column that is not nested, in order.
fn decoded_fields(fields: &Fields, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> Fields {
    fields.iter().map(|field| decoded_field(field, leaves)).collect()
}

fn decoded_field(field: &FieldRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(decoded_fields(fields, leaves)),
        DataType::List(item) => DataType::List(decoded_field(item, leaves)),
        DataType::Map(entry, is_sorted) => DataType::Map(decoded_field(entry, leaves), *is_sorted),
        plain => match (plain, leaves.next().map(|leaf| leaf.physical_type())) {
            // A view does not copy a long text for each of the rows that share it.
            (DataType::Utf8, _) => DataType::Utf8View,
            (DataType::Binary, _) => DataType::BinaryView,
            // As nanoseconds, these old timestamps would overflow after the year 2262.
            (_, Some(PhysicalType::INT96)) => DataType::Timestamp(TimeUnit::Microsecond, None),
            _ => plain.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

pub fn damaged(problem: impl Display) -> Error {
    refusal(ErrorKind::Damaged, &format!("The Parquet file is damaged, or cannot be decoded: {problem}."))
}

fn refusal(kind: ErrorKind, message: &str) -> Error {
    Error::unreadable(kind, Position::WholeFile, message)
}
