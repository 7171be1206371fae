//! The CSV format: delimited text, with one record on each line unless a quoted field spans several.

mod cut;
mod delimiter;
mod marks;
mod records;
mod split;

use fleet_model::names::quoted;
use fleet_model::{FileType, Parsing, delimiter_named};

use crate::error::{Error, ErrorKind, Position, Result};
use crate::format::{Confidence, Format};
use crate::grid::{self, Grid, GridKind};
use crate::issue::Issue;
use crate::pass::Pass;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text::TextWindow;
use delimiter::{FirstLines, SepLine};
use records::RecordReader;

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
            has_header: Some(grid::usual_has_header(usual)),
            ..Parsing::of(FileType::Csv)
        })
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let mut text = source.open_text()?;
        let mut issues = text.issues();

        let delimiter = source.parsing.delimiter.as_deref().unwrap_or(",");
        if let Some(sep_line) = SepLine::parse(text.rest()) {
            if sep_line.delimiter != delimiter {
                return Err(wrong_delimiter(delimiter, sep_line.delimiter, Position::Line(1)));
            }
            let bytes = sep_line.bytes;
            text.advance(bytes);
            issues.push(Issue::new("sep_line", "Skipped the \"sep=\" line."));
        } else {
            check_delimiter(&text, delimiter, source)?;
        }

        let reader = RecordReader { delimiter, grid: Grid::new(GridKind::Delimited, source) };
        pass.cut(text, reader, |text| cut::likely_cut(text, delimiter), issues)
    }
}

fn guess_delimiter(text: &str, is_complete: bool, usual: Option<&str>) -> String {
    if let Some(sep_line) = SepLine::parse(text).filter(|line| delimiter_named(line.delimiter).is_some()) {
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

fn wrong_delimiter(declared: &str, seems: &str, position: Position) -> Error {
    let message = format!(
        "The delimiter is given as {}, but the file seems to use {}.",
        quoted(declared),
        quoted(seems)
    );
    Error::unreadable(ErrorKind::Mismatch, position, message)
}
