//! Splits delimited text into fields. Unlike the `csv` crate it reports bad quoting, which would
//! otherwise swallow the rows that follow without a word.

use crate::chunk::Kind;
use crate::grid::MalformedField;
use crate::reader_limits::MAX_NUMBERED_COLUMNS;
use crate::row_sink::{RowSink, Taken};

/// A record whose fields have been pushed.
pub struct Record {
    /// The record's length, with its line end.
    pub bytes: usize,
    pub fields: usize,
    /// Only a record with quotes can span several lines.
    pub has_quotes: bool,
    pub malformed: Option<MalformedField>,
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

pub struct Splitter<'a> {
    delimiter: &'a [u8],
    /// For each byte, whether it may end an unquoted field.
    may_end_field: [bool; 256],
}

impl<'a> Splitter<'a> {
    pub fn new(delimiter: &'a str) -> Self {
        let delimiter = delimiter.as_bytes();
        let mut may_end_field = [false; 256];
        may_end_field[usize::from(b'\r')] = true;
        may_end_field[usize::from(b'\n')] = true;
        if let Some(&first) = delimiter.first() {
            may_end_field[usize::from(first)] = true;
        }
        Self { delimiter, may_end_field }
    }

    /// Pushes the fields of the record at the start of `text`. After a `Stop`, some may have been pushed.
    pub fn split_record(&self, text: &str, is_end_of_file: bool, rows: &mut RowSink) -> Result<Record, Stop> {
        let bytes = text.as_bytes();
        let mut at = 0;
        let mut column = 0;
        let mut has_quotes = false;
        let mut malformed = None;
        loop {
            if let [delimiter] = *self.delimiter
                && bytes.get(at) != Some(&b'"')
            {
                let taken = push_plain_fields(text, at, column, delimiter, rows);
                column += taken.fields;
                at += taken.bytes;
            }

            let end = match self.opening_quote(bytes, at) {
                Some(opening) => {
                    has_quotes = true;
                    self.push_quoted_field(text, opening, column, rows, &mut malformed)?
                }
                None => {
                    let end = self.field_end(bytes, at);
                    rows.push(column, Kind::Text, &text[at..end]);
                    end
                }
            };
            if column >= MAX_NUMBERED_COLUMNS && end > at {
                return Err(Stop::TooWide { column });
            }
            column += 1;

            let line_end_bytes = match bytes.get(end) {
                Some(b'\n') => 1,
                // A CR at the very end of the text may be the first half of a CRLF.
                Some(b'\r') if end + 1 == bytes.len() && !is_end_of_file => return Err(Stop::NeedsMoreText),
                Some(b'\r') if bytes.get(end + 1) == Some(&b'\n') => 2,
                Some(b'\r') => 1,
                None if is_end_of_file => 0,
                None => return Err(Stop::NeedsMoreText),
                Some(_) => {
                    at = end + self.delimiter.len();
                    continue;
                }
            };
            return Ok(Record { bytes: end + line_end_bytes, fields: column, has_quotes, malformed });
        }
    }

    /// Returns the index of the next delimiter or line end at or after `at`, or else the end of `bytes`.
    #[inline]
    fn field_end(&self, bytes: &[u8], mut at: usize) -> usize {
        loop {
            let Some(ahead) = bytes[at..].iter().position(|&byte| self.may_end_field[usize::from(byte)])
            else {
                return bytes.len();
            };
            at += ahead;

            // The first byte of a longer delimiter may also occur by itself, within a value.
            let is_within_value = self.delimiter.len() != 1
                && bytes[at] == self.delimiter[0]
                && !bytes[at..].starts_with(self.delimiter);
            if !is_within_value {
                return at;
            }
            at += 1;
        }
    }

    /// Returns the index of the opening quote, if the field that starts at `at` is quoted.
    #[inline(always)]
    fn opening_quote(&self, bytes: &[u8], at: usize) -> Option<usize> {
        match bytes.get(at) {
            Some(b'"') => Some(at),
            Some(b' ') => self.quote_after_spaces(bytes, at),
            _ => None,
        }
    }

    /// Hand-written files have `a, "b"`. Such a quote opens a field only if it closes cleanly on its line.
    fn quote_after_spaces(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let opening = at + bytes[at..].iter().position(|&byte| byte != b' ')?;
        if bytes[opening] != b'"' || self.delimiter[0] == b' ' {
            return None;
        }

        let closing = closing_quote(bytes, opening)?;
        let spans_lines = memchr::memchr2(b'\r', b'\n', &bytes[opening..closing]).is_some();
        if spans_lines {
            return None;
        }
        let after_closing = &bytes[closing + 1..self.field_end(bytes, closing + 1)];
        if is_only_spaces(after_closing) { Some(opening) } else { None }
    }

    /// Pushes the quoted field that starts at `opening`, and returns where it ends.
    fn push_quoted_field(
        &self,
        text: &str,
        opening: usize,
        column: usize,
        rows: &mut RowSink,
        malformed: &mut Option<MalformedField>,
    ) -> Result<usize, Stop> {
        let bytes = text.as_bytes();
        let closing = closing_quote(bytes, opening).ok_or(Stop::InQuotes { column })?;
        let inside = &text[opening + 1..closing];
        let end = self.field_end(bytes, closing + 1);

        // At the end of the text, what follows the quote may be a longer delimiter whose rest is still to come.
        let after_closing = &bytes[closing + 1..end];
        let may_be_delimiter = end == bytes.len() && self.delimiter.starts_with(after_closing);
        if may_be_delimiter || is_only_spaces(after_closing) {
            push_unescaped(inside, column, rows);
            return Ok(end);
        }

        if inside.contains(['\r', '\n']) {
            return Err(Stop::UnclosedQuote { column });
        }
        let problem =
            format!("field {} has text after its closing quote (double a quote within a value)", column + 1);
        *malformed = Some(MalformedField { column, problem });
        rows.push(column, Kind::Text, &text[opening..end]);
        Ok(end)
    }
}

/// Pushes the fields from `at` that end before the next quote or line end. That far, every delimiter ends a
/// plain field, so they can all be taken at once.
#[inline(always)]
fn push_plain_fields(text: &str, at: usize, column: usize, delimiter: u8, rows: &mut RowSink) -> Taken {
    // Every byte could be a delimiter, so no more bytes are taken than there are column numbers left.
    let columns_left = MAX_NUMBERED_COLUMNS.saturating_sub(column + 1);
    let max_length = text.floor_char_boundary(at + columns_left) - at;

    let ahead = &text.as_bytes()[at..at + max_length];
    let length = memchr::memchr3(b'"', b'\n', b'\r', ahead).unwrap_or(max_length);
    rows.push_delimited(column, &text[at..at + length], delimiter)
}

/// Pushes the inside of a quoted field, with each doubled quote made single.
#[inline]
fn push_unescaped(inside: &str, column: usize, rows: &mut RowSink) {
    let mut from = 0;
    for first_of_pair in memchr::memchr_iter(b'"', inside.as_bytes()).step_by(2) {
        rows.text().push_str(&inside[from..=first_of_pair]);
        from = first_of_pair + 2;
    }
    rows.text().push_str(&inside[from..]);
    rows.close_cell(column, Kind::Text);
}

/// Returns the index of the first quote after `opening` that is not doubled.
fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

#[inline]
fn is_only_spaces(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == b' ')
}
