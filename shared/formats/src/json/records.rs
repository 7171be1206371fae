//! Flattens JSON objects into rows, with a column for each nested key.

use fleet_model::{Parsing, limits};

use super::scan::{Scan, Scanner, Stop};
use super::stream::scan;
use super::strings::{strip_space, unescape};
use crate::chunk::Kind;
use crate::error::Result;
use crate::fields::{FieldTree, ROOT};
use crate::issue::Issue;
use crate::reader_limits::record_too_long;
use crate::row_sink::{ColumnCounts, RowSink};
use crate::source::SourceFile;
use crate::table::Table;
use crate::text::{Cursor, Part};

pub struct RecordReader {
    pub rows: RowSink,
    fields: FieldTree,
    /// Where the record that is being read starts within its part.
    record_start: usize,
}

/// Fields are only ever added, so a reader and its fork know the same ones as long as these counts agree.
#[derive(PartialEq)]
pub struct RecordState {
    fields: usize,
    columns: ColumnCounts,
}

impl RecordReader {
    pub fn new(source: SourceFile, rows: RowSink) -> Self {
        Self { rows, fields: FieldTree::new(source, &[]), record_start: 0 }
    }

    pub fn state(&self) -> RecordState {
        RecordState { fields: self.fields.field_count(), columns: self.rows.column_counts() }
    }

    pub fn fork(&self) -> Self {
        Self { rows: self.rows.fork(), fields: self.fields.clone(), record_start: 0 }
    }

    /// Reads the next value of `text` as one row, or returns false if the text holds only its start. The value may
    /// nest `depth_left` levels.
    #[inline]
    pub fn read(&mut self, text: &mut Cursor, depth_left: usize) -> Result<bool> {
        let line = text.line();
        self.record_start = text.index();
        let Some(fault) = scan(text, |scanner| self.read_record(scanner, depth_left))? else {
            self.rows.discard_open_row();
            return Ok(false);
        };
        self.rows.end_row(line, fault)?;
        self.rows.check_text_expansion(text.offset())?;
        Ok(true)
    }

    /// Reads an object that is no part of the file's text as one row, which is malformed if there is a `fault`.
    pub fn read_own_text(&mut self, object: &Part, fault: Option<String>) -> Result<()> {
        let mut text = object.cursor();
        let line = text.line();
        self.record_start = self.rows.add_text_for_cells(&object.text);
        let read = scan(&mut text, |scanner| self.read_record(scanner, limits::NESTING))?;
        self.rows.end_row(line, fault.or(read.ok_or_else(|| record_too_long(line))?))
    }

    pub fn finish(self, parsing: Parsing, issues: Vec<Issue>) -> Result<Table> {
        let columns = self.fields.columns(&self.rows);
        self.rows.finish(parsing, columns, issues)
    }

    /// Pushes a record's cells, and returns the row's fault if it has one.
    #[inline]
    fn read_record(&mut self, scanner: &mut Scanner, depth_left: usize) -> Scan<Option<String>> {
        if scanner.peek()? != b'{' {
            scanner.value(depth_left)?;
            return Ok(Some("it is not an object".to_owned()));
        }
        self.read_object(scanner, ROOT, depth_left)?;
        Ok(None)
    }

    fn read_object(&mut self, scanner: &mut Scanner, parent: usize, depth_left: usize) -> Scan<()> {
        let depth_left = depth_left.checked_sub(1).ok_or(Stop::TooDeep)?;
        let mut previous = None;
        loop {
            let mut next = self.take_expected_key(scanner, parent, previous);
            if next.is_none() {
                next = self.read_key(scanner, parent, previous)?;
            }
            let Some(field) = next else {
                return Ok(());
            };
            self.read_value(scanner, field, depth_left)?;
            previous = Some(field);
        }
    }

    /// Moves up to the next value in one comparison, if the text before it is the same as last time. This is
    /// the fast path, and returns the value's field.
    #[inline(always)]
    fn take_expected_key(
        &self,
        scanner: &mut Scanner,
        parent: usize,
        previous: Option<usize>,
    ) -> Option<usize> {
        let guess = self.fields.expected(parent, previous)?;
        let field = self.fields.get(guess);
        if field.prefix_follows == previous && scanner.take_label(&field.prefix) { Some(guess) } else { None }
    }

    /// Reads up to the next value and returns its field, or else reads past the object's end.
    #[inline(never)]
    fn read_key(
        &mut self,
        scanner: &mut Scanner,
        parent: usize,
        previous: Option<usize>,
    ) -> Scan<Option<usize>> {
        let start = scanner.at;
        let has_member = match previous {
            Some(_) => scanner.take_separator(b'}')?,
            None => scanner.take(b'{')? && !scanner.take(b'}')?,
        };
        if !has_member {
            return Ok(None);
        }

        let key = scanner.key()?;
        let field = self.fields.child(parent, previous, &key, &mut self.rows)?;

        // Peeking skips the white space before the value, so that it becomes part of the prefix.
        scanner.peek()?;
        self.fields.learn_prefix(field, previous, scanner.since(start));
        Ok(Some(field))
    }

    #[inline(always)]
    fn read_value(&mut self, scanner: &mut Scanner, index: usize, depth_left: usize) -> Scan<()> {
        let field = self.fields.get(index);
        let column = field.column;
        let first_byte = scanner.peek()?;
        let start = self.record_start + scanner.at;
        match first_byte {
            b'"' => {
                let raw = scanner.string()?;
                if raw.escaped {
                    push_unescaped(raw.text, column, &mut self.rows);
                } else {
                    self.rows.push_from_part(column, Kind::Text, start + 1..start + 1 + raw.text.len());
                }
            }
            b'{' if !field.is_kept_as_json => self.read_object(scanner, index, depth_left)?,
            b'{' | b'[' => {
                strip_space(scanner.value(depth_left)?, self.rows.text());
                self.rows.close_cell(column, Kind::Json);
            }
            // A null is an empty cell, and those are left out.
            b'n' => {
                scanner.scalar()?;
            }
            _ => {
                let kind = if matches!(first_byte, b't' | b'f') { Kind::Boolean } else { Kind::Number };
                self.rows.push_from_part(column, kind, start..start + scanner.scalar()?.len());
            }
        }
        Ok(())
    }
}

fn push_unescaped(escaped: &str, column: usize, rows: &mut RowSink) {
    let is_valid = unescape(escaped, rows.text());
    if is_valid {
        rows.close_cell(column, Kind::Text);
    } else {
        rows.text().push_str("… (half of a surrogate pair)");
        rows.close_cell(column, Kind::Broken);
    }
}
