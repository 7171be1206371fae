//! Reads one worksheet as Excel shows it. It works on the workbook's XML, since number formats,
//! hidden rows and merged cells all matter here, and shared strings must not be held in memory.

mod numbers;
mod package;
mod plain;
mod strings;

use std::fs::File;

use fleet_model::limits;
use fleet_model::names::{listed, quoted, shortened};

use super::grid::Grid;
use super::rows::{COLUMN_NUMBERS, Rows, too_long};
use super::xml::events::{Element, Event, Events};
use super::{Source, Table};
use crate::error::Result;
use crate::issue::Tally;
use crate::{Issue, Kind};
use numbers::Format;
use package::{Package, Workbook, blame, damaged, is_true};
use strings::SharedStrings;

const SHEET_ROWS: u64 = 1 << 20;

pub fn read(source: Source, rows: Rows) -> Result<Table> {
    let file = source.input.file()?;
    read_file(file, source, rows).map_err(blame)
}

/// The worksheets' names, with hidden ones and cover sheets last.
pub fn sheet_names(file: File) -> Result<Vec<String>> {
    let mut package = Package::open(file).map_err(blame)?;
    let mut sheets = package.workbook().map_err(blame)?.sheets;
    // A damaged sheet is reported if it is the one that is read.
    let mut is_cover =
        |part: &str| package.events(part, limits::WORKBOOK_BYTES).and_then(is_cover).unwrap_or(false);
    sheets.sort_by_cached_key(|sheet| (sheet.hidden, is_cover(&sheet.part)));
    Ok(sheets.into_iter().map(|sheet| sheet.name).collect())
}

/// A few lines, none with more than one value.
fn is_cover(mut events: Events) -> Result<bool> {
    let (mut in_sheet, mut in_row) = (0, 0);
    for _ in 0..2000 {
        match events.next()? {
            Event::Start(element) if element.name() == "row" => in_row = 0,
            Event::Start(element) if matches!(element.name(), "v" | "is") => {
                (in_sheet, in_row) = (in_sheet + 1, in_row + 1)
            }
            Event::Eof => return Ok(true),
            _ => {}
        }
        if in_row > 1 || in_sheet > 5 {
            break;
        }
    }
    Ok(false)
}

fn read_file(file: File, source: Source, rows: Rows) -> Result<Table> {
    let mut package = Package::open(file)?;
    let workbook = package.workbook()?;
    let sheet = workbook.sheet(source.parsing.sheet_name.as_deref().unwrap_or(""))?;
    let formats =
        workbook.styles.as_ref().map(|part| numbers::read_formats(&mut package, part)).transpose()?;
    let mut strings = SharedStrings::new();
    if let Some(part) = &workbook.shared_strings {
        strings.load(package.events(part, limits::SHARED_STRINGS_BYTES)?)?;
    }
    let mut reader = SheetReader {
        grid: Grid::new(source, rows),
        workbook: &workbook,
        formats: formats.unwrap_or_default(),
        strings,
        stored: String::new(),
        calculated: !workbook.asks_for_calculation,
        long_numbers: Tally::default(),
    };
    let mut issues = reader.read(package.events(&sheet.part, limits::WORKBOOK_BYTES)?)?;
    let others: Vec<_> = workbook
        .sheets
        .iter()
        .filter(|other| other.name != sheet.name && other.name != crate::workbook::LISTS)
        .map(|s| quoted(&s.name))
        .collect();
    if !others.is_empty() {
        issues.push(Issue::new(
            "other_sheets",
            format!("Other sheets are not read: {}.", listed(others, 10, ", ")),
        ));
    }
    reader.grid.finish(issues)
}

#[derive(Clone, Copy, PartialEq)]
enum Stored {
    Number,
    SharedString,
    Text,
    Boolean,
    Error,
    IsoDate,
}

struct Cell {
    column: usize,
    stored: Stored,
    style: usize,
}

