//! Measures the table on a sheet, so that a cover or a page of notes is not the sheet that is guessed.

use fleet_model::limits;

use super::package::Package;
use crate::error::Result;
use crate::xml::events::Event;

/// A sheet that has not ended after this many XML events is measured by the size of its part.
const MAX_EVENTS: usize = 200_000;

/// Sizes are compared field by field, in this order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableSize {
    /// The size of the sheet's part, if it is too long to be counted and has a table. Otherwise 0.
    long_part_bytes: u64,
    /// How many values lie in rows that have several.
    table_values: usize,
    table_rows: usize,
    all_values: usize,
}

impl TableSize {
    /// A damaged sheet is no error here. It is reported if it is the one that is read.
    pub fn of(package: &mut Package, part: &str) -> Self {
        let mut size = Self::default();
        let has_ended = size.count(package, part).unwrap_or(true);
        if !has_ended && size.table_values * 2 > size.all_values && size.table_values * 100 > MAX_EVENTS {
            size.long_part_bytes = package.part_bytes(part);
        }
        size
    }

    pub fn is_table(&self) -> bool {
        self.table_rows > 1
    }

    /// Whether the sheet has a table, which may be one of a single column.
    pub fn has_rows(&self) -> bool {
        self.is_table() || (self.table_rows == 0 && self.all_values > 1)
    }

    /// Counts a value that is the `position`th of its row, from 1.
    pub fn add_value(&mut self, position: usize) {
        self.all_values += 1;
        if position == 2 {
            self.table_rows += 1;
            self.table_values += 2;
        } else if position > 2 {
            self.table_values += 1;
        }
    }

    /// Returns whether it reached the sheet's end.
    fn count(&mut self, package: &mut Package, part: &str) -> Result<bool> {
        let mut events = package.events(part, limits::WORKBOOK_BYTES)?;
        let mut values_in_row = 0;
        for _ in 0..MAX_EVENTS {
            match events.next()? {
                Event::Start(element) if element.name() == "row" => values_in_row = 0,
                Event::Start(element) if matches!(element.name(), "v" | "is") => {
                    values_in_row += 1;
                    self.add_value(values_in_row);
                }
                Event::Eof => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }
}
