//! What is learnt of a workbook before it is loaded: how much memory that would take, and its cells' styles.

use fleet_model::limits;

use crate::error::{Error, ErrorKind, Position, Result};
use crate::excel::errors::check_count;
use crate::excel::styles::StyleList;
use crate::grid::GridKind;

/// A style that no workbook has, and that therefore shows a number as it is.
const NO_STYLE: usize = usize::MAX;

/// Stands in place of the style of a number that is only the stand-in for a formula's error.
pub const ERROR_STYLE: u32 = u32::MAX;

#[derive(Default)]
pub struct Survey {
    pub styles: StyleList,
    /// Every sheet of any kind, in the workbook's order.
    pub sheets: Vec<SheetSurvey>,
    /// The cells of the sheets before the last.
    earlier_cells: u64,
    text_bytes: u64,
}

/// Rows and columns are counted from 0.
#[derive(Default)]
pub struct SheetSurvey {
    /// How many rows and columns there are up to the last value.
    height: u64,
    width: u64,
    /// The row, the column and the style of each number.
    styles: Vec<(u32, u32, u32)>,
    first_uncalculated: Option<(u32, u32)>,
}

impl Survey {
    /// The cells that are added from now on are those of a further sheet.
    pub fn start_sheet(&mut self) -> Result<()> {
        self.earlier_cells += self.sheets.last().map_or(0, SheetSurvey::cell_count);
        self.sheets.push(SheetSurvey::default());
        check_count(self.sheets.len(), limits::SHEETS, "sheets")
    }

    /// Adds a cell that has a value. Only a number's `style` matters.
    pub fn add_cell(&mut self, row: u32, column: u32, style: Option<u32>) -> Result<()> {
        let Some(sheet) = self.sheets.last_mut() else { return Ok(()) };
        sheet.height = sheet.height.max(u64::from(row) + 1);
        sheet.width = sheet.width.max(u64::from(column) + 1);
        sheet.styles.extend(style.map(|style| (row, column, style)));
        // A damaged sheet may list one cell many times.
        let cell_count = sheet.cell_count().max(sheet.styles.len() as u64);
        if self.earlier_cells.saturating_add(cell_count) > limits::OTHER_WORKBOOK_CELLS {
            return Err(too_many_cells());
        }
        Ok(())
    }

    /// Counts a text or a formula. One that several cells share counts for each of them.
    pub fn add_text(&mut self, bytes: u64) -> Result<()> {
        self.text_bytes = self.text_bytes.saturating_add(bytes);
        if self.text_bytes > limits::OTHER_WORKBOOK_BYTES {
            return Err(over_limit(&format!(
                "holds more than {} of text",
                limits::describe(limits::OTHER_WORKBOOK_BYTES)
            )));
        }
        Ok(())
    }

    pub fn note_uncalculated(&mut self, row: u32, column: u32) {
        if let Some(sheet) = self.sheets.last_mut() {
            sheet.first_uncalculated.get_or_insert((row, column));
        }
    }
}

impl SheetSurvey {
    fn cell_count(&self) -> u64 {
        self.height.saturating_mul(self.width)
    }

    /// Refuses a sheet with a formula that has no result, which would be read as an empty cell.
    pub fn ready_to_read(mut self) -> Result<Self> {
        if let Some((row, column)) = self.first_uncalculated {
            let row = u64::from(row) + 1;
            let column = column as usize;
            let message = format!(
                "Row {row}, {}, has a formula that was never calculated. Open the workbook and save it again.",
                GridKind::Worksheet.column_label(column)
            );
            return Err(Error::unreadable(
                ErrorKind::NotFound,
                GridKind::Worksheet.cell_position(row, column),
                message,
            ));
        }
        self.styles.sort_unstable();
        Ok(self)
    }

    pub fn style_at(&self, row: u32, column: u32) -> usize {
        let found = self.styles.binary_search_by_key(&(row, column), |&(row, column, _)| (row, column));
        found.map_or(NO_STYLE, |index| self.styles[index].2 as usize)
    }
}

pub fn check_unpacked_size(bytes: u64) -> Result<()> {
    if bytes > limits::OTHER_WORKBOOK_BYTES {
        return Err(over_limit(&format!(
            "unpacks to more than {}",
            limits::describe(limits::OTHER_WORKBOOK_BYTES)
        )));
    }
    Ok(())
}

pub fn too_many_cells() -> Error {
    let millions = limits::OTHER_WORKBOOK_CELLS / 1_000_000;
    over_limit(&format!(
        "has more than {millions} million cells, with the empty ones before each sheet's last row and column"
    ))
}

fn over_limit(excess: &str) -> Error {
    let message = format!(
        "The workbook {excess}, which is the limit for .xls, .xlsb and .ods. Save it as .xlsx or CSV."
    );
    Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message)
}
