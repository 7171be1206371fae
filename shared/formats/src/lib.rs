//! Turns the bytes of a data file into rows of named cells. Everything streams, and nothing here knows of AWS.
//!
//! [`sniff()`] guesses how a file should be declared, and [`read_in_parts`] reads it as declared, on every
//! core. Each format has a folder that implements the trait `format::Format`, and `dispatch.rs` picks the format
//! for a file type. A compressed file is read through [`Unpacked`].

// The entry points, and the trait that stands between them and the formats.
mod dispatch;
mod format;
pub mod parallel;
mod pass;
mod read;
mod reshape;
mod rules;
mod sniff;
mod unpack;

// The formats.
mod csv;
mod excel;
pub mod json;
mod jsonl;
mod parquet;
mod xml;

// What goes into a reader, and what comes out.
mod chunk;
mod error;
mod input;
mod issue;
mod sample;
mod source;
mod table;

// The parts that several formats share.
pub mod currency;
mod encoding;
mod fields;
mod foreign;
mod grid;
pub mod iso;
mod label;
mod metered;
mod reader_limits;
mod record_path;
mod row_sink;
mod shared_file;
mod text;
mod text_pattern;

pub use chunk::{ColumnCells, Kind, Place, Row, RowChunk};
pub use error::{Error, ErrorKind, Position, Result, Unreadable};
pub use excel::{TEMPLATE_LISTS_SHEET, other_sheets_with_rows, other_sheets_with_tables, sheet_names};
pub use grid::is_generated_name;
pub use input::{Edited, Input, read_fully, spool};
pub use issue::{Issue, RowTally};
pub use label::Label;
pub use parallel::Parallelism;
pub use read::{Extent, read, read_in_parts};
pub use sample::contradicts_code_page;
pub use sniff::sniff;
pub use source::SourceFile;
pub use table::{RowLayout, RowSpan, Table, TotalCell};
pub use text_pattern::TextPattern;
pub use unpack::Unpacked;
