//! Reads the records at one path of a JSON document, and notes what else the document holds.

use fleet_model::Parsing;
use fleet_model::names::quoted;

use super::records::{RecordReader, RecordState};
use super::walk::{Visit, Visitor, Walk};
use crate::error::Result;
use crate::issue::Issue;
use crate::pass::PartReader;
use crate::record_path::{OutsidePaths, is_within};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text::Cursor;

pub struct DocumentReader<'a> {
    parsing: &'a Parsing,
    record_path: &'a str,
    walk: Walk,
    records: RecordReader,
    surroundings: Surroundings,
}

/// What a document holds besides its records.
#[derive(Clone, Default, PartialEq)]
pub struct Surroundings {
    outside: OutsidePaths,
    /// The length of the deepest path that the document has on the way to its records. If there are no records,
    /// what is there tells an empty list from a document of another shape.
    nearest_path_length: usize,
    /// Whether a value at that path is a list in which the records would be.
    is_nearest_a_record_list: bool,
}

impl<'a> DocumentReader<'a> {
    pub fn new(source: SourceFile<'a>, record_path: &'a str) -> Self {
        let rows = RowSink::new(source.contract).with_record_numbers();
        Self {
            parsing: source.parsing,
            record_path,
            walk: Walk::default(),
            records: RecordReader::new(source, rows),
            surroundings: Surroundings::default(),
        }
    }
}

impl PartReader for DocumentReader<'_> {
    type State = (Walk, RecordState, Surroundings);

    fn state(&self) -> Option<Self::State> {
        Some((self.walk.clone(), self.records.state(), self.surroundings.clone()))
    }

    fn fork(&self) -> Self {
        Self {
            walk: self.walk.clone(),
            records: self.records.fork(),
            surroundings: self.surroundings.clone(),
            ..*self
        }
    }

    fn read(&mut self, text: &mut Cursor) -> Result<()> {
        let mut visitor = RecordVisitor {
            // The record path `/` is the document itself, which the walk calls by the empty path.
            record_path: if self.record_path == "/" { "" } else { self.record_path },
            records: &mut self.records,
            surroundings: &mut self.surroundings,
        };
        self.walk.run(text, &mut visitor)
    }

    fn rows(&mut self) -> &mut RowSink {
        &mut self.records.rows
    }

    fn finish(self, mut issues: Vec<Issue>) -> Result<Table> {
        let mut missing_records = None;
        if self.records.rows.row_count() == 0 && !self.surroundings.is_nearest_a_record_list {
            missing_records = Some(format!(
                "it has nothing at {}, where even a file with no records has an empty list",
                quoted(self.record_path)
            ));
        }
        self.surroundings.outside.report(self.record_path, &mut issues);

        let parsing = Parsing { record_path: Some(self.record_path.to_owned()), ..self.parsing.clone() };
        let table = self.records.finish(parsing, issues)?;
        Ok(Table { missing_records, ..table })
    }
}

struct RecordVisitor<'a> {
    record_path: &'a str,
    records: &'a mut RecordReader,
    surroundings: &'a mut Surroundings,
}

impl Visitor for RecordVisitor<'_> {
    #[inline]
    fn visit(&mut self, path: &str, first_byte: u8, text: &mut Cursor, depth_left: usize) -> Result<Visit> {
        if path == self.record_path {
            let is_read = self.records.read(text, depth_left)?;
            return Ok(if is_read { Visit::Consumed } else { Visit::NeedsMoreText });
        }

        if is_within(self.record_path, path) {
            let is_record_list = first_byte == b'[' && self.record_path[path.len()..].starts_with("/*");
            self.surroundings.note_value_on_the_way(path, is_record_list);
        }
        if !matches!(first_byte, b'{' | b'[') {
            self.surroundings.outside.add(path);
        }
        Ok(Visit::Continue)
    }
}

impl Surroundings {
    /// Notes a value at `path`, which is a part of the record path.
    fn note_value_on_the_way(&mut self, path: &str, is_record_list: bool) {
        if path.len() > self.nearest_path_length {
            self.nearest_path_length = path.len();
            self.is_nearest_a_record_list = is_record_list;
        } else if path.len() == self.nearest_path_length {
            self.is_nearest_a_record_list |= is_record_list;
        }
    }
}
