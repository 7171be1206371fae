//! The Excel format: one worksheet of a workbook, read as Excel shows it.
//!
//! The reader of `.xlsx` works on the workbook's XML, since number formats, hidden rows and merged cells all matter
//! here, and shared strings must not be held in memory. Other workbooks are read whole, in `other_formats`.

mod book;
mod calculation;
mod cell;
mod dates;
mod errors;
mod number_format;
mod numbers;
mod other_formats;
mod package;
mod plain;
mod shared_strings;
mod sheet;
mod sheet_size;
mod spill;
mod strings;
mod styles;
mod values;
mod workbook;
mod zero_mask;

use std::cmp::Reverse;

use fleet_model::names::{listed, quoted};
use fleet_model::{FileType, Parsing};

use crate::encoding::{OLE_SIGNATURE, ZIP_SIGNATURE};
use crate::error::Result;
use crate::format::{Confidence, Format};
use crate::grid::{self, Grid, GridKind};
use crate::input::Input;
use crate::issue::Issue;
use crate::pass::{Outlet, Pass};
use crate::sample::Sample;

use crate::source::SourceFile;
use crate::table::{RowLayout, Table};
use book::{Book, SheetFindings};
use errors::as_workbook_error;

use sheet_size::TableSize;
use workbook::{Sheet, find_sheet};

/// The hidden sheet on which the workbook that Fleet gives a sender keeps its lists. It holds no data.
pub const TEMPLATE_LISTS_SHEET: &str = "Allowed values (Fleet)";

pub struct Excel;

impl Format for Excel {
    fn recognize(&self, sample: &Sample) -> Confidence {
        // An encrypted workbook is claimed too, so that its sender is told how to save it.
        if sample.head.starts_with(ZIP_SIGNATURE) || sample.head.starts_with(OLE_SIGNATURE) {
            return Confidence::Certain;
        }
        Confidence::NoSign
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let usual_name = usual.and_then(|usual| usual.sheet_name.as_deref());
        let sheet_name = guess_sheet(Book::open(sample.input)?, usual_name);
        let has_header = Some(grid::usual_has_header(usual));
        Ok(Parsing { sheet_name, has_header, ..Parsing::of(FileType::Excel) })
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let book = Book::open(source.input)?;
        pass.stream(|outlet| read_book(book, source, outlet).map_err(as_workbook_error))
    }
}

/// Takes the usual sheet if the workbook has it, and else the visible one that holds the largest table.
fn guess_sheet(mut book: Book, usual_name: Option<&str>) -> Option<String> {
    if let Some(sheet) = usual_name.and_then(|name| find_sheet(book.sheets(), name).ok()) {
        return Some(sheet.name.clone());
    }
    let mut sheets = book.sheets().to_vec();
    sheets.sort_by_cached_key(|sheet| (sheet.is_hidden, Reverse(book.table_size(sheet))));
    sheets.into_iter().next().map(|sheet| sheet.name)
}

/// Returns the names of all the workbook's sheets.
pub fn sheet_names(input: &dyn Input) -> Result<Vec<String>> {
    Ok(Book::open(input)?.sheets().iter().map(|sheet| sheet.name.clone()).collect())
}

/// Returns the names of the visible sheets that hold a table, and that `parsing` does not read.
pub fn other_sheets_with_tables(input: &dyn Input, parsing: &Parsing) -> Result<Vec<String>> {
    other_visible_sheets(input, parsing, TableSize::is_table)
}

/// Does as [`other_sheets_with_tables`], but also counts a table of one column.
pub fn other_sheets_with_rows(input: &dyn Input, parsing: &Parsing) -> Result<Vec<String>> {
    other_visible_sheets(input, parsing, TableSize::has_rows)
}

fn other_visible_sheets(
    input: &dyn Input,
    parsing: &Parsing,
    is_wanted: fn(&TableSize) -> bool,
) -> Result<Vec<String>> {
    let mut book = Book::open(input)?;
    let sheets = book.sheets().to_vec();
    let chosen = find_sheet(&sheets, parsing.sheet_name.as_deref().unwrap_or(""))?;
    let mut names = Vec::new();
    for sheet in sheets.iter().filter(|sheet| !sheet.is_hidden && sheet.name != chosen.name) {
        if is_wanted(&book.table_size(sheet)) {
            names.push(sheet.name.clone());
        }
    }
    Ok(names)
}

fn read_book(book: Book, source: SourceFile, outlet: &mut Outlet) -> Result<Table> {
    let sheets = book.sheets().to_vec();
    let sheet = find_sheet(&sheets, source.parsing.sheet_name.as_deref().unwrap_or(""))?;
    let mut grid = Grid::new(GridKind::Worksheet, source);
    let SheetFindings { mut issues, has_zero_masks } =
        book.read(sheet, source.parsing.zero_masks, &mut grid, outlet)?;
    grid.end()?;
    outlet.send(&mut grid.rows)?;
    report_other_sheets(&sheets, sheet, &mut issues);

    let table = grid.finish(issues)?;
    let layout = table.layout.map(|layout| RowLayout { has_zero_masks, ..layout });
    Ok(Table { layout, sheet_name: Some(sheet.name.clone()), ..table })
}

fn report_other_sheets(sheets: &[Sheet], chosen: &Sheet, issues: &mut Vec<Issue>) {
    let mut others = Vec::new();
    for sheet in sheets {
        if sheet.name != chosen.name && sheet.name != TEMPLATE_LISTS_SHEET {
            others.push(quoted(&sheet.name));
        }
    }
    if !others.is_empty() {
        let message = format!("Other sheets are not read: {}.", listed(others, 10, ", "));
        issues.push(Issue::new("other_sheets", message));
    }
}
