//! Splits delimited text into fields. Unlike the `csv` crate it reports bad quoting, which would
//! otherwise swallow the rows that follow without a word.

use fleet_model::limits;
use fleet_model::names::quoted;

use super::grid::Grid;
use super::rows::{COLUMN_NUMBERS, Rows, too_many_columns};
use super::text::Text;
use super::{Source, Table, delimiter};
use crate::error::{Error, Result, unreadable};
use crate::{Issue, Kind};

pub fn read(source: Source, rows: Rows) -> Result<Table> {
    let mut text = Text::open(source.input.stream()?, source.parsing)?;
    let mut issues = text.issues();
    let delimiter = source.parsing.delimiter.as_deref().unwrap_or(",");
    check_delimiter(&mut text, delimiter, source, &mut issues)?;
    let mut grid = Grid::new(source, rows);
    let splitter = Splitter::new(delimiter);
    while !(text.ended() && text.rest().is_empty()) {
        let line = text.line();
        match splitter.record(text.rest(), text.ended(), &mut grid.rows) {
            Ok(record) => {
                if record.has_quotes {
                    text.advance(record.bytes)
                } else {
                    text.advance_line(record.bytes)
                }
                grid.end_row(line, Some(record.fields), record.fault)?;
            }
            Err(Stop::InQuotes(_)) if !text.ended() && text.rest().len() > limits::RECORD_BYTES => {
                let limit = limits::describe(limits::RECORD_BYTES as u64);
                return unreadable(format!(
                    "Row {line} has a quote that is not closed within {limit}, which is the limit for a record."
                ));
            }
            Err(Stop::More | Stop::InQuotes(_)) if !text.ended() => {
                grid.rows.discard_open_row();
                text.fill()?;
            }
            Err(Stop::InQuotes(field) | Stop::Unclosed(field)) => return Err(unclosed(line, field)),
            Err(Stop::TooWide | Stop::More) => return Err(too_many_columns()),
        }
    }
    grid.finish(issues)
}

fn unclosed(line: u64, field: usize) -> Error {
    Error::Unreadable(format!(
        "Row {line}, field {}: a quote is opened and never closed. Close it, and double any quote within the value.",
        field + 1
    ))
}

fn check_delimiter(text: &mut Text, declared: &str, source: Source, issues: &mut Vec<Issue>) -> Result<()> {
    let stated = delimiter::stated(text.rest());
    let one_column = source.contract.is_some_and(|contract| contract.columns.len() == 1);
    let seems = match stated {
        Some((stated, _)) => Some(stated).filter(|stated| *stated != declared),
        None if one_column => None,
        None => delimiter::rather_than(
            declared,
            text.rest(),
            text.ended(),
            source.parsing.has_header != Some(false),
        ),
    };
    if let Some(seems) = seems {
        let (declared, seems) = (quoted(declared), quoted(seems));
        return unreadable(format!(
            "The delimiter is declared as {declared}, but the file seems to use {seems}."
        ));
    }
    if let Some((_, bytes)) = stated {
        text.advance(bytes);
        issues.push(Issue::new("sep_line", "Skipped the `sep=` line."));
    }
    Ok(())
}

struct Record {
    bytes: usize,
    fields: usize,
    /// Only then may it span several lines.
    has_quotes: bool,
    fault: Option<String>,
}

enum Stop {
    /// The text ends before the record does.
    More,
    /// The text ends within this quoted field.
    InQuotes(usize),
    /// This field's opening quote was paired with a quote on a later line that cannot close it.
    Unclosed(usize),
    TooWide,
}

struct Splitter<'a> {
    delimiter: &'a [u8],
    /// The bytes that may end an unquoted field.
    stops: [bool; 256],
}

impl<'a> Splitter<'a> {
    fn new(delimiter: &'a str) -> Self {
        let mut stops = [false; 256];
        for byte in [b'\r', b'\n'].into_iter().chain(delimiter.bytes().take(1)) {
            stops[usize::from(byte)] = true;
        }
        Self { delimiter: delimiter.as_bytes(), stops }
    }

