//! Writes normalized records as Parquet, in the types of their fields.

mod columns;
mod pages;
mod records;
mod scan;

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use fleet_model::contract::{Column, Field};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::Input;
use crate::error::{Error, Result, unreadable};
use crate::relay::{Outlet, relay};
use crate::value::Value;
use columns::Columns;
pub use scan::{Stored, count_rows, scan};

pub const BATCH_ID: &str = "_batch_id";
/// A record's number within its batch, from 1.
pub const ROW: &str = "_row";

/// A row group up to this size waits in memory, and a larger one on disk.
const HELD_BYTES: usize = 24 << 20;
/// What describes each column of each row group is held until the footer, so a wide table has few groups.
const GROUP_BYTES_PER_COLUMN: usize = 256 << 10;
/// Shared by the pages that are being filled, one for each column.
const OPEN_PAGES_BYTES: usize = 6 << 20;
/// Beyond this many columns, a dictionary for each would take more memory than a row group.
const MOST_DICTIONARIES: usize = 200;

/// What `""` stands for in a text or JSON field of the records.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EmptyString {
    /// Validation writes null for an empty cell, so an empty string is a value that the contract asked for.
    IsValue,
    /// An extractor passes on what it was given, where an empty string means that there is no value.
    IsNull,
}

/// Converts JSON Lines whose keys are the fields' names. Returns the number of rows. A value that
/// does not fit its field is an error, since no source is trusted to have checked.
pub fn from_records(
    records: &dyn Input,
    fields: &[Field],
    empty_string: EmptyString,
    batch_id: &str,
    out: impl Write + Send,
) -> Result<u64> {
    let mut columns = Columns::new(fields, batch_id);
    let mut writer = Writer::new(out, columns.schema.clone())?;
    let produce = |outlet: Outlet<RecordBatch>| {
        let mut reader = records::Records::new(fields, empty_string);
        let send_if_full = |columns: &mut Columns| {
            if columns.is_full() { outlet.send(columns.take()?).map(drop) } else { Ok(()) }
        };
        relay(
            |lines| records::split_lines(records.stream()?, lines),
            |lines| reader.read(lines, &mut columns, send_if_full),
        )?;
        outlet.send(columns.take()?)?;
        Ok(columns.rows)
    };
    let rows = relay(produce, |batch| writer.write(batch))?;
    writer.close()?;
    Ok(rows)
}

/// Writes rows of text in the standard spellings, with the fields as their only columns.
pub struct TableWriter<W: Write + Send> {
    converters: Vec<crate::value::Converter>,
    columns: Columns,
    writer: Writer<W>,
}

impl<W: Write + Send> TableWriter<W> {
    pub fn new(fields: &[Field], out: W) -> Result<Self> {
        let converter =
            |field: &Field| crate::value::Converter::compile(&Column::new("", "", field.data_type), true).0;
        let columns = Columns::plain(fields);
        Ok(Self {
            converters: fields.iter().map(converter).collect(),
            writer: Writer::new(out, columns.schema.clone())?,
            columns,
        })
    }

    pub fn push(&mut self, cells: &[Option<String>]) -> Result<()> {
        for (index, (converter, cell)) in self.converters.iter().zip(cells).enumerate() {
            let value = cell
                .as_deref()
                .map_or(Ok(Value::Null), |text| converter.convert_stored(crate::Kind::Number, text));
            let value = value.or_else(|breach| unreadable(format!("a stored value {}", breach.problem)))?;
            self.columns.push(index, &value)?;
        }
        self.columns.end_row();
        if self.columns.is_full() { self.writer.write(&self.columns.take()?) } else { Ok(()) }
    }

    pub fn close(mut self) -> Result<()> {
        self.writer.write(&self.columns.take()?)?;
        self.writer.close()
    }
}

struct Writer<W: Write + Send>(ArrowWriter<W>);

fn failed(error: ParquetError) -> Error {
    Error::Io(io::Error::other(error))
}

impl<W: Write + Send> Writer<W> {
    fn new(out: W, schema: SchemaRef) -> Result<Self> {
        let width = schema.fields().len().max(1);
        let is_narrow = width <= MOST_DICTIONARIES;
        let group_bytes = HELD_BYTES.max(width * GROUP_BYTES_PER_COLUMN);
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_bytes(Some(group_bytes))
            .set_dictionary_enabled(is_narrow)
            // A column with many distinct values soon gives up its dictionary, which only costs time.
            .set_dictionary_page_size_limit(32 << 10)
            .set_data_page_size_limit((OPEN_PAGES_BYTES / width).min(256 << 10))
            .set_statistics_enabled(if is_narrow {
                EnabledStatistics::Chunk
            } else {
                EnabledStatistics::None
            })
            .set_offset_index_disabled(true);
        // Finding the least and greatest text is slow, and seldom lets a query skip a row group.
        for field in schema.fields().iter().filter(|field| field.data_type().is_string()) {
            let path = field.name().as_str().into();
            properties = properties.set_column_statistics_enabled(path, EnabledStatistics::None);
        }
        let mut options =
            ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        if group_bytes > HELD_BYTES {
            options = options.with_page_store_factory(Arc::new(pages::OnDisk::default()));
        }
        ArrowWriter::try_new_with_options(out, schema, options).map(Self).map_err(failed)
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.0.write(batch).map_err(failed)
    }

    fn close(self) -> Result<()> {
        self.0.close().map(drop).map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::DataType;

    use super::*;

    #[test]
    fn a_wide_row_group_grows_on_disk_and_not_in_memory() {
        let field =
            |number| Field { name: format!("c{number}"), data_type: DataType::String, required: true };
        let mut table = TableWriter::new(&(0..1500).map(field).collect::<Vec<_>>(), io::sink()).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let row = vec![Some((0..5000).map(|_| random.alphanumeric()).collect()); 1500];
        (0..5).for_each(|_| table.push(&row).unwrap());
        let writer = &table.writer.0;
        assert!(writer.in_progress_size() > HELD_BYTES && writer.memory_size() < HELD_BYTES);
    }
}