impl Cell {
    /// A cell without a reference follows the one before it.
    fn of(element: &Element, next_column: usize) -> Result<Self> {
        let mut found = [None, None, None];
        element.attributes(|name, value| {
            ["r", "s", "t"]
                .iter()
                .position(|known| *known == name)
                .into_iter()
                .for_each(|at| found[at] = Some(value.to_string()));
            Ok(())
        })?;
        Self::with(found.each_ref().map(Option::as_deref), next_column)
    }

    #[inline]
    fn with([reference, style, stored]: [Option<&str>; 3], next_column: usize) -> Result<Self> {
        let column = reference.and_then(column_of).unwrap_or(next_column);
        if column < next_column || column >= COLUMN_NUMBERS {
            return Err(damaged("a cell is out of order, or outside the sheet"));
        }
        let stored = match stored {
            Some("s") => Stored::SharedString,
            Some("str" | "inlineStr") => Stored::Text,
            Some("b") => Stored::Boolean,
            Some("e") => Stored::Error,
            Some("d") => Stored::IsoDate,
            _ => Stored::Number,
        };
        Ok(Self { column, stored, style: style.and_then(|style| style.parse().ok()).unwrap_or(0) })
    }
}

fn column_of(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_alphabetic).take(4);
    letters
        .fold(0, |number, letter| number * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1)
        .checked_sub(1)
}

struct SheetReader<'a> {
    grid: Grid<'a>,
    workbook: &'a Workbook,
    formats: Vec<Format>,
    strings: SharedStrings,
    stored: String,
    /// Whether a formula's stored 0 is a result. Libraries that do not calculate store 0 for all.
    calculated: bool,
    long_numbers: Tally,
}

