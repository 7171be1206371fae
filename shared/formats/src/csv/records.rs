//! Reads the records of delimited text into a grid.

use fleet_model::limits;

use super::split::{Splitter, Stop};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::grid::{Grid, GridState};
use crate::issue::Issue;
use crate::pass::PartReader;
use crate::reader_limits::{record_too_long, too_many_columns};
use crate::row_sink::RowSink;
use crate::table::Table;
use crate::text::{Ahead, Cursor};

pub struct RecordReader<'a> {
    pub delimiter: &'a str,
    pub grid: Grid<'a>,
}

impl PartReader for RecordReader<'_> {
    type State = GridState;

    fn state(&self) -> Option<GridState> {
        self.grid.state()
    }

    fn fork(&self) -> Self {
        Self { delimiter: self.delimiter, grid: self.grid.fork() }
    }

    fn read(&mut self, text: &mut Cursor) -> Result<()> {
        loop {
            let start = text.index();
            let ahead = text.ahead();
            let stop = self.read_records(text, ahead)?;

            // A record is too long only if it fills all that a reader may see, from its own start on.
            if ahead.is_at_limit && text.index() > start {
                continue;
            }
            if let Some(stop) = stop {
                return check_more_text_can_help(stop, ahead, text.line());
            }
            return if ahead.is_end_of_file { self.grid.end() } else { Ok(()) };
        }
    }

    fn take_counts(&mut self, fork: &mut Self) {
        self.grid.take_counts(&mut fork.grid);
    }

    fn rows(&mut self) -> &mut RowSink {
        &mut self.grid.rows
    }

    fn finish(self, issues: Vec<Issue>) -> Result<Table> {
        self.grid.finish(issues)
    }
}

impl RecordReader<'_> {
    /// Reads the whole records of `ahead`. If any text is left, it returns why.
    fn read_records(&mut self, text: &mut Cursor, ahead: Ahead) -> Result<Option<Stop>> {
        let mut splitter = Splitter::new(ahead, text.index(), self.delimiter);
        while splitter.has_text() {
            let line = text.line();
            let record = match splitter.split_record(&mut self.grid.rows) {
                Ok(record) => record,
                Err(stop) => {
                    self.grid.rows.discard_open_row();
                    return Ok(Some(stop));
                }
            };
            if record.has_quotes {
                text.advance(record.bytes);
            } else {
                text.advance_line(record.bytes);
            }
            self.grid.end_row(line, record.form)?;
            self.grid.rows.check_text_expansion(text.offset())?;
        }
        Ok(None)
    }
}

/// Returns the error for the record on `line`, unless the splitter stopped only for want of more text.
fn check_more_text_can_help(stop: Stop, ahead: Ahead, line: u64) -> Result<()> {
    match stop {
        // At the end of the file a record outside quotes ends too, so this stop means that more text follows.
        Stop::NeedsMoreText if ahead.is_at_limit => Err(record_too_long(line)),
        Stop::InQuotes { column } if ahead.is_at_limit => Err(quoted_field_too_long(line, column)),
        Stop::InQuotes { column } if ahead.is_end_of_file => Err(unclosed_quote(line, column)),
        Stop::NeedsMoreText | Stop::InQuotes { .. } => Ok(()),
        Stop::UnclosedQuote { column } => Err(unclosed_quote(line, column)),
        Stop::TooWide { column } => {
            Err(too_many_columns().narrowed_to(Position::Field { line, field: column + 1 }))
        }
    }
}

fn unclosed_quote(line: u64, column: usize) -> Error {
    let field = column + 1;
    let message = format!(
        "Row {line}, field {field}: a quote is opened and never closed. Close it, and double any quote within the value."
    );
    Error::unreadable(ErrorKind::Syntax, Position::Field { line, field }, message)
}

fn quoted_field_too_long(line: u64, column: usize) -> Error {
    let limit = limits::describe(limits::RECORD_BYTES as u64);
    let message =
        format!("Row {line} has a quote that is not closed within {limit}, which is the limit for a record.");
    Error::unreadable(ErrorKind::OverLimit, Position::Field { line, field: column + 1 }, message)
}
