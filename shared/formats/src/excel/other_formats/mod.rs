//! Reads `.xls`, `.xlsb` and `.ods` workbooks, whose values `calamine` decodes.
//!
//! That crate holds a workbook in memory, however far it expands, and does not give a cell's number format. So each
//! format has a module that first makes a `Survey` of the file: it refuses one that is too large, and notes the
//! formats. A number then goes through the same decoder as in `.xlsx`, and keeps its leading zeros.

mod ods;
mod records;
mod survey;
mod xls;
mod xlsb;

use std::collections::HashMap;
use std::io::BufReader;

use calamine::{
    Data, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb,
};
use fleet_model::limits;
use jiff::SignedDuration;

use super::cell::{Cell, Storage};
use super::dates::{DateSystem, write_elapsed};
use super::errors::{check_count, damaged, has_password};
use super::package::Package;
use super::sheet::check_row_size;
use super::sheet_size::TableSize;
use super::styles::StyleList;
use super::values::ValueDecoder;
use super::workbook::Sheet;
use crate::chunk::Kind;
use crate::error::{Position, Result};
use crate::grid::{Grid, RowForm};
use crate::pass::{Flow, Outlet};
use crate::reader_limits::MAX_NUMBERED_COLUMNS;
use crate::row_sink::RowSink;
use crate::shared_file::SharedFile;
use survey::{ERROR_STYLE, SheetSurvey, Survey, check_unpacked_size, too_many_cells};

pub use ods::ODS_CONTENT_PART;
pub use xlsb::XLSB_MAIN_PART;

const SECONDS_PER_DAY: f64 = 86_400.0;

pub struct OtherWorkbook {
    pub sheets: Vec<Sheet>,
    reader: Sheets<BufReader<SharedFile>>,
    date_system: DateSystem,
    styles: StyleList,
    surveyed_sheets: HashMap<String, SheetSurvey>,
}

impl OtherWorkbook {
    pub fn xls(file: SharedFile) -> Result<Self> {
        check_unpacked_size(file.size()?)?;
        let survey = xls::survey(file.clone())?;
        let mut options = XlsOptions::default();
        // The crate counts a sheet's cells once for their values, and once more for their formulas.
        options.max_cells = 2 * limits::OTHER_WORKBOOK_CELLS as usize;
        let reader = Xls::new_with_options(BufReader::new(file), options).map_err(|error| match error {
            XlsError::Password => has_password(),
            XlsError::CellLimitExceeded { .. } => too_many_cells(),
            other => damaged(other),
        })?;
        Self::new(reader.has_1904_epoch(), Sheets::Xls(reader), survey)
    }

    pub fn xlsb(file: SharedFile, mut package: Package) -> Result<Self> {
        check_unpacked_size(package.inflated_bytes)?;
        package.check_declared_sizes()?;
        let survey = xlsb::survey(&mut package)?;
        let reader = Xlsb::new(BufReader::new(file)).map_err(damaged)?;
        Self::new(reader.has_1904_epoch(), Sheets::Xlsb(reader), survey)
    }

    pub fn ods(file: SharedFile, mut package: Package) -> Result<Self> {
        check_unpacked_size(package.inflated_bytes)?;
        package.check_declared_sizes()?;
        let survey = ods::survey(&mut package)?;
        let reader = Ods::new(BufReader::new(file)).map_err(|error| match error {
            OdsError::Password => has_password(),
            other => damaged(other),
        })?;
        // The format spells its dates out, so they count from no year.
        let counts_from_1904 = false;
        Self::new(counts_from_1904, Sheets::Ods(reader), survey)
    }

    fn new(counts_from_1904: bool, reader: Sheets<BufReader<SharedFile>>, survey: Survey) -> Result<Self> {
        check_count(reader.sheets_metadata().len(), limits::SHEETS, "sheets")?;
        let mut sheets = Vec::new();
        let mut surveyed_sheets = HashMap::new();
        for (sheet, surveyed) in reader.sheets_metadata().iter().zip(survey.sheets) {
            if sheet.typ == SheetType::WorkSheet {
                let is_hidden = sheet.visible != SheetVisible::Visible;
                sheets.push(Sheet { name: sheet.name.clone(), part: String::new(), is_hidden });
                surveyed_sheets.insert(sheet.name.clone(), surveyed);
            }
        }
        let date_system = if counts_from_1904 { DateSystem::From1904 } else { DateSystem::From1900 };
        Ok(Self { sheets, reader, date_system, styles: survey.styles, surveyed_sheets })
    }

