//! Picks the format for a file type. This is the only file that names every format.

use fleet_model::FileType;

use crate::csv::Csv;
use crate::excel::Excel;
use crate::format::Format;
use crate::json::Json;
use crate::jsonl::JsonLines;
use crate::parquet::Parquet;
use crate::xml::Xml;

pub fn format_of(file_type: FileType) -> &'static dyn Format {
    match file_type {
        FileType::Csv => &Csv,
        FileType::Excel => &Excel,
        FileType::Json => &Json,
        FileType::Jsonl => &JsonLines,
        FileType::Xml => &Xml,
        FileType::Parquet => &Parquet,
    }
}
