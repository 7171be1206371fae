//! An empty workbook for a contract: its headers, a format for each column, and drop-downs for its lists.

use std::io;

use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::names::shortened;
use rust_xlsxwriter::{DataValidation, Format, Formula, Workbook, Worksheet, XlsxError, utility};

use super::{CELL_CHARS, failed, heading, width_for};

const LAST_ROW: u32 = 1_048_575;
pub const LISTS: &str = "Allowed values (Fleet)";

pub fn template(contract: &Contract) -> io::Result<Vec<u8>> {
    write(contract).map_err(failed)
}

fn write(contract: &Contract) -> Result<Vec<u8>, XlsxError> {
    let (mut sheet, mut lists, mut has_lists) = (Worksheet::new(), Worksheet::new(), false);
    let source = contract.source.as_ref();
    sheet.set_name(source.and_then(|source| source.sheet_name.as_deref()).unwrap_or("Data"))?;
    let first_row = u32::from(source.and_then(|source| source.has_header) != Some(false));
    sheet.set_freeze_panes(first_row, 0)?;
    for (index, column) in (0..).zip(&contract.columns) {
        sheet.set_column_format(index, &Format::new().set_num_format(number_format(column)))?;
        sheet.set_column_width(
            index,
            width_for(&column.source_name).max(if column.kind.is_temporal() { 20.0 } else { 0.0 }),
        )?;
        if first_row == 1 {
            sheet.write_string_with_format(
                0,
                index,
                shortened(&column.source_name, CELL_CHARS),
                &heading(),
            )?;
        }
        let need = if contract.requires(column) { "Required" } else { "Optional" };
        let mut validation =
            DataValidation::new().set_input_message(format!("{need}: {}", column.data_type()))?;
        // On a sheet of their own, the choices can be many and can hold commas.
        if let choices @ [_, ..] = &choices(column)[..] {
            for (row, choice) in (0..).zip(choices) {
                lists.write_string(row, index, shortened(choice, CELL_CHARS))?;
            }
            let range = utility::cell_range_absolute(0, index, choices.len() as u32 - 1, index);
            (validation, has_lists) =
                (validation.allow_list_formula(Formula::new(format!("='{LISTS}'!{range}"))), true);
        }
        sheet.add_data_validation(first_row, index, LAST_ROW, index, &validation)?;
    }
    let mut workbook = Workbook::new();
    workbook.push_worksheet(sheet);
    if has_lists {
        lists.set_name(LISTS)?.set_hidden(true);
        workbook.push_worksheet(lists);
    }
    workbook.save_to_buffer()
}

fn choices(column: &Column) -> Vec<String> {
    if column.data_type() == DataType::Boolean {
        let first = |words: &[String], standard: &str| words.first().cloned().unwrap_or(standard.into());
        return vec![first(&column.true_values, "true"), first(&column.false_values, "false")];
    }
    let spelled = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), str::to_owned);
    column.allowed_values.iter().flatten().map(spelled).collect()
}

/// Text columns are formatted as text, so that Excel leaves `007` and `1-2` as they are typed.
fn number_format(column: &Column) -> String {
    // Saved as CSV, a cell is written as it is shown. Excel spells these patterns alike, in lower case.
    let is_plain = |pattern: &&String| pattern.chars().all(|c| "yMdHms-/.: ".contains(c));
    if let Some(pattern) = column.formats.iter().find(is_plain) {
        // Unescaped, a slash is the reader's own date separator.
        return pattern.to_lowercase().replace('/', "\\/").replace('.', "\\.");
    }
    match column.data_type() {
        DataType::Integer | DataType::Decimal { scale: 0, .. } => "0".into(),
        DataType::Decimal { scale, .. } => format!("0.{}", "0".repeat(scale.min(15).into())),
        DataType::Float => "General".into(),
        DataType::Date => "yyyy-mm-dd".into(),
        DataType::Time => "hh:mm:ss".into(),
        DataType::Timestamp => "yyyy-mm-dd hh:mm:ss".into(),
        DataType::String | DataType::Boolean | DataType::Json => "@".into(),
    }
}
