//! Reads a worksheet's rows and cells into a grid, and notes what the sheet hides or merges.

use fleet_model::limits;
use fleet_model::names::shortened;

use super::calculation::Calculation;
use super::cell::{Cell, Storage};
use super::errors::{damaged, in_row};
use super::package::{has_flag, is_true};
use super::values::ValueDecoder;
use super::{plain, strings};
use crate::chunk::Kind;
use crate::error::{Position, Result};
use crate::grid::{Grid, RowForm};
use crate::issue::{Issue, RowTally};
use crate::pass::{Flow, Outlet};
use crate::reader_limits::record_too_long;
use crate::row_sink::RowSink;
use crate::xml::element::Element;
use crate::xml::events::{Event, Events};

const MAX_SHEET_ROWS: u64 = 1 << 20;
const MAX_LISTED_MERGED_RANGES: usize = 5;

/// Rows, columns and merged ranges each lie in a list, such as `<sheetData>`, within the root element.
const LIST_ITEM_DEPTH: usize = 2;

/// What the start tag of a row says.
struct RowTag {
    number: u64,
    is_hidden: bool,
    /// The sheet leaves out the rows above this one, which are blank.
    follows_gap: bool,
}

pub struct SheetReader {
    values: ValueDecoder,
    /// The stored text of the cell that is being read. The buffer serves every cell.
    stored: String,
    calculation: Calculation,
    last_row_number: u64,
    row_count: u64,
    hidden_rows: RowTally,
    has_hidden_columns: bool,
    merged_range_count: usize,
    first_merged_ranges: Vec<String>,
}

impl SheetReader {
    pub fn new(values: ValueDecoder, calculation: Calculation) -> Self {
        Self {
            values,
            stored: String::new(),
            calculation,
            last_row_number: 0,
            row_count: 0,
            hidden_rows: RowTally::default(),
            has_hidden_columns: false,
            merged_range_count: 0,
            first_merged_ranges: Vec::new(),
        }
    }

    /// Reads as much of the sheet into `grid` as `outlet` wants, and returns its issues.
    pub fn read(mut self, events: &mut Events, grid: &mut Grid, outlet: &mut Outlet) -> Result<Vec<Issue>> {
        loop {
            let depth = events.depth();
            let element = match events.next()? {
                Event::Start(element) if depth == LIST_ITEM_DEPTH => element,
                Event::Eof => return Ok(self.issues()),
                _ => continue,
            };
            match element.name() {
                "row" => {
                    let tag = self.read_row_tag(&element)?;
                    let position = Position::Row(tag.number);
                    self.read_row(events, tag, grid)?;
                    let flow =
                        outlet.after_row(&mut grid.rows).map_err(|error| error.narrowed_to(position))?;
                    if flow == Flow::Enough {
                        return Ok(self.issues());
                    }
                }
                "col" => self.has_hidden_columns |= has_flag(&element, "hidden")?,
                "mergeCell" => self.note_merged_range(&element)?,
                _ => {}
            }
        }
    }

    fn read_row_tag(&mut self, element: &Element) -> Result<RowTag> {
        // A row without a number follows the one before it.
        let mut tag = RowTag { number: self.last_row_number + 1, is_hidden: false, follows_gap: false };
        element.for_each_attribute(|name, value| {
            match name {
                "r" => tag.number = value.parse().ok().filter(|&number| number > 0).unwrap_or(tag.number),
                "hidden" => tag.is_hidden = is_true(&value),
                _ => {}
            }
            Ok(())
        })?;
        tag.follows_gap = tag.number > self.last_row_number + 1;
        self.last_row_number = tag.number;
        self.row_count += 1;

        // Rows may repeat a number, so their count is limited as well.
        if tag.number > MAX_SHEET_ROWS || self.row_count > MAX_SHEET_ROWS {
            let error = damaged(format!("the sheet goes beyond Excel's limit of {MAX_SHEET_ROWS} rows"));
            return Err(error.narrowed_to(Position::Row(tag.number)));
        }
        Ok(tag)
    }

    fn read_row(&mut self, events: &mut Events, tag: RowTag, grid: &mut Grid) -> Result<()> {
        self.read_cells(events, tag.number, &mut grid.rows).map_err(|error| in_row(error, tag.number))?;
        if tag.is_hidden && grid.rows.open_row_bytes() > 0 {
            self.hidden_rows.add(tag.number);
        }
        if tag.follows_gap {
            grid.note_gap();
        }
        grid.end_row(tag.number, RowForm::default())
    }

