//! The second sheet of `errors.xlsx`: the counts of rows, and the errors grouped by column and rule.

use fleet_model::report::Findings;
use rust_xlsxwriter::{Format, FormatAlign, Worksheet, XlsxError};

use super::cells::{NOT_TO_SEND_BACK, fit_to_cell, heading_format};

pub const SHEET_NAME: &str = "Summary";

/// The row of the totals that counts the rejected rows.
const REJECTED_TOTAL_ROW: u32 = 2;
const ERROR_HEADINGS_ROW: u32 = 4;

/// Fills `sheet` from `findings`. `shown_rows` is the number of rejected rows that the workbook holds.
pub fn write_summary(sheet: &mut Worksheet, findings: &Findings, shown_rows: u64) -> Result<(), XlsxError> {
    sheet.set_name(SHEET_NAME)?;
    write_total(sheet, 0, "Rows in the file", findings.total_rows)?;
    sheet.write_string_with_format(0, 2, NOT_TO_SEND_BACK, &Format::new().set_bold())?;
    write_total(sheet, 1, "Rows that pass", findings.accepted_rows)?;
    write_total(sheet, REJECTED_TOTAL_ROW, "Rows to fix", findings.rejected_rows)?;

    if findings.filtered_rows > 0 {
        write_total(sheet, REJECTED_TOTAL_ROW + 1, "Rows filtered out", findings.filtered_rows)?;
    }

    if shown_rows < findings.rejected_rows {
        let notice =
            format!("This workbook shows the first {shown_rows} of them. rejected-rows.jsonl has them all.");
        sheet.write_string_with_format(REJECTED_TOTAL_ROW, 2, notice, &Format::new().set_bold())?;
    }
    write_error_groups(sheet, findings)
}

fn write_total(sheet: &mut Worksheet, row: u32, label: &str, count: u64) -> Result<(), XlsxError> {
    sheet.write_string_with_format(row, 0, label, &heading_format())?;
    sheet.write_number_with_format(row, 1, count as f64, &count_format())?;
    Ok(())
}

fn write_error_groups(sheet: &mut Worksheet, findings: &Findings) -> Result<(), XlsxError> {
    let headings_and_widths = [("Column", 28), ("Errors", 10), ("Rule", 16), ("First example", 110)];
    for (column, (heading, width)) in (0..).zip(headings_and_widths) {
        sheet.write_string_with_format(ERROR_HEADINGS_ROW, column, heading, &heading_format())?;
        sheet.set_column_width(column, width)?;
    }

    let first_row = ERROR_HEADINGS_ROW + 1;
    for (row, group) in (first_row..).zip(&findings.errors) {
        let column_name = group.subject().unwrap_or("(the whole row)");
        let example = group.examples.first().map_or("", String::as_str);
        sheet.write_string(row, 0, column_name)?;
        sheet.write_number_with_format(row, 1, group.count as f64, &count_format())?;
        sheet.write_string(row, 2, &group.rule)?;
        sheet.write_string(row, 3, fit_to_cell(example))?;
    }
    Ok(())
}

fn count_format() -> Format {
    Format::new().set_align(FormatAlign::Left)
}
