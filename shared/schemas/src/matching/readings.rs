//! Works out how a file would be read under each of many versions, with few passes over it.

use fleet_engine::drift::is_read_alike;
use fleet_formats::{Result, TEMPLATE_LISTS_SHEET, sheet_names};
use fleet_model::Parsing;
use fleet_model::names::comparable;
use fleet_store::records::SchemaVersion;

use super::auto_file::AutoFile;

/// Once a version is approved, what agrees with it is no guess.
pub fn settled_under(version: &SchemaVersion, mut parsing: Parsing) -> Parsing {
    if version.approved_contract().is_some() {
        parsing.guessed.clear();
    }
    parsing
}

pub struct Readings<'a> {
    file: &'a AutoFile<'a>,
    /// How the file seems to be read, when no version is known.
    pub unaided: Parsing,
    /// The comparable names of a workbook's sheets.
    sheets: Vec<String>,
    /// The usual rules that have been tried, each with the reading that it gave.
    aided: Vec<(Parsing, Parsing)>,
}

impl<'a> Readings<'a> {
    pub fn of(file: &'a AutoFile<'a>) -> Result<Self> {
        let unaided = file.parsing_like(None)?;
        let mut sheets = Vec::new();
        if unaided.file_type.is_workbook() {
            sheets = sheet_names(&file.content)?.iter().map(|name| comparable(name)).collect();
        }
        Ok(Self { file, unaided, sheets, aided: Vec::new() })
    }

    /// Whether the file is an Excel template that Fleet made.
    pub fn is_template(&self) -> bool {
        self.has_sheet(TEMPLATE_LISTS_SHEET)
    }

    fn has_sheet(&self, name: &str) -> bool {
        self.sheets.contains(&comparable(name))
    }

    /// The reading that is as near to `usual` as the bytes allow.
    pub fn like(&mut self, usual: &Parsing) -> Result<Parsing> {
        if usual.file_type != self.unaided.file_type || is_read_alike(&self.unaided, usual) {
            return Ok(self.unaided.clone());
        }
        if let Some((_, reading)) = self.aided.iter().find(|(tried, _)| is_read_alike(tried, usual)) {
            return Ok(reading.clone());
        }
        let reading = self.file.parsing_like(Some(usual))?;
        self.aided.push((usual.clone(), reading.clone()));
        Ok(reading)
    }

    /// Returns `None` unless the file can be read as `usual` says.
    pub fn if_read_like(&mut self, usual: &Parsing) -> Result<Option<Parsing>> {
        if usual.sheet_name.as_ref().is_some_and(|name| !self.has_sheet(name)) {
            return Ok(None);
        }
        Ok(Some(self.like(usual)?).filter(|reading| is_read_alike(reading, usual)))
    }
}
