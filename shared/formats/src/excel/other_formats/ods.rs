//! Surveys an OpenDocument spreadsheet, in whose XML one row or cell may stand for many equal ones.

use std::collections::HashMap;

use fleet_model::limits;

use super::survey::{ERROR_STYLE, Survey};
use crate::error::Result;
use crate::excel::errors::has_password;
use crate::excel::package::Package;
use crate::xml::element::Element;
use crate::xml::events::{Event, Events};

pub const ODS_CONTENT_PART: &str = "content.xml";
const MANIFEST_PART: &str = "META-INF/manifest.xml";

/// The ids of the formats that are made up here start above those that every workbook has.
const FIRST_FORMAT_ID: u32 = 1000;

/// A cell, or a run of equal ones.
#[derive(Default)]
struct CellRun {
    count: u32,
    has_value: bool,
    has_formula: bool,
    /// The value of a number, as it is stored.
    number: Option<String>,
    /// The text that the cell shows, if it was saved with it.
    shown: Option<String>,
    text_bytes: u64,
}

#[derive(Default)]
struct Surveyor {
    survey: Survey,
    next_row: u32,
    styles_by_code: HashMap<String, u32>,
}

pub fn survey(package: &mut Package) -> Result<Survey> {
    if package.has_part(MANIFEST_PART) {
        package.for_each_element(MANIFEST_PART, |element, _| match element.name() {
            "encryption-data" => Err(has_password()),
            _ => Ok(()),
        })?;
    }

    let mut surveyor = Surveyor::default();
    let mut events = package.events(ODS_CONTENT_PART, limits::OTHER_WORKBOOK_BYTES)?;
    loop {
        match events.next()? {
            Event::Start(element) if element.qualified_name() == "table:table" => {
                if element.attribute("name")?.is_some() {
                    surveyor.survey.start_sheet()?;
                    surveyor.next_row = 0;
                } else {
                    events.skip_element()?;
                }
            }
            Event::Start(element) if element.qualified_name() == "table:table-row" => {
                let count = count_in(&element, "number-rows-repeated")?;
                surveyor.add_rows(&mut events, count)?;
            }
            Event::Eof => return Ok(surveyor.survey),
            _ => {}
        }
    }
}

fn count_in(element: &Element, attribute: &str) -> Result<u32> {
    Ok(element.attribute(attribute)?.map_or(1, |count| count.parse().unwrap_or(u32::MAX)))
}

impl Surveyor {
    /// Reads to the end of the row that just started, which stands for `count` rows.
    fn add_rows(&mut self, events: &mut Events, count: u32) -> Result<()> {
        let rows = self.next_row..self.next_row.saturating_add(count);
        self.next_row = rows.end;
        let depth = events.depth();
        let mut next_column = 0_u32;
        while events.depth() >= depth {
            let Event::Start(element) = events.next()? else { continue };
            let mut run = CellRun::start(&element)?;
            run.read_content(events)?;
            let columns = next_column..next_column.saturating_add(run.count);
            next_column = columns.end;
            if !run.has_value && !run.has_formula {
                continue;
            }
            if !run.has_value && run.shown.is_none() {
                self.survey.note_uncalculated(rows.start, columns.start);
            }

            let style = if run.shows_error() {
                Some(ERROR_STYLE)
            } else {
                run.code_of_zeros().map(|code| self.style_of(code)).transpose()?
            };
            for row in rows.clone() {
                for column in columns.clone() {
                    self.survey.add_cell(row, column, style)?;
                    self.survey.add_text(run.text_bytes)?;
                }
            }
        }
        Ok(())
    }

    fn style_of(&mut self, code: String) -> Result<u32> {
        if let Some(&style) = self.styles_by_code.get(&code) {
            return Ok(style);
        }
        let style = self.styles_by_code.len() as u32;
        self.survey.styles.add_format(Some(FIRST_FORMAT_ID + style), &code)?;
        self.survey.styles.add_style(Some(FIRST_FORMAT_ID + style))?;
        self.styles_by_code.insert(code, style);
        Ok(style)
    }
}

impl CellRun {
    fn start(element: &Element) -> Result<Self> {
        let mut run = Self { count: count_in(element, "number-columns-repeated")?, ..Self::default() };
        element.for_each_attribute(|name, value| {
            match name {
                "table:formula" => run.has_formula = true,
                "office:value" => run.number = Some(value.to_string()),
                _ => {}
            }
            run.has_value |= name.starts_with("office:") && name.contains("value");
            if matches!(name, "table:formula" | "office:string-value") {
                run.text_bytes += value.len() as u64;
            }
            Ok(())
        })?;
        Ok(run)
    }

    /// Reads to the end of the cell.
    fn read_content(&mut self, events: &mut Events) -> Result<()> {
        let depth = events.depth();
        while events.depth() >= depth {
            match events.next()? {
                Event::Start(element) => match element.qualified_name() {
                    "office:annotation" => events.skip_element()?,
                    "text:p" => self.shown = Some(String::new()),
                    "text:s" => self.text_bytes += u64::from(count_in(&element, "c")?),
                    _ => {}
                },
                Event::Text(text) => {
                    self.text_bytes += text.len() as u64;
                    if let (Some(shown), Some(_)) = (&mut self.shown, &self.number) {
                        shown.push_str(text.trim_matches(['\n', '\t']));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// OpenOffice stores 0 for a formula that failed, and shows the error only in the cell's text.
    fn shows_error(&self) -> bool {
        let is_error =
            |shown: &str| shown.starts_with("Err:") || (shown.starts_with('#') && !shown.starts_with("##"));
        self.has_formula
            && self.number.as_deref() == Some("0")
            && self.shown.as_deref().is_some_and(|shown| is_error(shown.trim()))
    }

    /// If the cell shows its whole number with leading zeros or dashes, returns the format that does so.
    fn code_of_zeros(&self) -> Option<String> {
        let shown = self.shown.as_deref()?.trim();
        let is_code = shown.starts_with('0') || shown.contains('-');
        let digits = shown.replace(['-', ' '], "");
        let shows_number = digits.parse::<u64>().ok()? == self.number.as_deref()?.parse::<u64>().ok()?;
        (is_code && shows_number).then(|| shown.replace(|c: char| c.is_ascii_digit(), "0"))
    }
}
