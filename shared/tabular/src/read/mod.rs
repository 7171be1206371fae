//! Turns a file of any of the five types into rows of named cells.

mod csv;
mod delimiter;
mod encoding;
mod excel;
mod fields;
mod grid;
mod json;
mod record_path;
mod rows;
mod sniff;
mod text;
mod xml;

use fleet_model::contract::Contract;
use fleet_model::{FileType, Parsing};

pub(crate) use json::compact as compact_json;
pub(crate) use json::scan::{self, first_special};
pub use sniff::sniff;

use crate::batch::Batch;
use crate::error::Result;
use crate::relay::relay;
use crate::{Input, Issue};
use rows::Rows;

/// A file and how to read it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub input: &'a dyn Input,
    pub parsing: &'a Parsing,
    /// Pins what would otherwise be worked out from the file: where the records are, which nested
    /// values stay whole, and which empty columns count.
    pub contract: Option<&'a Contract>,
}

/// What is known of a file once all of it has been read.
#[derive(Debug)]
pub struct Table {
    /// The declared rules, with the record path and margin that were used.
    pub parsing: Parsing,
    /// In order, each with the number that its cells carry.
    pub columns: Vec<(usize, String)>,
    pub rows: u64,
    pub issues: Vec<Issue>,
}

/// Reads on another thread, and gives each batch to `consume` in order.
pub fn read(source: Source, consume: impl FnMut(&Batch) -> Result<()>) -> Result<Table> {
    let produce = |outlet| {
        let rows = Rows::new(outlet);
        match source.parsing.file_type {
            FileType::Csv => csv::read(source, rows),
            FileType::Excel => excel::read(source, rows),
            FileType::Json => json::read_document(source, rows),
            FileType::Jsonl => json::read_lines(source, rows),
            FileType::Xml => xml::read(source, rows),
        }
    };
    relay(produce, consume)
}
