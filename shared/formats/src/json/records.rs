//! Flattens JSON objects into rows, with a column for each nested key.

use fleet_model::Parsing;
use fleet_model::contract::Contract;

use super::scan::{Scan, Scanner, Stop};
use super::stream::scan;
use super::strings::{strip_space, unescape};
use crate::chunk::{Kind, Place};
use crate::error::Result;
use crate::fields::{FieldTree, ROOT};
use crate::issue::Issue;
use crate::row_sink::RowSink;
use crate::table::Table;
use crate::text_window::TextWindow;

pub struct RecordReader {
    rows: RowSink,
    fields: FieldTree,
}

impl RecordReader {
    pub fn new(contract: Option<&Contract>, rows: RowSink) -> Self {
        Self { rows, fields: FieldTree::new(contract, &[]) }
    }

    /// Returns how many records have been read.
    pub fn count(&self) -> u64 {
        self.rows.row_count()
    }

    /// Reads the next value of `text` as one row. The value may nest `depth_left` levels.
    pub fn read(&mut self, text: &mut TextWindow, place: Place, depth_left: usize) -> Result<()> {
        let fault = scan(text, |scanner| self.read_record(scanner, depth_left))?;
        self.rows.end_row(place, fault)
    }

    pub fn finish(self, parsing: Parsing, issues: Vec<Issue>) -> Result<Table> {
        let columns = self.fields.columns(&self.rows);
        self.rows.finish(parsing, columns, issues)
    }

    /// Pushes a record's cells, and returns the row's fault if it has one.
    #[inline]
    fn read_record(&mut self, scanner: &mut Scanner, depth_left: usize) -> Scan<Option<String>> {
        // An earlier attempt at this record may have pushed some cells before it ran out of text.
        self.rows.discard_open_row();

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
        match scanner.peek()? {
            b'"' => read_string(scanner, column, &mut self.rows)?,
            b'{' if !field.is_kept_as_json => self.read_object(scanner, index, depth_left)?,
            b'{' | b'[' => {
                strip_space(scanner.value(depth_left)?, self.rows.text());
                self.rows.close_cell(column, Kind::Json);
            }
            b't' | b'f' => self.rows.push(column, Kind::Boolean, scanner.scalar()?),
            // A null is an empty cell, and those are left out.
            b'n' => {
                scanner.scalar()?;
            }
            _ => self.rows.push(column, Kind::Number, scanner.scalar()?),
        }
        Ok(())
    }
}

#[inline(always)]
fn read_string(scanner: &mut Scanner, column: usize, rows: &mut RowSink) -> Scan<()> {
    let raw = scanner.string()?;
    if !raw.escaped {
        rows.push(column, Kind::Text, raw.text);
        return Ok(());
    }

    let is_valid = unescape(raw.text, rows.text());
    if is_valid {
        rows.close_cell(column, Kind::Text);
    } else {
        rows.text().push_str("… (half of a surrogate pair)");
        rows.close_cell(column, Kind::Broken);
    }
    Ok(())
}
