//! `errors.xlsx`: the first rejected rows in the sender's own columns, with each bad cell marked.

use std::io::{self, BufRead, BufReader};

use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use fleet_model::report::Findings;
use fleet_model::structure::Binding;
use rust_xlsxwriter::{Color, Format, FormatAlign, Note, Workbook, Worksheet, XlsxError};
use serde::Deserialize;

use super::{CELL_CHARS, failed, heading, width_for};
use crate::Input;

/// Of the column that says what to fix, in characters.
const ADVICE_WIDTH: usize = 70;
/// The workbook is built in memory, so it ends at whichever of these comes first.
const MOST_ROWS: u64 = 2000;
const MOST_CELLS: usize = 40_000;
const MOST_BYTES: usize = 4 << 20;
/// The row's number and its problems come before the sender's columns.
const OWN_COLUMNS: u16 = 2;

#[derive(Deserialize)]
struct Rejected {
    row: u64,
    values: serde_json::Map<String, serde_json::Value>,
    errors: Vec<RowError>,
}

#[derive(Deserialize)]
struct RowError {
    column: Option<String>,
    problem: String,
    expected: String,
}

/// `rejected` is `rejected-rows.jsonl`.
pub fn errors(rejected: &dyn Input, contract: &Contract, findings: &Findings) -> io::Result<Vec<u8>> {
    let (mut rows, mut cells, mut bytes) = (Vec::new(), 0, 0);
    for line in BufReader::new(rejected.stream()?).lines() {
        let line = line?;
        let row: Rejected = serde_json::from_str(&line)?;
        (cells, bytes) = (cells + row.values.len() + 4 * row.errors.len(), bytes + line.len());
        rows.push(row);
        if rows.len() as u64 == MOST_ROWS || cells >= MOST_CELLS || bytes >= MOST_BYTES {
            break;
        }
    }
    let mut workbook = Workbook::new();
    let (sheet, more) = (workbook.add_worksheet(), findings.rejected_rows.saturating_sub(rows.len() as u64));
    write_rows(sheet, contract, &rows).map_err(failed)?;
    if more > 0 {
        let notice = format!("{more} more are not shown. rejected-rows.jsonl has them all.");
        sheet.write_string_with_format(rows.len() as u32 + 1, 1, notice, &heading()).map_err(failed)?;
    }
    write_summary(workbook.add_worksheet(), findings, rows.len() as u64).map_err(failed)?;
    workbook.save_to_buffer().map_err(failed)
}

fn write_rows(sheet: &mut Worksheet, contract: &Contract, rows: &[Rejected]) -> Result<(), XlsxError> {
    let top = Format::new().set_align(FormatAlign::Top);
    let (text, number) = (top.clone().set_num_format("@"), top.set_align(FormatAlign::Left));
    let bad = text.clone().set_background_color(Color::RGB(0xFFC7CE)).set_font_color(Color::RGB(0x9C0006));
    let names = contract.columns.iter().map(|column| column.source_name.as_str());
    sheet.set_name("Rejected rows")?.set_freeze_panes(1, 1)?;
    for (column, name) in (0..).zip(["Row", "What to fix"].into_iter().chain(names)) {
        sheet.write_string_with_format(0, column, shortened(name, CELL_CHARS), &heading())?;
        let values = rows.iter().filter_map(|row| row.values.get(name)?.as_str());
        sheet.set_column_width(column, values.map(width_for).fold(width_for(name), f64::max))?;
    }
    sheet.set_column_width(0, 8)?.set_column_width(1, ADVICE_WIDTH as f64 + 6.0)?;
    let binding = Binding::of(contract);
    let position = |name: &str| binding.find(name).map(|index| index as u16 + OWN_COLUMNS);
    for (line, row) in (1..).zip(rows) {
        let sentence =
            |error: &RowError| format!("{} (expected {})", error.problem, shortened(&error.expected, 300));
        let named = |error: &RowError| {
            error.column.as_ref().map_or(sentence(error), |name| format!("{name} {}", sentence(error)))
        };
        let problems: Vec<String> = row.errors.iter().map(named).collect();
        let is_malformed = row.errors.iter().any(|error| error.column.is_none());
        sheet.write_number_with_format(line, 0, row.row as f64, &number)?;
        // LibreOffice does not fit a row to wrapped text by itself.
        let lines: usize =
            problems.iter().map(|problem| problem.chars().count().div_ceil(ADVICE_WIDTH)).sum();
        sheet.set_row_height(line, 15.0 * lines.clamp(1, 25) as f64 + 1.0)?;
        let format = if is_malformed { &bad } else { &text }.clone().set_text_wrap();
        sheet.write_string_with_format(line, 1, shortened(&problems.join("\n"), CELL_CHARS), &format)?;
        let mut beyond = (contract.columns.len() as u16 + OWN_COLUMNS)..16_000;
        for (name, value) in &row.values {
            let Some(column) = position(name).or_else(|| beyond.next()) else { break };
            sheet.write_string_with_format(
                line,
                column,
                shortened(value.as_str().unwrap_or_default(), CELL_CHARS),
                &text,
            )?;
        }
        for error in &row.errors {
            let Some(column) = error.column.as_deref().and_then(position) else { continue };
            sheet.set_cell_format(line, column, &bad)?;
            let note =
                Note::new(format!("The value {}.", sentence(error))).add_author_prefix(false).set_width(260);
            sheet.insert_note(line, column, &note)?;
        }
    }
    Ok(())
}

fn write_summary(sheet: &mut Worksheet, findings: &Findings, shown: u64) -> Result<(), XlsxError> {
    let left = Format::new().set_align(FormatAlign::Left);
    sheet.set_name("Summary")?;
    let totals = [
        ("Rows in the file", findings.total_rows),
        ("Rows that pass", findings.accepted_rows),
        ("Rows to fix", findings.rejected_rows),
    ];
    for (line, (label, count)) in (0..).zip(totals) {
        sheet.write_string_with_format(line, 0, label, &heading())?.write_number_with_format(
            line,
            1,
            count as f64,
            &left,
        )?;
    }
    if shown < findings.rejected_rows {
        let notice =
            format!("This workbook shows the first {shown} of them. rejected-rows.jsonl has them all.");
        sheet.write_string_with_format(2, 2, notice, &Format::new().set_bold())?;
    }
    for (column, (label, width)) in
        (0..).zip([("Column", 28), ("Errors", 10), ("Rule", 16), ("First example", 110)])
    {
        sheet.write_string_with_format(4, column, label, &heading())?.set_column_width(column, width)?;
    }
    for (line, group) in (5..).zip(&findings.errors) {
        sheet.write_string(line, 0, group.column.as_deref().unwrap_or("(the whole row)"))?;
        sheet.write_number_with_format(line, 1, group.count as f64, &left)?.write_string(
            line,
            2,
            &group.rule,
        )?;
        sheet.write_string(
            line,
            3,
            shortened(group.examples.first().map_or("", String::as_str), CELL_CHARS),
        )?;
    }
    Ok(())
}
