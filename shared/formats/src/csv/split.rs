//! Splits delimited text into fields. Unlike the `csv` crate it reports bad quoting, which would
//! otherwise swallow the rows that follow without a word.

use std::ops::Range;

use super::marks::Marks;
use crate::chunk::Kind;
use crate::grid::{MalformedField, RowForm};
use crate::reader_limits::MAX_NUMBERED_COLUMNS;
use crate::row_sink::RowSink;
use crate::text::Ahead;

/// A record whose fields have been pushed.
pub struct Record {
    /// The record's length, with its line end.
    pub bytes: usize,
    /// Only a record with quotes can span several lines.
    pub has_quotes: bool,
    pub form: RowForm,
}

/// Why a record could not be split. Columns are counted from 0.
pub enum Stop {
    /// The text ends before the record does, and it is not the end of the file.
    NeedsMoreText,
    /// The text ends within this quoted field.
    InQuotes { column: usize },
    /// This field's opening quote was paired with a quote on a later line that cannot close it.
    UnclosedQuote { column: usize },
    /// This field has a value, and lies beyond the columns that can be numbered.
    TooWide { column: usize },
}

/// Where the quotes of a quoted field are.
#[derive(Clone, Copy)]
struct Quotes {
    opening: usize,
    closing: usize,
    has_doubled: bool,
}

pub struct Splitter<'t> {
    text: &'t str,
    is_end_of_file: bool,
    /// Where `text` starts within its part.
    index_in_part: usize,
    delimiter: &'t [u8],
    marks: Marks<'t>,
    record_start: usize,
}

impl<'t> Splitter<'t> {
    pub fn new(ahead: Ahead<'t>, index_in_part: usize, delimiter: &'t str) -> Self {
        let delimiter = delimiter.as_bytes();
        Self {
            text: ahead.text,
            is_end_of_file: ahead.is_end_of_file,
            index_in_part,
            delimiter,
            marks: Marks::new(ahead.text.as_bytes(), delimiter.first().copied().unwrap_or(b'\n')),
            record_start: 0,
        }
    }

    pub fn has_text(&self) -> bool {
        self.record_start < self.text.len()
    }

    /// Pushes the fields of the next record. After a `Stop`, some may have been pushed.
    #[inline]
    pub fn split_record(&mut self, rows: &mut RowSink) -> Result<Record, Stop> {
        let bytes = self.text.as_bytes();
        let mut at = self.record_start;
        let mut column = 0;
        let mut has_quotes = false;
        let mut has_loose_quote = false;
        let mut malformed = None;
        loop {
            let end = match self.quotes(at, column)? {
                Some(quotes) => {
                    has_quotes = true;
                    self.push_quoted_field(quotes, column, rows, &mut malformed)?
                }
                None => {
                    let end = self.field_end(at);
                    self.push(at..end, column, rows);
                    has_loose_quote |= bytes.get(end.wrapping_sub(1)) == Some(&b'"');
                    end
                }
            };
            if end == bytes.len() && !self.is_end_of_file {
                return Err(Stop::NeedsMoreText);
            }
            if column >= MAX_NUMBERED_COLUMNS && end > at {
                return Err(Stop::TooWide { column });
            }
            column += 1;

            let line_end_bytes = match bytes.get(end) {
                Some(b'\n') => 1,
                // A CR at the very end of the text may be the first half of a CRLF.
                Some(b'\r') if end + 1 == bytes.len() && !self.is_end_of_file => {
                    return Err(Stop::NeedsMoreText);
                }
                Some(b'\r') if bytes.get(end + 1) == Some(&b'\n') => 2,
                Some(b'\r') => 1,
                None => 0,
                Some(_) => {
                    at = end + self.delimiter.len();
                    continue;
                }
            };
            let record_bytes = end + line_end_bytes - self.record_start;
            self.record_start += record_bytes;
            let form = RowForm { fields: Some(column), malformed, has_loose_quote };
            return Ok(Record { bytes: record_bytes, has_quotes, form });
        }
    }

    #[inline(always)]
    fn push(&self, field: Range<usize>, column: usize, rows: &mut RowSink) {
        rows.push_from_part(
            column,
            Kind::Text,
            self.index_in_part + field.start..self.index_in_part + field.end,
        );
    }

