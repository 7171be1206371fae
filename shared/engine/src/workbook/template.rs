//! An empty workbook for a contract: its headers, a format for each column, and drop-downs for its lists.

use std::io;

use fleet_formats::TEMPLATE_LISTS_SHEET;
use fleet_model::contract::{Column, Contract, DataType};
use rust_xlsxwriter::{DataValidation, Format, Formula, Workbook, Worksheet, XlsxError, utility};

use super::cells::{TEXT_FORMAT, fit_to_cell, heading_format, width_for};

/// The index of the last row that an Excel sheet has.
const LAST_ROW: u32 = 1_048_575;
const DEFAULT_SHEET_NAME: &str = "Data";
/// A column of dates or times has room for a whole timestamp.
const MIN_TEMPORAL_WIDTH: f64 = 20.0;
/// Excel keeps only 15 significant digits.
const MAX_SHOWN_PLACES: u8 = 15;

/// Returns the bytes of an empty workbook that a sender can fill in and upload under `contract`.
pub fn template(contract: &Contract) -> io::Result<Vec<u8>> {
    build_workbook(contract).map_err(io::Error::other)
}

fn build_workbook(contract: &Contract) -> Result<Vec<u8>, XlsxError> {
    let mut sheet_name = DEFAULT_SHEET_NAME;
    let mut has_header = true;
    if let Some(source) = &contract.source {
        sheet_name = source.sheet_name.as_deref().unwrap_or(DEFAULT_SHEET_NAME);
        has_header = source.has_header.unwrap_or(true);
    }
    let first_data_row = u32::from(has_header);

    let mut sheet = Worksheet::new();
    sheet.set_name(sheet_name)?;
    sheet.set_freeze_panes(first_data_row, 0)?;

    // The drop-downs' choices stand on a sheet of their own, where they can be many and can hold commas.
    let mut lists_sheet = Worksheet::new();

    for (index, column) in (0..).zip(&contract.columns) {
        sheet.set_column_format(index, &Format::new().set_num_format(number_format(column)))?;
        sheet.set_column_width(index, column_width(column))?;
        if has_header {
            sheet.write_string_with_format(0, index, fit_to_cell(&column.source_name), &heading_format())?;
        }

        let mut validation = DataValidation::new().set_input_message(input_message(contract, column))?;
        let choices = drop_down_choices(column);
        if !choices.is_empty() {
            let list = write_list(&mut lists_sheet, index, &choices)?;
            validation = validation.allow_list_formula(list);
        }
        sheet.add_data_validation(first_data_row, index, LAST_ROW, index, &validation)?;
    }

    let mut workbook = Workbook::new();
    workbook.push_worksheet(sheet);
    // The sheet is added even if it is empty, since a filled template is known by it.
    lists_sheet.set_name(TEMPLATE_LISTS_SHEET)?;
    lists_sheet.set_hidden(true);
    workbook.push_worksheet(lists_sheet);
    workbook.save_to_buffer()
}

fn column_width(column: &Column) -> f64 {
    let width = width_for(&column.source_name);
    if column.kind.is_temporal() { width.max(MIN_TEMPORAL_WIDTH) } else { width }
}

/// The hint that Excel shows when a cell of the column is selected.
fn input_message(contract: &Contract, column: &Column) -> String {
    let requirement = if contract.requires(column) { "Required" } else { "Optional" };
    format!("{requirement}: {}", column.data_type())
}

/// Writes `choices` down one column of the lists sheet, and returns a formula that refers to them.
fn write_list(lists_sheet: &mut Worksheet, column: u16, choices: &[String]) -> Result<Formula, XlsxError> {
    for (row, choice) in (0..).zip(choices) {
        lists_sheet.write_string(row, column, fit_to_cell(choice))?;
    }
    let last_row = choices.len() as u32 - 1;
    let range = utility::cell_range_absolute(0, column, last_row, column);
    Ok(Formula::new(format!("='{TEMPLATE_LISTS_SHEET}'!{range}")))
}

