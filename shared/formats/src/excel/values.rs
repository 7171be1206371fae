//! Turns the text that a cell stores into the value that Excel shows, by the workbook's styles and strings.

use fleet_model::limits;

use super::cell::{Cell, Storage};
use super::dates::DateSystem;
use super::number_format::NumberFormat;
use super::numbers::{SIGNIFICANT_DIGITS, write_number};
use super::package::{Package, is_true};
use super::shared_strings::SharedStrings;
use super::strings::decode_escapes;
use super::styles::{CellFormats, read_cell_formats};
use super::workbook::Workbook;
use crate::chunk::Kind;
use crate::error::Result;
use crate::issue::{Issue, RowTally};
use crate::row_sink::RowSink;

pub struct ValueDecoder {
    formats: CellFormats,
    shared_strings: SharedStrings,
    date_system: DateSystem,
    /// The rows with a whole number of more digits than Excel keeps, which may be an id that lost its end.
    long_number_rows: RowTally,
}

impl ValueDecoder {
    /// Makes a decoder that has no shared strings.
    pub fn new(mut formats: CellFormats, date_system: DateSystem, keeps_zero_masks: bool) -> Self {
        if !keeps_zero_masks {
            formats.zero_masks.clear();
        }
        Self {
            formats,
            shared_strings: SharedStrings::new(),
            date_system,
            long_number_rows: RowTally::default(),
        }
    }

    pub fn load(package: &mut Package, workbook: &Workbook, keeps_zero_masks: bool) -> Result<Self> {
        let formats = match &workbook.styles_part {
            Some(part) => read_cell_formats(package, part)?,
            None => CellFormats::default(),
        };
        let mut decoder = Self::new(formats, workbook.date_system, keeps_zero_masks);
        if let Some(part) = &workbook.shared_strings_part {
            decoder.shared_strings.load(package.events(part, limits::SHARED_STRINGS_BYTES)?)?;
        }
        Ok(decoder)
    }

    /// Pushes the value of a cell that stores `stored`.
    pub fn push(&mut self, cell: &Cell, stored: &str, rows: &mut RowSink) -> Result<()> {
        let trimmed = stored.trim_ascii();
        match cell.storage {
            Storage::SharedString => {
                let text =
                    self.shared_strings.get(trimmed).map_err(|error| error.narrowed_to(cell.position()))?;
                rows.push(cell.column, Kind::Text, text);
            }
            Storage::Text => {
                let start = rows.text().len();
                rows.text().push_str(stored);
                decode_escapes(rows.text(), start);
                rows.close_cell(cell.column, Kind::Text);
            }
            Storage::Boolean => {
                let text = if is_true(trimmed) { "true" } else { "false" };
                rows.push(cell.column, Kind::Boolean, text);
            }
            Storage::Error => rows.push(cell.column, Kind::Broken, trimmed),
            Storage::IsoDate => push_iso_date(cell.column, trimmed, self.format_of(cell), rows),
            Storage::Number => self.push_number(cell, trimmed, rows),
        }
        Ok(())
    }

    pub fn has_zero_masks(&self) -> bool {
        !self.formats.zero_masks.is_empty()
    }

    /// Adds the issues of the values that were pushed.
    pub fn report(&self, issues: &mut Vec<Issue>) {
        let what = "Excel keeps only 15 digits of a number, so send longer ids as text";
        self.long_number_rows.report("long_numbers", what, issues);
    }

    fn format_of(&self, cell: &Cell) -> NumberFormat {
        self.formats.by_style.get(cell.style).copied().unwrap_or_default()
    }

    #[inline]
    fn push_number(&mut self, cell: &Cell, stored: &str, rows: &mut RowSink) {
        if let Some(mask) = self.formats.zero_masks.get(&cell.style)
            && let Some(shown) = mask.show(stored)
        {
            rows.push(cell.column, Kind::Text, &shown);
            return;
        }
        let start = rows.text().len();
        let kind = write_number(stored, self.format_of(cell), self.date_system, rows.text());

        let shown = &rows.text()[start..];
        if kind == Kind::Number
            && shown.len() > SIGNIFICANT_DIGITS
            && shown.bytes().all(|byte| byte.is_ascii_digit())
        {
            self.long_number_rows.add(cell.row);
        }
        rows.close_cell(cell.column, kind);
    }
}

/// Pushes a date, a time or both that the workbook stores in ISO 8601 rather than as a number.
fn push_iso_date(column: usize, stored: &str, format: NumberFormat, rows: &mut RowSink) {
    // A time by itself may be written as `T12:00:00`.
    let stored = stored.trim_start_matches('T');
    let Some((day, time)) = stored.split_once('T') else {
        let kind = if stored.contains(':') { Kind::Time } else { Kind::Date };
        rows.push(column, kind, stored);
        return;
    };

    let shows_only_date = matches!(format, NumberFormat::DateTime(parts) if !parts.shows_time);
    let is_midnight = time.bytes().all(|byte| matches!(byte, b'0' | b':' | b'.' | b'Z'));
    if shows_only_date && is_midnight {
        rows.push(column, Kind::Date, day);
    } else {
        rows.push(column, Kind::Timestamp, stored);
    }
}
