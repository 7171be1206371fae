//! The Excel format: one worksheet of an `.xlsx` workbook, read as Excel shows it.
//!
//! The reader works on the workbook's XML, since number formats, hidden rows and merged cells all matter
//! here, and shared strings must not be held in memory.

mod cell;
mod cover_sheet;
mod dates;
mod errors;
mod number_format;
mod numbers;
mod package;
mod plain;
mod shared_strings;
mod sheet;
mod spill;
mod strings;
mod styles;
mod values;
mod workbook;

use std::fs::File;

use fleet_model::names::{listed, quoted};
use fleet_model::{FileType, Parsing, limits};

use crate::encoding::{OLE_SIGNATURE, ZIP_SIGNATURE};
use crate::error::Result;
use crate::format::{Confidence, Format};
use crate::grid::{self, Grid, GridKind};
use crate::issue::Issue;
use crate::pass::{Outlet, Pass};
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use cover_sheet::is_cover_sheet;
use errors::as_workbook_error;
use package::Package;
use sheet::SheetReader;
use values::ValueDecoder;
use workbook::{Sheet, Workbook};

/// The hidden sheet on which the workbook that Fleet gives a sender keeps its lists. It holds no data.
pub const TEMPLATE_LISTS_SHEET: &str = "Allowed values (Fleet)";

pub struct Excel;

impl Format for Excel {
    fn recognize(&self, sample: &Sample) -> Confidence {
        // An old or encrypted workbook is claimed too, so that its sender is told how to save it.
        if sample.head.starts_with(ZIP_SIGNATURE) || sample.head.starts_with(OLE_SIGNATURE) {
            return Confidence::Certain;
        }
        Confidence::NoSign
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let file = sample.input.file()?;
        let names = sheet_names_by_preference(file).map_err(as_workbook_error)?;
        let sheet_name = match usual.and_then(|usual| usual.sheet_name.as_ref()) {
            Some(usual_name) if names.contains(usual_name) => Some(usual_name.clone()),
            _ => names.first().cloned(),
        };
        let has_header = Some(grid::guess_has_header(usual));
        Ok(Parsing { sheet_name, has_header, ..Parsing::of(FileType::Excel) })
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        // A failure to fetch the file is an outage, so it must not pass through `as_workbook_error`.
        let file = source.input.file()?;
        pass.stream(|outlet| read_workbook(file, source, outlet).map_err(as_workbook_error))
    }
}

/// Returns the worksheets' names in their order, but with cover sheets after the others and hidden ones last.
fn sheet_names_by_preference(file: File) -> Result<Vec<String>> {
    let mut package = Package::open(file)?;
    let mut sheets = Workbook::read(&mut package)?.sheets;
    sheets.sort_by_cached_key(|sheet| {
        // A damaged sheet is no error here. It is reported if it is the one that is read.
        let is_cover = is_cover_sheet(&mut package, &sheet.part).unwrap_or(false);
        (sheet.is_hidden, is_cover)
    });
    Ok(sheets.into_iter().map(|sheet| sheet.name).collect())
}

fn read_workbook(file: File, source: SourceFile, outlet: &mut Outlet) -> Result<Table> {
    let mut package = Package::open(file)?;
    let workbook = Workbook::read(&mut package)?;
    let sheet = workbook.find_sheet(source.parsing.sheet_name.as_deref().unwrap_or(""))?;
    let values = ValueDecoder::load(&mut package, &workbook)?;

    let mut grid = Grid::new(GridKind::Worksheet, source);
    let mut events = package.events(&sheet.part, limits::WORKBOOK_BYTES)?;
    let mut issues = SheetReader::new(&workbook, values).read(&mut events, &mut grid, outlet)?;
    grid.end()?;
    outlet.send(&mut grid.rows)?;

    report_other_sheets(&workbook, sheet, &mut issues);
    grid.finish(issues)
}

fn report_other_sheets(workbook: &Workbook, chosen: &Sheet, issues: &mut Vec<Issue>) {
    let mut others = Vec::new();
    for sheet in &workbook.sheets {
        if sheet.name != chosen.name && sheet.name != TEMPLATE_LISTS_SHEET {
            others.push(quoted(&sheet.name));
        }
    }
    if !others.is_empty() {
        let message = format!("Other sheets are not read: {}.", listed(others, 10, ", "));
        issues.push(Issue::new("other_sheets", message));
    }
}