    /// Reads to the end of the row that just started.
    fn read_cells(&mut self, events: &mut Events, row: u64, rows: &mut RowSink) -> Result<()> {
        let row_depth = events.depth();
        let mut next_column = 0;

        events.start_record();
        while events.depth() >= row_depth {
            events.bypass_parser(|text| self.take_plain_cells(text, row, &mut next_column, rows))?;
            if let Event::Start(element) = events.next()?
                && element.name() == "c"
            {
                let cell = Cell::from_element(&element, row, next_column)?;
                next_column = cell.column + 1;
                self.read_cell(events, &cell, rows)?;
                check_row_size(rows, row)?;
            }
        }
        events.end_record();
        Ok(())
    }

    /// Takes the cells ahead that are written in the usual way. This is the fast path, and returns the text that
    /// it leaves.
    fn take_plain_cells<'t>(
        &mut self,
        mut text: &'t str,
        row: u64,
        next_column: &mut usize,
        rows: &mut RowSink,
    ) -> Result<&'t str> {
        while let Some((found, rest)) = plain::cell(text) {
            let mut cell = Cell::new(found.attributes, row, *next_column)?;
            if found.is_inline_string {
                cell.storage = Storage::Text;
            }
            if !found.value.is_empty() {
                self.values.push(&cell, found.value, rows)?;
                check_row_size(rows, row)?;
            }
            *next_column = cell.column + 1;
            text = rest;
        }
        Ok(text)
    }

    /// Reads to the end of the cell that just started, and pushes its value.
    fn read_cell(&mut self, events: &mut Events, cell: &Cell, rows: &mut RowSink) -> Result<()> {
        let cell_depth = events.depth();
        let mut is_formula = false;
        let mut has_value_element = false;
        self.stored.clear();

        while events.depth() >= cell_depth {
            let Event::Start(element) = events.next()? else { continue };
            match element.name() {
                "v" => {
                    has_value_element = true;
                    events.read_text(&mut self.stored)?;
                }
                "is" => {
                    strings::read_rich_text(events, rows.text())?;
                    rows.close_cell(cell.column, Kind::Text);
                    // An inline string is the cell's value, whatever else the cell holds.
                    return events.skip_element();
                }
                "f" => {
                    is_formula = true;
                    events.skip_element()?;
                }
                _ => events.skip_element()?,
            }
        }

        // The empty text is a result that a formula can have, but an empty number is not.
        let has_result =
            if cell.storage == Storage::Text { has_value_element } else { !self.stored.is_empty() };
        if is_formula && !(has_result && self.calculation.is_result(&self.stored)?) {
            rows.push(cell.column, Kind::Broken, "a formula that was never calculated");
        } else if has_result {
            self.values.push(cell, &self.stored, rows)?;
        }
        Ok(())
    }

    fn note_merged_range(&mut self, element: &Element) -> Result<()> {
        self.merged_range_count += 1;
        if let Some(range) = element.attribute("ref")?
            && self.merged_range_count <= MAX_LISTED_MERGED_RANGES
        {
            self.first_merged_ranges.push(shortened(&range, 24));
        }
        Ok(())
    }

    fn issues(&self) -> Vec<Issue> {
        let mut issues = Vec::new();
        self.hidden_rows.report("hidden_rows", "Hidden rows are read like any other", &mut issues);
        if self.has_hidden_columns {
            issues.push(Issue::new("hidden_columns", "Hidden columns are read like any other."));
        }
        if self.merged_range_count > 0 {
            let message = format!(
                "{} merged range(s), such as {}. Only the first cell of each has the value.",
                self.merged_range_count,
                self.first_merged_ranges.join(", ")
            );
            issues.push(Issue::new("merged_cells", message));
        }
        self.values.report(&mut issues);
        issues
    }
}

/// A few bytes of a sheet can stand for a long shared string, so a row's size is checked after each cell.
pub fn check_row_size(rows: &RowSink, row: u64) -> Result<()> {
    if rows.open_row_bytes() > limits::RECORD_BYTES {
        return Err(record_too_long(row));
    }
    Ok(())
}
