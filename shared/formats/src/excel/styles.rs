//! Reads from a workbook's styles the one thing that changes a cell's value: its number format.

use std::collections::HashMap;

use fleet_model::limits;

use super::errors::check_count;
use super::number_format::NumberFormat;
use super::package::Package;
use crate::error::Result;
use crate::xml::element::Element;

/// Excel stops at 65,490, but libraries that write a style for each cell do not.
const MAX_CELL_STYLES: usize = 1 << 20;

/// Returns the number format of each cell style, by the style's number.
pub fn read_number_formats(package: &mut Package, part: &str) -> Result<Vec<NumberFormat>> {
    let mut custom_formats: HashMap<Option<u32>, NumberFormat> = HashMap::new();
    let mut style_format_ids: Vec<Option<u32>> = Vec::new();
    // Elements of the same names occur in other sections too, where they mean something else.
    let mut section = String::new();

    package.for_each_element(part, |element, depth| {
        if depth == 1 {
            section = element.name().to_owned();
        } else if section == "numFmts" && element.name() == "numFmt" {
            let id = format_id(element)?;
            let code = element.attribute("formatCode")?.unwrap_or_default();
            custom_formats.insert(id, NumberFormat::from_code(&code));
            check_count(custom_formats.len(), limits::WORKBOOK_LIST_ITEMS, "number formats")?;
        } else if section == "cellXfs" && element.name() == "xf" {
            style_format_ids.push(format_id(element)?);
            check_count(style_format_ids.len(), MAX_CELL_STYLES, "cell styles")?;
        }
        Ok(())
    })?;

    let mut formats = Vec::with_capacity(style_format_ids.len());
    for id in style_format_ids {
        let format = match custom_formats.get(&id) {
            Some(&custom) => custom,
            None => NumberFormat::built_in(id.unwrap_or(0)),
        };
        formats.push(format);
    }
    Ok(formats)
}

fn format_id(element: &Element) -> Result<Option<u32>> {
    Ok(element.attribute("numFmtId")?.and_then(|id| id.parse().ok()))
}
