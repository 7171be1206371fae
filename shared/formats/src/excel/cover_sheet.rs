//! Tells a cover sheet from one that holds a table, so that the table's sheet is the one that is guessed.

use fleet_model::limits;

use super::package::Package;
use crate::error::Result;
use crate::xml::events::Event;

const MAX_COVER_VALUES: usize = 5;
/// A sheet that has not ended after this many XML events is too large to be a cover.
const MAX_COVER_EVENTS: usize = 2000;

/// Whether the sheet has only a few rows with a value, and none with more than one.
pub fn is_cover_sheet(package: &mut Package, part: &str) -> Result<bool> {
    let mut events = package.events(part, limits::WORKBOOK_BYTES)?;
    let mut values_in_sheet = 0;
    let mut values_in_row = 0;
    for _ in 0..MAX_COVER_EVENTS {
        match events.next()? {
            Event::Start(element) if element.name() == "row" => values_in_row = 0,
            Event::Start(element) if matches!(element.name(), "v" | "is") => {
                values_in_sheet += 1;
                values_in_row += 1;
            }
            Event::Eof => return Ok(true),
            _ => {}
        }
        if values_in_row > 1 || values_in_sheet > MAX_COVER_VALUES {
            return Ok(false);
        }
    }
    Ok(false)
}
