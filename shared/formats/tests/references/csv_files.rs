//! Holds the CSV reader to the `csv` crate.
//!
//! The generator leaves out only what Fleet reads differently on purpose:
//!
//! - Fleet skips a row whose fields are all blank. Empty lines are generated, since both readers skip them.
//! - Fleet skips titles above the header, so every file starts with a full row of names.
//! - Fleet takes the quotes in `a, "b"` to enclose a field.
//! - Fleet reports text after a closing quote, and a quote that is never closed.
//! - Fleet refuses a single column whose values seem to be split by another delimiter than the declared one.

use fleet_formats::{Kind, Place};
use fleet_model::parsing::SuspectRows;
use fleet_model::{FileType, Parsing};

use crate::support::{Case, Cell, Record, assert_same_rows, cases, is_blank, lines_at};

const DELIMITERS: &[u8] = b",,;\t|: \x1f";
const GUESSED_DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const LINE_ENDS: &[&str] = &["\n", "\r\n", "\r"];

const PLAIN_PIECES: &[&str] =
    &["a", "Zoe", "0", "42", "-1.5", " ", "é", "表", "🚚", "\u{feff}", "\\", "'", "#"];
const AWKWARD_PIECES: &[&str] = &[
    "a", "é", " ", "\"", "\"\"", "5\" disk", ",", ";", "\t", "|", ":", "\n", "\r\n", "\r", "\n1,2\n", "\",\"",
];
const STRAY_QUOTE_PIECES: &[&str] = &["5\" disk", "x\"", "a\"\"b", "é"];

struct CsvFile {
    text: String,
    delimiter: u8,
    has_header: bool,
    /// The offset in `text` at which each record starts, the header included.
    starts: Vec<usize>,
}

fn generate(case: &mut Case) -> CsvFile {
    let delimiter = case.pick(DELIMITERS);
    let has_header = !case.one_in(4);
    let width = if case.one_in(10) { case.random.usize(7..=20) } else { case.random.usize(1..=6) };
    // Without a header of several names, rows of other widths would change where Fleet finds the table.
    let is_ragged = has_header && width > 1 && case.one_in(4);
    let has_awkward_values = !case.one_in(4);

    let mut rows: Vec<Vec<String>> = vec![(1..=width).map(|number| format!("name{number}")).collect()];
    for _ in 0..case.row_count() {
        let fields = if is_ragged && case.one_in(4) { case.random.usize(2..=width + 2) } else { width };
        rows.push(generate_row(case, fields, has_awkward_values));
    }

    let usual_line_end = case.pick(LINE_ENDS);
    let mixes_line_ends = case.one_in(4);
    let quotes_one_in = case.pick(&[1, 4, 1000]);

    let mut text = String::new();
    if case.one_in(10) {
        text.push('\u{feff}');
    }
    let mut starts = Vec::new();
    for row in &rows {
        starts.push(text.len());
        for (column, value) in row.iter().enumerate() {
            if column > 0 {
                text.push(char::from(delimiter));
            }
            if needs_quotes(value, delimiter) || case.one_in(quotes_one_in) {
                text.push_str(&format!("\"{}\"", value.replace('"', "\"\"")));
            } else {
                text.push_str(value);
            }
        }

        let line_ends = if case.one_in(15) { 2 } else { 1 };
        for _ in 0..line_ends {
            text.push_str(if mixes_line_ends { case.pick(LINE_ENDS) } else { usual_line_end });
        }
    }
    if case.one_in(2) {
        let length = text.trim_end_matches(['\r', '\n']).len();
        text.truncate(length);
    }
    CsvFile { text, delimiter, has_header, starts }
}

/// Returns values of which at least one is not blank.
fn generate_row(case: &mut Case, fields: usize, has_awkward_values: bool) -> Vec<String> {
    loop {
        let mut row = Vec::new();
        for _ in 0..fields {
            let mut value = match case.random.u8(..8) {
                0 => String::new(),
                1 | 2 if has_awkward_values => case.text(AWKWARD_PIECES),
                3 if has_awkward_values => case.text(STRAY_QUOTE_PIECES),
                _ => case.text(PLAIN_PIECES),
            };
            if fields == 1 {
                value = value.replace(GUESSED_DELIMITERS, "");
            }
            row.push(value);
        }
        if !row.iter().all(|value| is_blank(value)) {
            return row;
        }
    }
}

/// A quote needs no enclosing quotes, unless nothing but spaces comes before it.
fn needs_quotes(value: &str, delimiter: u8) -> bool {
    value.contains([char::from(delimiter), '\r', '\n']) || value.trim_start_matches(' ').starts_with('"')
}

/// Returns the records that the `csv` crate finds, the header included.
fn reference_records(file: &CsvFile) -> Vec<Record> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(file.delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(file.text.as_bytes());
    let rows: Vec<csv::StringRecord> = reader.into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), file.starts.len(), "the generator wrote other records than it meant to");

    // The crate does not count a lone CR as a line end, so the lines come from the generator's offsets.
    let lines = lines_at(&file.text, &file.starts);
    let width = rows[0].len();

    let mut records = Vec::new();
    for (row, line) in rows.iter().zip(lines) {
        let mut cells = Vec::new();
        for (column, text) in row.iter().enumerate() {
            if !text.is_empty() {
                cells.push(Cell { column, kind: Kind::Text, text: text.to_owned() });
            }
        }
        let has_fault = row.len() < width || cells.iter().any(|cell| cell.column >= width);
        records.push(Record { place: Place { row: line, record: None }, has_fault, cells });
    }
    records
}

#[test]
fn a_csv_file_has_the_cells_that_the_csv_crate_finds_on_the_lines_where_they_were_written() {
    for mut case in cases(500) {
        let file = generate(&mut case);
        let parsing = Parsing {
            delimiter: Some(char::from(file.delimiter).to_string()),
            has_header: Some(file.has_header),
            suspect_rows: Some(SuspectRows::Allow),
            ..Parsing::of(FileType::Csv)
        };
        let output = case.read(file.text.as_bytes(), &parsing).unwrap();

        let mut expected = reference_records(&file);
        if file.has_header {
            let header = expected.remove(0);
            let columns: Vec<(usize, String)> =
                header.cells.into_iter().map(|cell| (cell.column, cell.text)).collect();
            assert_eq!(output.table.columns, columns);
        }
        assert_same_rows(&output.records, &expected);
    }
}
