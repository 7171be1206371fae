//! Reads the records at one path of a JSON document, and notes what else the document holds.

use fleet_model::Parsing;
use fleet_model::names::quoted;

use super::records::RecordReader;
use super::walk::{Visit, Visitor, walk};
use crate::chunk::Place;
use crate::error::Result;
use crate::record_path::{OutsidePaths, is_within};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text_window::TextWindow;

pub fn read(source: SourceFile, record_path: String, rows: RowSink) -> Result<Table> {
    let mut text = TextWindow::open(source.input.stream()?, source.parsing)?;
    let mut reader = DocumentReader {
        records: RecordReader::new(source.contract, rows),
        // The record path `/` is the document itself, which the walk calls by the empty path.
        record_path: if record_path == "/" { "" } else { record_path.as_str() },
        outside: OutsidePaths::default(),
        nearest: NearestValue::default(),
    };
    walk(&mut text, &mut reader)?;
    let DocumentReader { records, outside, nearest, .. } = reader;

    let mut missing_records = None;
    if records.count() == 0 && !nearest.is_record_list {
        missing_records = Some(format!(
            "it has nothing at {}, where even a file with no records has an empty list",
            quoted(&record_path)
        ));
    }
    let mut issues = text.issues();
    outside.report(&record_path, &mut issues);

    let parsing = Parsing { record_path: Some(record_path), ..source.parsing.clone() };
    let table = records.finish(parsing, issues)?;
    Ok(Table { missing_records, ..table })
}

struct DocumentReader<'a> {
    records: RecordReader,
    record_path: &'a str,
    outside: OutsidePaths,
    nearest: NearestValue,
}

/// The deepest place that the document has on the way to its records. If there are no records, it tells an
/// empty list from a document of another shape.
#[derive(Default)]
struct NearestValue {
    path_length: usize,
    /// Whether a value at that place is a list in which the records would be.
    is_record_list: bool,
}

impl Visitor for DocumentReader<'_> {
    fn visit(
        &mut self,
        path: &str,
        first_byte: u8,
        text: &mut TextWindow,
        depth_left: usize,
    ) -> Result<Visit> {
        if path == self.record_path {
            let place = Place { row: text.line(), record: Some(self.records.count() + 1) };
            self.records.read(text, place, depth_left)?;
            return Ok(Visit::Consumed);
        }

        if is_within(self.record_path, path) {
            self.note_value_on_the_way(path, first_byte);
        }
        if !matches!(first_byte, b'{' | b'[') {
            self.outside.add(path);
        }
        Ok(Visit::Continue)
    }
}

impl DocumentReader<'_> {
    /// Notes a value at `path`, which is a part of the record path.
    fn note_value_on_the_way(&mut self, path: &str, first_byte: u8) {
        let is_record_list = first_byte == b'[' && self.record_path[path.len()..].starts_with("/*");
        if path.len() > self.nearest.path_length {
            self.nearest = NearestValue { path_length: path.len(), is_record_list };
        } else if path.len() == self.nearest.path_length {
            self.nearest.is_record_list |= is_record_list;
        }
    }
}
