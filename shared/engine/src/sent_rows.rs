//! Finds the rows of a file that became some of its records.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use fleet_formats::{Error, Place, Result, read};
use fleet_model::report::Findings;

use crate::validate::{Outcome, RowFile, ScratchFile, Validation, write_ordinals};

#[derive(Clone)]
pub struct SentRow {
    pub place: Place,
    /// Each filled cell, with the name of its column in the file.
    pub cells: Vec<(String, String)>,
}

/// `records` are numbered from 1, as `_row` is, and ascend. `findings` are those of the validation that wrote them.
pub fn find(validation: Validation, findings: &Findings, records: &[u64]) -> Result<BTreeMap<u64, SentRow>> {
    let mut wanted = records_by_ordinal(validation, findings, records)?;
    let mut found = BTreeMap::new();
    let result = read(validation.source(), validation.parallelism, |chunk| {
        let end = chunk.rows_before() + chunk.row_count() as u64;
        while let Some(entry) = wanted.first_entry().filter(|entry| *entry.key() < end) {
            let (ordinal, record) = entry.remove_entry();
            let row = chunk.row((ordinal - chunk.rows_before()) as usize);
            let cells = row.cells().map(|(column, _, text)| (chunk.names()[column].clone(), text.to_owned()));
            found.insert(record, SentRow { place: row.place, cells: cells.collect() });
        }
        // Only an error ends a reading early.
        if wanted.is_empty() { Err(Error::Fault("all rows have been found".into())) } else { Ok(()) }
    });
    if found.len() == records.len() {
        return Ok(found);
    }
    result.and_then(|_| Err(reads_otherwise()))
}

/// A row's ordinal is the number of rows before it.
fn records_by_ordinal(
    validation: Validation,
    findings: &Findings,
    records: &[u64],
) -> Result<BTreeMap<u64, u64>> {
    if findings.accepted_rows == findings.total_rows {
        return Ok(records.iter().map(|&record| (record.saturating_sub(1), record)).collect());
    }
    let mut ordinals = ScratchFile::new()?;
    let validated = write_ordinals(validation, &mut ordinals)?;
    if !matches!(validated.outcome, Outcome::Checked(checked) if checked.findings.accepted_rows == findings.accepted_rows)
    {
        return Err(reads_otherwise());
    }
    let mut by_ordinal = BTreeMap::new();
    for (record, line) in (1..).zip(BufReader::new(ordinals.start_over()?).lines()) {
        let line = line?;
        if records.binary_search(&record).is_ok() {
            by_ordinal.insert(line.parse().map_err(|_| reads_otherwise())?, record);
        }
    }
    Ok(by_ordinal)
}

fn reads_otherwise() -> Error {
    Error::Fault("the file no longer gives the records that it gave".into())
}