/// The choices of the column's drop-down. A column without choices gets no drop-down.
fn drop_down_choices(column: &Column) -> Vec<String> {
    if column.data_type() == DataType::Boolean {
        let true_word = column.true_values.first().map_or("true", String::as_str);
        let false_word = column.false_values.first().map_or("false", String::as_str);
        return vec![true_word.to_owned(), false_word.to_owned()];
    }

    let Some(allowed_values) = &column.allowed_values else { return Vec::new() };
    let mut choices = Vec::new();
    for value in allowed_values {
        match value {
            serde_json::Value::String(text) => choices.push(text.clone()),
            other => choices.push(other.to_string()),
        }
    }
    choices
}

/// The Excel number format for the column's cells.
fn number_format(column: &Column) -> String {
    // When a sheet is saved as CSV, each cell is written as it is shown, so it must show a format that the
    // contract reads.
    if let Some(format) = column.formats.iter().find_map(|pattern| excel_date_format(pattern)) {
        return format;
    }
    match column.data_type() {
        DataType::Integer | DataType::Decimal { scale: 0, .. } => "0".into(),
        DataType::Decimal { scale, .. } => {
            let places = usize::from(scale.min(MAX_SHOWN_PLACES));
            format!("0.{}", "0".repeat(places))
        }
        DataType::Float => "General".into(),
        DataType::Date => "yyyy-mm-dd".into(),
        DataType::Time => "hh:mm:ss".into(),
        DataType::Timestamp => "yyyy-mm-dd hh:mm:ss".into(),
        // In a cell that is formatted as text, Excel leaves `007` and `1-2` as they are typed.
        DataType::String | DataType::Boolean | DataType::Json => TEXT_FORMAT.into(),
    }
}

/// Translates one of a column's `formats`, if it is simple enough that Excel spells it alike, in lower case.
fn excel_date_format(pattern: &str) -> Option<String> {
    let is_simple = pattern.chars().all(|character| "yMdHms-/.: ".contains(character));
    if !is_simple {
        return None;
    }
    // Excel would show an unescaped slash as the date separator of the reader's own locale.
    Some(pattern.to_lowercase().replace('/', "\\/").replace('.', "\\."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn column_with(mut options: serde_json::Value) -> Column {
        options["source_name"] = json!("v");
        serde_json::from_value(options).unwrap()
    }

    #[test]
    fn a_cell_is_shown_in_a_form_that_the_contract_reads() {
        let cases = [
            (json!({"type": "string"}), "@"),
            (json!({"type": "decimal", "precision": 9, "scale": 0}), "0"),
            (json!({"type": "decimal", "precision": 9, "scale": 2}), "0.00"),
            (json!({"type": "decimal", "precision": 38, "scale": 20}), "0.000000000000000"),
            (json!({"type": "date"}), "yyyy-mm-dd"),
            (json!({"type": "date", "formats": ["dd.MM.yyyy"]}), r"dd\.mm\.yyyy"),
            (json!({"type": "date", "formats": ["EEE d MMM yyyy", "M/d/yyyy"]}), r"m\/d\/yyyy"),
            (json!({"type": "time", "formats": ["hh:mm a"]}), "hh:mm:ss"),
        ];
        for (options, expected) in cases {
            assert_eq!(number_format(&column_with(options)), expected);
        }
    }

    #[test]
    fn booleans_and_allowed_values_get_a_drop_down() {
        let cases = [
            (json!({"type": "boolean"}), vec!["true", "false"]),
            (json!({"type": "boolean", "true_values": ["ja", "j"]}), vec!["ja", "false"]),
            (json!({"type": "integer", "allowed_values": [1, "2"]}), vec!["1", "2"]),
            (json!({"type": "string"}), vec![]),
        ];
        for (options, expected) in cases {
            assert_eq!(drop_down_choices(&column_with(options)), expected);
        }
    }
}
