//! Builds `errors.xlsx`, which shows a sender the first rejected rows and a summary of all errors.

use std::io::{self, BufRead, BufReader};

use fleet_formats::Input;
use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use rust_xlsxwriter::{Workbook, XlsxError};

use super::rejected_rows::{self, RejectedRow, write_rejected_rows};
use super::summary::{self, write_summary};

// The workbook is built in memory, so it ends with the row that reaches any one of these limits.
const MAX_ROWS: usize = 2000;
const MAX_CELLS: usize = 40_000;
const MAX_BYTES: usize = 4 << 20;
/// An error adds a note and a mark to its cell, so it counts as several cells toward `MAX_CELLS`.
const CELLS_PER_ERROR: usize = 4;

/// Returns the bytes of `errors.xlsx`. `rejected` is the upload's `rejected-rows.jsonl`.
pub fn errors(rejected: &dyn Input, contract: &Contract, findings: &Findings) -> io::Result<Vec<u8>> {
    let rows = read_first_rows(rejected)?;
    build_workbook(&rows, contract, findings).map_err(io::Error::other)
}

/// Whether a workbook with these sheets is an `errors.xlsx`, which someone has sent back.
pub fn is_errors_workbook(sheets: &[String]) -> bool {
    sheets == [rejected_rows::SHEET_NAME, summary::SHEET_NAME]
}

fn read_first_rows(rejected: &dyn Input) -> io::Result<Vec<RejectedRow>> {
    let mut rows = Vec::new();
    let mut cells = 0;
    let mut bytes = 0;
    for line in BufReader::new(rejected.stream()?).lines() {
        let line = line?;
        let row: RejectedRow = serde_json::from_str(&line)?;
        let marks: usize = row.errors.iter().map(|error| error.marked_columns().len().max(1)).sum();
        cells += row.values.len() + CELLS_PER_ERROR * marks;
        bytes += line.len();
        rows.push(row);

        if rows.len() == MAX_ROWS || cells >= MAX_CELLS || bytes >= MAX_BYTES {
            break;
        }
    }
    Ok(rows)
}

fn build_workbook(
    rows: &[RejectedRow],
    contract: &Contract,
    findings: &Findings,
) -> Result<Vec<u8>, XlsxError> {
    let shown_rows = rows.len() as u64;
    let omitted_rows = findings.rejected_rows.saturating_sub(shown_rows);

    let mut workbook = Workbook::new();
    write_rejected_rows(workbook.add_worksheet(), contract, rows, omitted_rows)?;
    write_summary(workbook.add_worksheet(), findings, shown_rows)?;
    workbook.save_to_buffer()
}
