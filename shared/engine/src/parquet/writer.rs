//! Sets up a Parquet writer whose memory stays bounded however wide the table is.

use std::io::Write;
use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use fleet_formats::Result;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::error::io_error;
use super::pages::DiskPageStoreFactory;

/// A row group up to this size waits in memory until it is complete. A larger one waits on disk.
pub const MAX_GROUP_BYTES_IN_MEMORY: usize = 24 << 20;
/// The metadata of each column of each row group stays in memory until the footer is written. A wide table
/// therefore gets larger row groups, so that it has fewer.
const GROUP_BYTES_PER_COLUMN: usize = 256 << 10;
/// Each column has one page that is being filled, and those pages share this much memory.
const OPEN_PAGES_BYTES: usize = 6 << 20;
const MAX_PAGE_BYTES: usize = 256 << 10;
/// The limit is low so that a column with many distinct values soon gives up its dictionary, which would
/// only cost time.
const MAX_DICTIONARY_BYTES: usize = 32 << 10;
/// Beyond this many columns, a dictionary for each would take more memory than a row group. Such a table gets
/// no dictionaries and no statistics.
const MAX_COLUMNS_WITH_DICTIONARIES: usize = 200;

/// Returns the size at which a row group of such a table ends.
pub fn group_bytes(schema: &Schema) -> usize {
    MAX_GROUP_BYTES_IN_MEMORY.max(schema.fields().len() * GROUP_BYTES_PER_COLUMN)
}

pub fn new_writer<W: Write + Send>(out: W, schema: SchemaRef) -> Result<ArrowWriter<W>> {
    let column_count = schema.fields().len().max(1);
    let group_bytes = group_bytes(&schema);

    let properties = writer_properties(&schema, column_count, group_bytes);
    let mut options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    if group_bytes > MAX_GROUP_BYTES_IN_MEMORY {
        options = options.with_page_store_factory(Arc::new(DiskPageStoreFactory::default()));
    }
    ArrowWriter::try_new_with_options(out, schema, options).map_err(io_error)
}

fn writer_properties(schema: &Schema, column_count: usize, group_bytes: usize) -> WriterProperties {
    let is_narrow = column_count <= MAX_COLUMNS_WITH_DICTIONARIES;
    let statistics = if is_narrow { EnabledStatistics::Chunk } else { EnabledStatistics::None };
    let page_bytes = (OPEN_PAGES_BYTES / column_count).min(MAX_PAGE_BYTES);

    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_bytes(Some(group_bytes))
        .set_dictionary_enabled(is_narrow)
        .set_dictionary_page_size_limit(MAX_DICTIONARY_BYTES)
        .set_data_page_size_limit(page_bytes)
        .set_statistics_enabled(statistics)
        .set_offset_index_disabled(true);

    // Finding the least and greatest text is slow, and seldom lets a query skip a row group.
    for field in schema.fields().iter() {
        if field.data_type().is_string() {
            let path = field.name().as_str().into();
            properties = properties.set_column_statistics_enabled(path, EnabledStatistics::None);
        }
    }
    properties.build()
}