    /// A damaged sheet is no error here. It is reported if it is the one that is read.
    pub fn table_size(&mut self, name: &str) -> TableSize {
        let mut size = TableSize::default();
        for row in self.reader.worksheet_range(name).unwrap_or_default().rows() {
            let value_count = row.iter().filter(|value| **value != Data::Empty).count();
            for position in 1..=value_count {
                size.add_value(position);
            }
        }
        size
    }

    pub fn take_decoder(&mut self, keeps_zero_masks: bool) -> ValueDecoder {
        ValueDecoder::new(std::mem::take(&mut self.styles).into_formats(), self.date_system, keeps_zero_masks)
    }

    /// Reads as much of the sheet into `grid` as `outlet` wants.
    pub fn read(
        &mut self,
        name: &str,
        values: &mut ValueDecoder,
        grid: &mut Grid,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let surveyed = self.surveyed_sheets.remove(name).unwrap_or_default().ready_to_read()?;
        let range = self.reader.worksheet_range(name).map_err(damaged)?;
        let (first_row, first_column) = range.start().unwrap_or_default();
        if first_column as usize + range.width() > MAX_NUMBERED_COLUMNS {
            return Err(damaged("a cell is outside the sheet"));
        }

        let mut next_row = 0;
        for (row, cells) in (first_row..).zip(range.rows()) {
            // An `.xlsx` sheet does not store such a row, and so it is not counted as a blank one here either.
            if cells.iter().all(|value| *value == Data::Empty) {
                continue;
            }
            let number = u64::from(row) + 1;
            for (column, value) in (first_column..).zip(cells) {
                let style = surveyed.style_at(row, column);
                let cell = Cell { row: number, column: column as usize, storage: Storage::Number, style };
                push_value(cell, value, values, &mut grid.rows)?;
                check_row_size(&grid.rows, number)?;
            }
            if row > next_row {
                grid.note_gap();
            }
            next_row = row + 1;
            grid.end_row(number, RowForm::default())?;
            let flow =
                outlet.after_row(&mut grid.rows).map_err(|error| error.narrowed_to(Position::Row(number)))?;
            if flow == Flow::Enough {
                break;
            }
        }
        Ok(())
    }
}

fn push_value(cell: Cell, value: &Data, values: &mut ValueDecoder, rows: &mut RowSink) -> Result<()> {
    match value {
        Data::Empty => {}
        Data::String(text) => rows.push(cell.column, Kind::Text, text),
        Data::Bool(flag) => rows.push(cell.column, Kind::Boolean, &flag.to_string()),
        Data::Error(error) => rows.push(cell.column, Kind::Broken, &error.to_string()),
        Data::Float(_) if cell.style == ERROR_STYLE as usize => {
            rows.push(cell.column, Kind::Broken, "a formula's error")
        }
        Data::Int(number) => values.push(&cell, &number.to_string(), rows)?,
        Data::Float(number) => values.push(&cell, &number.to_string(), rows)?,
        Data::DateTime(moment) => values.push(&cell, &moment.as_f64().to_string(), rows)?,
        Data::DateTimeIso(text) => values.push(&Cell { storage: Storage::IsoDate, ..cell }, text, rows)?,
        Data::DurationIso(text) => match text.parse::<SignedDuration>() {
            Ok(duration) => {
                let days = duration.as_secs_f64() / SECONDS_PER_DAY;
                let shows_fractions = true;
                let kind = write_elapsed(days, shows_fractions, rows.text());
                rows.close_cell(cell.column, kind);
            }
            Err(_) => rows.push(cell.column, Kind::Text, text),
        },
    }
    Ok(())
}
