//! Reads from a workbook's styles the one thing that changes a cell's value: its number format.

use std::collections::{BTreeMap, HashMap};

use fleet_model::limits;

use super::errors::check_count;
use super::number_format::NumberFormat;
use super::package::Package;
use super::zero_mask::ZeroMask;
use crate::error::Result;
use crate::xml::element::Element;

/// Excel stops at 65,490, but libraries that write a style for each cell do not.
const MAX_CELL_STYLES: usize = 1 << 20;

/// The number formats of the cell styles, by the styles' numbers.
#[derive(Default)]
pub struct CellFormats {
    pub by_style: Vec<NumberFormat>,
    /// The few styles whose format is a zero mask as well.
    pub zero_masks: BTreeMap<usize, ZeroMask>,
}

/// Gathers a workbook's number formats and its cell styles, which may come in any order.
#[derive(Default)]
pub struct StyleList {
    custom_formats: HashMap<Option<u32>, NumberFormat>,
    custom_masks: HashMap<Option<u32>, ZeroMask>,
    style_format_ids: Vec<Option<u32>>,
}

impl StyleList {
    pub fn add_format(&mut self, id: Option<u32>, code: &str) -> Result<()> {
        self.custom_formats.insert(id, NumberFormat::from_code(code));
        self.custom_masks.extend(ZeroMask::from_code(code).map(|mask| (id, mask)));
        check_count(self.custom_formats.len(), limits::WORKBOOK_LIST_ITEMS, "number formats")
    }

    /// Styles are numbered from 0, in the order in which they are added.
    pub fn add_style(&mut self, format_id: Option<u32>) -> Result<()> {
        self.style_format_ids.push(format_id);
        check_count(self.style_format_ids.len(), MAX_CELL_STYLES, "cell styles")
    }

    pub fn into_formats(self) -> CellFormats {
        let mut formats = CellFormats::default();
        for (style, id) in self.style_format_ids.into_iter().enumerate() {
            let format = match self.custom_formats.get(&id) {
                Some(&custom) => custom,
                None => NumberFormat::built_in(id.unwrap_or(0)),
            };
            formats.by_style.push(format);
            formats.zero_masks.extend(self.custom_masks.get(&id).map(|mask| (style, mask.clone())));
        }
        formats
    }
}

pub fn read_cell_formats(package: &mut Package, part: &str) -> Result<CellFormats> {
    let mut styles = StyleList::default();
    // Elements of the same names occur in other sections too, where they mean something else.
    let mut section = String::new();
    package.for_each_element(part, |element, depth| {
        if depth == 1 {
            section = element.name().to_owned();
        } else if section == "numFmts" && element.name() == "numFmt" {
            styles.add_format(format_id(element)?, &element.attribute("formatCode")?.unwrap_or_default())?;
        } else if section == "cellXfs" && element.name() == "xf" {
            styles.add_style(format_id(element)?)?;
        }
        Ok(())
    })?;
    Ok(styles.into_formats())
}

fn format_id(element: &Element) -> Result<Option<u32>> {
    Ok(element.attribute("numFmtId")?.and_then(|id| id.parse().ok()))
}
