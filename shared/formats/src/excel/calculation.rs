//! Decides whether what a formula stores is its result.
//!
//! Libraries that do not calculate store 0 for every formula, and ask for a calculation when the workbook is opened.
//! Any other result on the sheet shows that it was calculated all the same, so that its zeros are results too.

use fleet_model::limits;

use super::package::Package;
use super::workbook::Workbook;
use crate::error::Result;
use crate::shared_file::SharedFile;
use crate::xml::events::Event;

pub enum Calculation {
    Done,
    NeverDone,
    /// No formula has been met yet, in the sheet that is this part of this file.
    Unknown {
        file: SharedFile,
        part: String,
    },
}

impl Calculation {
    pub fn new(workbook: &Workbook, file: SharedFile, part: &str) -> Self {
        if workbook.asks_for_calculation { Self::Unknown { file, part: part.to_owned() } } else { Self::Done }
    }

    pub fn is_result(&mut self, stored: &str) -> Result<bool> {
        if let Self::Unknown { file, part } = self {
            let is_done = stored != "0" || has_other_result(file.clone(), part)?;
            *self = if is_done { Self::Done } else { Self::NeverDone };
        }
        Ok(matches!(self, Self::Done) || stored != "0")
    }
}

/// Looks ahead through the sheet for a formula that stores something other than 0.
fn has_other_result(file: SharedFile, part: &str) -> Result<bool> {
    let mut package = Package::open(file)?;
    let mut events = package.events(part, limits::WORKBOOK_BYTES)?;
    let mut is_formula = false;
    loop {
        match events.next()? {
            Event::Start(element) if element.name() == "c" => is_formula = false,
            Event::Start(element) if element.name() == "f" => is_formula = true,
            Event::Start(element) if element.name() == "v" && is_formula => {
                let mut stored = String::new();
                events.start_record();
                events.read_text(&mut stored)?;
                events.end_record();
                if !matches!(stored.as_str(), "" | "0") {
                    return Ok(true);
                }
            }
            Event::Eof => return Ok(false),
            _ => {}
        }
    }
}
