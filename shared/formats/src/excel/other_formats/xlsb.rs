//! Surveys an `.xlsb` workbook, whose parts are lists of records as [MS-XLSB] describes them.

use std::io::{BufRead, BufReader, Read};

use fleet_model::limits;

use super::records::Fields;
use super::survey::Survey;
use crate::error::Result;
use crate::excel::errors::damaged;
use crate::excel::package::Package;
use crate::excel::workbook::sheet_parts;

pub const XLSB_MAIN_PART: &str = "xl/workbook.bin";
const STYLES_PART: &str = "xl/styles.bin";
const SHARED_STRINGS_PART: &str = "xl/sharedStrings.bin";

const ROW: u32 = 0;
const BLANK: u32 = 1;
const SHORT_NUMBER: u32 = 2;
const NUMBER: u32 = 5;
const SHARED_STRING_CELL: u32 = 7;
const NUMBER_FORMULA: u32 = 9;
const LAST_CELL: u32 = 11;
/// The types after `LAST_CELL`, up to this one, repeat the first ones for a cell that follows the one before it.
const LAST_FOLLOWING_CELL: u32 = 18;
const SHARED_STRING: u32 = 19;
const NUMBER_FORMAT: u32 = 44;
const STYLE: u32 = 47;
const SHEET: u32 = 156;
const START_OF_CELL_STYLES: u32 = 617;

/// The length that stands for no text at all.
const NO_TEXT: u32 = u32::MAX;

pub fn survey(package: &mut Package) -> Result<Survey> {
    let mut survey = Survey::default();
    read_styles(package, &mut survey)?;
    let mut shared_string_bytes = Vec::new();
    for_each_record(package, SHARED_STRINGS_PART, |kind, fields| {
        if kind == SHARED_STRING {
            shared_string_bytes.push(fields.0.len() as u32 / 2);
        }
        Ok(())
    })?;

    // A part is taken off the list when it is surveyed, so that many sheets cannot share one.
    let mut parts = sheet_parts(package, XLSB_MAIN_PART)?;
    for link in sheet_links(package)? {
        survey.start_sheet()?;
        if let Some(part) = parts.remove(&link) {
            survey_sheet(package, &part, &shared_string_bytes, &mut survey)?;
        }
    }
    Ok(survey)
}

/// A part that the workbook lacks has no records.
fn for_each_record(
    package: &mut Package,
    part: &str,
    mut each: impl FnMut(u32, Fields) -> Result<()>,
) -> Result<()> {
    if !package.has_part(part) {
        return Ok(());
    }
    let mut records = BufReader::new(package.open_part(part, limits::OTHER_WORKBOOK_BYTES)?);
    let mut fields = Vec::new();
    while !records.fill_buf()?.is_empty() {
        let kind = read_number(&mut records)?;
        let length = read_number(&mut records)?;
        fields.clear();
        if records.by_ref().take(length.into()).read_to_end(&mut fields)? < length as usize {
            return Err(damaged("one of its records is cut short"));
        }
        each(kind, Fields(&fields))?;
    }
    Ok(())
}

/// Reads a number that has seven bits in each of up to four bytes. The eighth bit says that another byte follows.
fn read_number(records: &mut impl Read) -> Result<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let mut byte = [0];
        records.read_exact(&mut byte)?;
        number |= u32::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            break;
        }
    }
    Ok(number)
}

fn read_styles(package: &mut Package, survey: &mut Survey) -> Result<()> {
    // The named styles come first, in records of the same type.
    let mut are_cell_styles = false;
    for_each_record(package, STYLES_PART, |kind, mut fields| {
        match kind {
            NUMBER_FORMAT => {
                let id = fields.number(2)?;
                let length = fields.number(4)?;
                survey.styles.add_format(Some(id), &fields.utf16(length)?)?;
            }
            START_OF_CELL_STYLES => are_cell_styles = true,
            STYLE if are_cell_styles => {
                let _named_style = fields.number(2)?;
                survey.styles.add_style(Some(fields.number(2)?))?;
            }
            _ => {}
        }
        Ok(())
    })
}

/// Returns the id of each sheet's link to its part.
fn sheet_links(package: &mut Package) -> Result<Vec<String>> {
    let mut links = Vec::new();
    for_each_record(package, XLSB_MAIN_PART, |kind, mut fields| {
        if kind == SHEET {
            let _state_and_number = fields.bytes(8)?;
            let length = fields.number(4)?;
            if length != NO_TEXT {
                links.push(fields.utf16(length)?);
            }
        }
        Ok(())
    })?;
    Ok(links)
}

fn survey_sheet(
    package: &mut Package,
    part: &str,
    shared_string_bytes: &[u32],
    survey: &mut Survey,
) -> Result<()> {
    let mut row = 0;
    let mut next_column = 0_u32;
    for_each_record(package, part, |kind, mut fields| {
        let (kind, column) = match kind {
            ROW => {
                row = fields.number(4)?;
                next_column = 0;
                return Ok(());
            }
            BLANK..=LAST_CELL => (kind, fields.number(4)?),
            _ if kind <= LAST_FOLLOWING_CELL => (kind - LAST_CELL, next_column),
            _ => return Ok(()),
        };
        next_column = column.saturating_add(1);
        if kind == BLANK {
            return Ok(());
        }

        let style = fields.number(3)?;
        let _flags = fields.number(1)?;
        if kind == SHARED_STRING_CELL {
            let bytes = shared_string_bytes.get(fields.number(4)? as usize).copied().unwrap_or(0);
            survey.add_text(bytes.into())?;
        }
        let is_number = matches!(kind, SHORT_NUMBER | NUMBER | NUMBER_FORMULA);
        survey.add_cell(row, column, is_number.then_some(style))
    })
}