    /// The next delimiter or line end at or after `at`, or else the end of `bytes`.
    #[inline]
    fn field_end(&self, bytes: &[u8], mut at: usize) -> usize {
        loop {
            let Some(ahead) = bytes[at..].iter().position(|&byte| self.stops[usize::from(byte)]) else {
                return bytes.len();
            };
            at += ahead;
            if self.delimiter.len() == 1
                || bytes[at] != self.delimiter[0]
                || bytes[at..].starts_with(self.delimiter)
            {
                return at;
            }
            at += 1;
        }
    }

    fn record(&self, text: &str, last: bool, rows: &mut Rows) -> std::result::Result<Record, Stop> {
        let bytes = text.as_bytes();
        let (mut at, mut field, mut has_quotes, mut fault) = (0, 0, false, None);
        loop {
            // Up to the next quote or line end, every delimiter ends a plain field.
            if let [delimiter] = *self.delimiter
                && bytes.get(at) != Some(&b'"')
            {
                // No further than the columns can be numbered, were every byte a delimiter.
                let reach = text.floor_char_boundary(at + COLUMN_NUMBERS.saturating_sub(field + 1)) - at;
                let length = memchr::memchr3(b'"', b'\n', b'\r', &bytes[at..at + reach]).unwrap_or(reach);
                let (fields, taken) = rows.push_delimited(field, &text[at..at + length], delimiter);
                (field, at) = (field + fields, at + taken);
            }
            let opening = match bytes.get(at) {
                Some(b'"') => Some(at),
                Some(b' ') => self.quote_after_spaces(bytes, at),
                _ => None,
            };
            has_quotes |= opening.is_some();
            let end = match opening {
                None => {
                    let end = self.field_end(bytes, at);
                    rows.push(field, Kind::Text, &text[at..end]);
                    end
                }
                Some(opening) => self.quoted(text, opening, field, rows, &mut fault)?,
            };
            if field >= COLUMN_NUMBERS && end > at {
                return Err(Stop::TooWide);
            }
            field += 1;
            let line_end = match bytes.get(end) {
                Some(b'\n') => 1,
                Some(b'\r') if end + 1 < bytes.len() || last => {
                    1 + usize::from(bytes.get(end + 1) == Some(&b'\n'))
                }
                None if last => 0,
                None | Some(b'\r') => return Err(Stop::More),
                Some(_) => {
                    at = end + self.delimiter.len();
                    continue;
                }
            };
            return Ok(Record { bytes: end + line_end, fields: field, has_quotes, fault });
        }
    }

    /// Hand-written files have `a, "b"`. It counts as quoting only if it closes cleanly on its line.
    fn quote_after_spaces(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let opening = at + bytes[at..].iter().position(|&byte| byte != b' ')?;
        if bytes[opening] != b'"' || self.delimiter[0] == b' ' {
            return None;
        }
        let closing = closing_quote(bytes, opening)?;
        let clean = memchr::memchr2(b'\r', b'\n', &bytes[opening..closing]).is_none()
            && bytes[closing + 1..self.field_end(bytes, closing + 1)].iter().all(|&byte| byte == b' ');
        clean.then_some(opening)
    }

    /// Pushes the quoted field that starts at `opening`, and returns where it ends.
    fn quoted(
        &self,
        text: &str,
        opening: usize,
        field: usize,
        rows: &mut Rows,
        fault: &mut Option<String>,
    ) -> std::result::Result<usize, Stop> {
        let bytes = text.as_bytes();
        let closing = closing_quote(bytes, opening).ok_or(Stop::InQuotes(field))?;
        let (inside, end) = (&text[opening + 1..closing], self.field_end(bytes, closing + 1));
        let after = &bytes[closing + 1..end];
        // Without its last byte, `after` may be the start of a longer delimiter.
        let cut_short = end == bytes.len() && self.delimiter.starts_with(after);
        if !cut_short && after.iter().any(|&byte| byte != b' ') {
            if inside.contains(['\r', '\n']) {
                return Err(Stop::Unclosed(field));
            }
            *fault = Some(format!(
                "field {} has text after its closing quote (double a quote within a value)",
                field + 1
            ));
            rows.push(field, Kind::Text, &text[opening..end]);
            return Ok(end);
        }
        let mut from = 0;
        for quote in memchr::memchr_iter(b'"', inside.as_bytes()).step_by(2) {
            rows.text().push_str(&inside[from..=quote]);
            from = quote + 2;
        }
        rows.text().push_str(&inside[from..]);
        rows.close_cell(field, Kind::Text);
        Ok(end)
    }
}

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