    /// Returns the index of the next delimiter or line end at or after `at`, or else the end of the text.
    #[inline(always)]
    fn field_end(&mut self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(found) = self.marks.separator_from(at) {
            // The first byte of a longer delimiter may also occur by itself, within a value.
            let is_within_value = self.delimiter.len() > 1
                && bytes[found] == self.delimiter[0]
                && !bytes[found..].starts_with(self.delimiter);
            if !is_within_value {
                return found;
            }
            at = found + 1;
        }
        bytes.len()
    }

    /// Finds the quotes around the field that starts at `at`, if it is quoted.
    #[inline(always)]
    fn quotes(&mut self, at: usize, column: usize) -> Result<Option<Quotes>, Stop> {
        match self.text.as_bytes().get(at) {
            Some(b'"') => self.quotes_opening_at(at).map(Some).ok_or(Stop::InQuotes { column }),
            Some(b' ') => Ok(self.quotes_after_spaces(at)),
            _ => Ok(None),
        }
    }

    /// The closing quote is the first after `opening` that is not doubled.
    #[inline]
    fn quotes_opening_at(&mut self, opening: usize) -> Option<Quotes> {
        let mut closing = self.marks.quote_from(opening + 1)?;
        let mut has_doubled = false;
        while self.text.as_bytes().get(closing + 1) == Some(&b'"') {
            has_doubled = true;
            closing = self.marks.quote_from(closing + 2)?;
        }
        Some(Quotes { opening, closing, has_doubled })
    }

    /// Hand-written files have `a, "b"`. Such a quote opens a field only if it closes cleanly on its line.
    fn quotes_after_spaces(&mut self, at: usize) -> Option<Quotes> {
        let bytes = self.text.as_bytes();
        let opening = at + bytes[at..].iter().position(|&byte| byte != b' ')?;
        if bytes[opening] != b'"' || self.delimiter.first() == Some(&b' ') {
            return None;
        }

        let quotes = self.quotes_opening_at(opening)?;
        if self.spans_lines(quotes) {
            return None;
        }
        let after_closing = &bytes[quotes.closing + 1..self.field_end(quotes.closing + 1)];
        if is_only_spaces(after_closing) { Some(quotes) } else { None }
    }

    fn spans_lines(&self, quotes: Quotes) -> bool {
        memchr::memchr2(b'\r', b'\n', &self.text.as_bytes()[quotes.opening..quotes.closing]).is_some()
    }

    /// Pushes a quoted field, and returns where it ends.
    #[inline]
    fn push_quoted_field(
        &mut self,
        quotes: Quotes,
        column: usize,
        rows: &mut RowSink,
        malformed: &mut Option<MalformedField>,
    ) -> Result<usize, Stop> {
        let Quotes { opening, closing, has_doubled } = quotes;
        let end = self.field_end(closing + 1);
        // What follows the quote may be a longer delimiter, whose rest is still to come.
        if end == self.text.len() && !self.is_end_of_file {
            return Err(Stop::NeedsMoreText);
        }

        if is_only_spaces(&self.text.as_bytes()[closing + 1..end]) {
            if has_doubled {
                push_unescaped(&self.text[opening + 1..closing], column, rows);
            } else {
                self.push(opening + 1..closing, column, rows);
            }
            return Ok(end);
        }

        if self.spans_lines(quotes) {
            return Err(Stop::UnclosedQuote { column });
        }
        let problem =
            format!("field {} has text after its closing quote (double a quote within a value)", column + 1);
        *malformed = Some(MalformedField { column, problem });
        self.push(opening..end, column, rows);
        Ok(end)
    }
}

/// Pushes the inside of a quoted field, with each doubled quote made single.
fn push_unescaped(inside: &str, column: usize, rows: &mut RowSink) {
    let mut from = 0;
    for first_of_pair in memchr::memchr_iter(b'"', inside.as_bytes()).step_by(2) {
        rows.text().push_str(&inside[from..=first_of_pair]);
        from = first_of_pair + 2;
    }
    rows.text().push_str(&inside[from..]);
    rows.close_cell(column, Kind::Text);
}

#[inline]
fn is_only_spaces(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == b' ')
}
