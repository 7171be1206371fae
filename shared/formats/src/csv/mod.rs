//! The CSV format: delimited text, with one record on each line unless a quoted field spans several.

mod delimiter;
mod split;

use fleet_model::names::quoted;
use fleet_model::{FileType, Parsing, limits};

use crate::error::{Error, ErrorKind, Position, Result};
use crate::format::{Confidence, Format};
use crate::grid::{self, Grid, GridKind};
use crate::issue::Issue;
use crate::reader_limits::too_many_columns;
use crate::row_sink::RowSink;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text_window::TextWindow;
use delimiter::{FirstLines, SepLine};
use split::{Splitter, Stop};

pub struct Csv;

impl Format for Csv {
    fn recognize(&self, sample: &Sample) -> Confidence {
        match sample.extension.as_str() {
            "csv" | "tsv" => Confidence::Likely,
            _ => Confidence::NoSign,
        }
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let encoding = sample.detect_encoding(usual)?;
        let text = encoding.decode(&sample.head).0;
        let usual_delimiter = usual.and_then(|usual| usual.delimiter.as_deref());
        let delimiter = guess_delimiter(&text, sample.is_complete, usual_delimiter);

        Ok(Parsing {
            delimiter: Some(delimiter),
            encoding: Some(encoding.name().to_owned()),
            has_header: Some(grid::guess_has_header(usual)),
            ..Parsing::of(FileType::Csv)
        })
    }

    fn read(&self, source: SourceFile, rows: RowSink) -> Result<Table> {
        let mut text = TextWindow::open(source.input.stream()?, source.parsing)?;
        let mut issues = text.issues();

        let delimiter = source.parsing.delimiter.as_deref().unwrap_or(",");
        if let Some(sep_line) = SepLine::parse(text.rest()) {
            if sep_line.delimiter != delimiter {
                return Err(wrong_delimiter(delimiter, sep_line.delimiter, Position::Line(1)));
            }
            let bytes = sep_line.bytes;
            text.advance(bytes);
            issues.push(Issue::new("sep_line", "Skipped the `sep=` line."));
        } else {
            check_delimiter(&text, delimiter, source)?;
        }

        let mut grid = Grid::new(GridKind::Delimited, source, rows);
        read_records(&mut text, &Splitter::new(delimiter), &mut grid)?;
        grid.finish(issues)
    }
}

fn guess_delimiter(text: &str, is_complete: bool, usual: Option<&str>) -> String {
    if let Some(sep_line) = SepLine::parse(text) {
        return sep_line.delimiter.to_owned();
    }

    let lines = FirstLines::of(text, is_complete);
    // Assuming a header makes the check stricter, so a usual delimiter that passes here also passes in `read`.
    let has_header = true;
    match usual {
        Some(usual) if lines.better_delimiter(usual, has_header).is_none() => usual.to_owned(),
        _ => lines.likeliest_delimiter().to_owned(),
    }
}

/// Refuses a file whose first lines clearly use another delimiter than the declared one.
fn check_delimiter(text: &TextWindow, declared: &str, source: SourceFile) -> Result<()> {
    // A table of one column has no delimiter to see, and its values may contain any of the others.
    let is_one_column = source.contract.is_some_and(|contract| contract.columns.len() == 1);
    if is_one_column {
        return Ok(());
    }
    let lines = FirstLines::of(text.rest(), text.has_ended());
    match lines.better_delimiter(declared, source.has_header()) {
        Some(seems) => Err(wrong_delimiter(declared, seems, Position::WholeFile)),
        None => Ok(()),
    }
}

fn read_records(text: &mut TextWindow, splitter: &Splitter, grid: &mut Grid) -> Result<()> {
    while !(text.has_ended() && text.rest().is_empty()) {
        let line = text.line();
        match splitter.split_record(text.rest(), text.has_ended(), &mut grid.rows) {
            Ok(record) => {
                if record.has_quotes {
                    text.advance(record.bytes);
                } else {
                    text.advance_line(record.bytes);
                }
                grid.end_row(line, Some(record.fields), record.malformed)?;
            }
            Err(stop) => {
                check_more_text_can_help(stop, text, line)?;
                grid.rows.discard_open_row();
                text.fill()?;
            }
        }
    }
    Ok(())
}

/// Returns the error for the record on `line`, unless the splitter stopped only for want of more text.
fn check_more_text_can_help(stop: Stop, text: &TextWindow, line: u64) -> Result<()> {
    match stop {
        // At the end of the file a record outside quotes ends too, so this stop means that more text follows.
        Stop::NeedsMoreText => Ok(()),
        Stop::InQuotes { column } if text.has_ended() => Err(unclosed_quote(line, column)),
        Stop::InQuotes { column } if text.rest().len() > limits::RECORD_BYTES => {
            Err(quoted_field_too_long(line, column))
        }
        Stop::InQuotes { .. } => Ok(()),
        Stop::UnclosedQuote { column } => Err(unclosed_quote(line, column)),
        Stop::TooWide { column } => {
            Err(too_many_columns().narrowed_to(Position::Field { line, field: column + 1 }))
        }
    }
}

fn wrong_delimiter(declared: &str, seems: &str, position: Position) -> Error {
    let message = format!(
        "The delimiter is declared as {}, but the file seems to use {}.",
        quoted(declared),
        quoted(seems)
    );
    Error::unreadable(ErrorKind::Mismatch, position, message)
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