impl SheetReader<'_> {
    fn read(&mut self, mut events: Events) -> Result<Vec<Issue>> {
        let (mut hidden, mut merged, mut merges, mut hidden_columns) =
            (Tally::default(), Vec::new(), 0, false);
        let (mut number, mut count) = (0, 0);
        loop {
            let depth = events.depth();
            let element = match events.next()? {
                Event::Start(element) if depth == 2 => element,
                Event::Eof => break,
                _ => continue,
            };
            match element.name() {
                "row" => {
                    let mut is_hidden = false;
                    (number, count) = (number + 1, count + 1);
                    element.attributes(|name, value| {
                        match name {
                            "r" => number = value.parse().unwrap_or(number),
                            "hidden" => is_hidden = is_true(Some(&value)),
                            _ => {}
                        }
                        Ok(())
                    })?;
                    if number.max(count) > SHEET_ROWS {
                        return Err(damaged(format!(
                            "the sheet goes beyond Excel's limit of {SHEET_ROWS} rows"
                        )));
                    }
                    self.read_row(&mut events, number)?;
                    if is_hidden && self.grid.rows.open_bytes() > 0 {
                        hidden.add(number);
                    }
                    self.grid.end_row(number, None, None)?;
                }
                "col" => hidden_columns |= is_true(element.attribute("hidden")?.as_deref()),
                "mergeCell" => {
                    merges += 1;
                    merged.extend(
                        element.attribute("ref")?.filter(|_| merges <= 5).map(|range| shortened(&range, 24)),
                    );
                }
                _ => {}
            }
        }
        let merged = format!(
            "{merges} merged range(s), such as {}. Only the first cell of each has the value.",
            merged.join(", ")
        );
        let issues = [
            hidden.issue("hidden_rows", "Hidden rows are read like any other"),
            hidden_columns.then(|| Issue::new("hidden_columns", "Hidden columns are read like any other.")),
            (merges > 0).then(|| Issue::new("merged_cells", merged)),
            self.long_numbers
                .issue("long_numbers", "Excel keeps only 15 digits of a number, so send longer ids as text"),
        ];
        Ok(issues.into_iter().flatten().collect())
    }

    fn read_row(&mut self, events: &mut Events, number: u64) -> Result<()> {
        let (depth, mut next_column) = (events.depth(), 0);
        events.in_record = true;
        while events.depth() >= depth {
            events.short_cut(|text| self.take_cells(text, &mut next_column, number))?;
            if let Event::Start(element) = events.next()?
                && element.name() == "c"
            {
                let cell = Cell::of(&element, next_column)?;
                next_column = cell.column + 1;
                self.read_cell(events, &cell, number)?;
                self.check_size(number)?;
            }
        }
        events.in_record = false;
        Ok(())
    }

    /// A few bytes of a sheet can stand for a long shared string.
    fn check_size(&self, row: u64) -> Result<()> {
        if self.grid.rows.open_bytes() > limits::RECORD_BYTES { Err(too_long(row)) } else { Ok(()) }
    }

    fn take_cells<'t>(&mut self, mut text: &'t str, next_column: &mut usize, row: u64) -> Result<&'t str> {
        while let Some((found, rest)) = plain::cell(text) {
            let mut cell = Cell::with(found.attributes, *next_column)?;
            (text, *next_column) = (rest, cell.column + 1);
            if found.is_inline {
                cell.stored = Stored::Text;
            }
            if !found.value.is_empty() {
                self.push_value(&cell, found.value, row)?;
                self.check_size(row)?;
            }
        }
        Ok(text)
    }

    fn read_cell(&mut self, events: &mut Events, cell: &Cell, row: u64) -> Result<()> {
        let (depth, mut is_formula, mut has_value) = (events.depth(), false, false);
        self.stored.clear();
        while events.depth() >= depth {
            let Event::Start(element) = events.next()? else { continue };
            match element.name() {
                "v" => {
                    has_value = true;
                    events.read_text(&mut self.stored)?;
                }
                "is" => {
                    strings::read_rich_text(events, self.grid.rows.text())?;
                    self.grid.rows.close_cell(cell.column, Kind::Text);
                    while events.depth() >= depth {
                        events.next()?;
                    }
                    return Ok(());
                }
                name => {
                    is_formula |= name == "f";
                    events.skip()?;
                }
            }
        }
        let has_result = if cell.stored == Stored::Text { has_value } else { !self.stored.is_empty() };
        self.calculated |= is_formula && has_result && self.stored != "0";
        if is_formula && !(has_result && self.calculated) {
            self.grid.rows.push(cell.column, Kind::Broken, "a formula that was never calculated");
        } else if has_result {
            let stored = std::mem::take(&mut self.stored);
            self.push_value(cell, &stored, row)?;
            self.stored = stored;
        }
        Ok(())
    }

    fn push_value(&mut self, cell: &Cell, text: &str, row: u64) -> Result<()> {
        let (rows, column, stored) = (&mut self.grid.rows, cell.column, text.trim_ascii());
        let format = self.formats.get(cell.style).copied().unwrap_or_default();
        match cell.stored {
            Stored::SharedString => rows.push(column, Kind::Text, self.strings.get(stored)?),
            Stored::Boolean => {
                rows.push(column, Kind::Boolean, if is_true(Some(stored)) { "true" } else { "false" })
            }
            Stored::Error => rows.push(column, Kind::Broken, stored),
            Stored::Text => {
                let start = rows.text().len();
                rows.text().push_str(text);
                strings::decode_escapes(rows.text(), start);
                rows.close_cell(column, Kind::Text);
            }
            Stored::IsoDate => {
                let stored = stored.trim_start_matches('T');
                match (stored.split_once('T'), format) {
                    (Some((day, time)), Format::Moment { time: false, .. })
                        if time.bytes().all(|b| b"0:.Z".contains(&b)) =>
                    {
                        rows.push(column, Kind::Date, day);
                    }
                    (Some(_), _) => rows.push(column, Kind::Timestamp, stored),
                    (None, _) => {
                        rows.push(column, if stored.contains(':') { Kind::Time } else { Kind::Date }, stored)
                    }
                }
            }
            Stored::Number => {
                let start = rows.text().len();
                let kind = format.show(stored, self.workbook.starts_in_1904, rows.text());
                let shown = &rows.text()[start..];
                if kind == Kind::Number && shown.len() > 15 && shown.bytes().all(|byte| byte.is_ascii_digit())
                {
                    self.long_numbers.add(row);
                }
                rows.close_cell(column, kind);
            }
        }
        Ok(())
    }
}
