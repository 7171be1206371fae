//! Holds a file to its contract in one pass, which profiles it and writes each row as a record or a rejected row.
//!
//! Whether a row repeats a key is known only once the whole file has been read. So the pass writes every row that
//! is good by itself as a record, and if some prove to be repeats, `repeated_rows` takes them out again.
//!
//! Invariants:
//! - Each row is accepted, rejected, filtered, or dropped as a duplicate, and is counted as exactly one of them.
//! - Both outputs are in the file's order, and the same for any number of workers and any size of part.

mod bad_row;
mod checks;
mod errors;
mod figures;
mod output;
mod part;
mod preview;
mod repeated_rows;
mod validation;
mod verdict;

use fleet_formats::parallel::Gate;
use fleet_formats::{Error, Extent, Result, RowChunk, Table, read_in_parts};
use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use fleet_model::report::Findings;
use fleet_model::{DateRange, Digest, Refusal, limits};

use crate::drift;
use crate::plan::RowPlan;
use crate::profile::{Profile, Profiling};
use crate::repeats::RepeatFinder;
use crate::same_records;
use figures::Figures;
use output::Outputs;
pub use output::{RowFile, ScratchFile};
use part::{PartChecker, RecordForm, Tally};
use preview::FirstLines;
pub use validation::Validation;
use verdict::WholeFile;

const MAX_WARNING_CHARS: usize = 2000;

pub struct Validated {
    pub profile: Profile,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// The file does not have the contract's structure, so what was written of its rows means nothing.
    Drifted(Refusal),
    Checked(Box<Checked>),
}

pub struct Checked {
    pub findings: Findings,
    /// If the findings refuse the file, its rejected rows are complete, but its records may still hold repeats.
    pub refusal: Option<Refusal>,
    /// What the good rows have in the contract's period column.
    pub period: Option<DateRange>,
    first_records: FirstLines,
}

impl Checked {
    /// Returns the first accepted records, with sensitive values masked.
    pub fn preview(&self, contract: &Contract) -> Result<Vec<u8>> {
        preview::masked(&self.first_records, contract)
    }

    /// A hash by which the files that may have the same accepted records are found.
    pub fn fingerprint(&self) -> Digest {
        same_records::fingerprint(self.findings.accepted_rows, self.first_records.bytes())
    }
}

/// Reads the file once, and writes its `records` and its `rejected` rows.
pub fn validate(
    validation: Validation,
    records: &mut dyn RowFile,
    rejected: &mut dyn RowFile,
) -> Result<Validated> {
    validate_with(
        validation,
        repeat_finder_for(validation),
        Outputs::new(records, rejected),
        RecordForm::Json,
    )
}

/// Reads the file as [`validate`] does. In place of each record, it writes a line with the number of rows that come
/// before that record's row.
pub(crate) fn write_ordinals(validation: Validation, ordinals: &mut dyn RowFile) -> Result<Validated> {
    let mut rejected = std::io::sink();
    let outputs = Outputs::new(ordinals, &mut rejected);
    validate_with(validation, repeat_finder_for(validation), outputs, RecordForm::Ordinal)
}

fn repeat_finder_for(validation: Validation) -> RepeatFinder {
    // A workbook or a Parquet file gets less room for its keys, because its reader needs the disk as well.
    let is_text = validation.parsing.file_type.is_text();
    let disk_bytes = if is_text { limits::KEYS_BYTES } else { limits::WORKBOOK_KEYS_BYTES };
    RepeatFinder::new(validation.contract, disk_bytes)
}

fn validate_with(
    validation: Validation,
    repeat_finder: RepeatFinder,
    outputs: Outputs,
    form: RecordForm,
) -> Result<Validated> {
    let Validation { parsing, contract, parallelism, .. } = validation;
    let source = validation.source();
    let mut plan = RowPlan::compile(contract, parsing)?;
    plan.look_up_context(validation.file_name, source)?;
    let profiling = Profiling::new(source);
    let figures = Figures::of(contract);
    let tally = Gate::new(Tally::new(repeat_finder, &figures, &plan));
    let outputs = Gate::new(outputs);

    let table = read_in_parts(source, parallelism, Extent::Whole, || {
        let mut checker = PartChecker::new(&plan, &figures, &profiling, &tally, &outputs, form);
        move |chunk: &RowChunk| checker.check(chunk)
    })?;
    let profile = profiling.finish(&table, parallelism)?;
    if let Some(refusal) = drift::refusal(&profile, contract) {
        return Ok(Validated { profile, outcome: Outcome::Drifted(refusal) });
    }

    let tally = tally.into_inner();
    if tally.findings.total_rows != profile.rows {
        return Err(Error::Fault("some rows were left unchecked, though the file has not drifted".into()));
    }
    let of_figures = figures.judge(&tally.sums, &table, profile.invalid_rows);
    let of_checks = tally.checks.judge(&plan);
    let whole_file = WholeFile {
        source_rows: table.source_rows,
        skipped_rows: table.skipped_rows,
        declared_rows: validation.declared_rows,
        missing_context: &plan.context.problems,
        wrong_figures: of_figures.refusal.or(of_checks.refusal),
    };
    let mut checked = settle(validation, &plan, tally, whole_file, outputs.into_inner())?;
    checked.findings.warnings = warnings(&table, &profile);
    checked.findings.warnings.extend(of_figures.warnings);
    checked.findings.warnings.extend(of_checks.warnings);
    Ok(Validated { profile, outcome: Outcome::Checked(Box::new(checked)) })
}

/// Acts on the repeats, and judges the file.
fn settle(
    validation: Validation,
    plan: &RowPlan,
    tally: Tally,
    whole_file: WholeFile,
    mut outputs: Outputs,
) -> Result<Checked> {
    let Tally { mut findings, mut errors, repeat_finder, names, period, .. } = tally;
    findings.skipped_rows = whole_file.skipped_rows;
    let mut repeats = repeat_finder.finish()?;
    if let Some(repeats) = &mut repeats {
        let file = repeated_rows::FileWithRepeats { validation, plan, names: &names };
        repeated_rows::reject(file, repeats, &mut findings, &mut errors, &mut outputs.rejected)?;
    }
    errors.write_into(&mut findings);
    let refusal = verdict::judge(&findings, validation.contract, whole_file);

    let mut first_records = std::mem::take(&mut outputs.records.first_lines);
    match &repeats {
        Some(repeats) if refusal.is_none() => {
            repeated_rows::remove_from_records(repeats, &mut outputs.records)?;
            first_records = outputs.records.first_lines;
        }
        // The records of a refused file are not kept, so only those for the preview are worth mending.
        Some(repeats) => first_records = repeated_rows::remove_from_first_lines(repeats, &first_records)?,
        None => {}
    }
    Ok(Checked { findings, refusal, period, first_records })
}

fn warnings(table: &Table, profile: &Profile) -> Vec<String> {
    let mut warnings = Vec::new();
    for issue in table.issues.iter().chain(&profile.warnings) {
        warnings.push(shortened(&issue.message, MAX_WARNING_CHARS));
    }
    if let Some(missing_records) = &table.missing_records {
        let warning = format!("The file is taken as empty, though {missing_records}.");
        warnings.push(shortened(&warning, MAX_WARNING_CHARS));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};
    use std::sync::atomic::{AtomicUsize, Ordering};

    use fleet_formats::{Input, Parallelism};
    use fleet_model::contract::{Column, DataType};
    use fleet_model::{FileType, Parsing};

    use super::*;

    struct CountedInput {
        text: String,
        passes: AtomicUsize,
    }

    impl Input for CountedInput {
        fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
            self.passes.fetch_add(1, Ordering::Relaxed);
            Ok(Box::new(self.text.as_bytes()))
        }
    }

    /// Validates a CSV file with `bytes` of disk for its keys. Returns its records and its rejected rows.
    fn validate_with_disk(input: &dyn Input, contract: &Contract, bytes: u64) -> Result<(Vec<u8>, Vec<u8>)> {
        let validation = Validation {
            input,
            file_name: "codes.csv",
            parsing: &Parsing::of(FileType::Csv),
            contract,
            declared_rows: None,
            parallelism: Parallelism { workers: 3, part_bytes: 50 },
        };

        let mut records = Vec::new();
        let mut rejected = Vec::new();
        let outputs = Outputs::new(&mut records, &mut rejected);
        validate_with(validation, RepeatFinder::new(contract, bytes), outputs, RecordForm::Json)?;
        Ok((records, rejected))
    }

    /// Returns how often the file was read, its records and its rejected rows.
    fn run_with_disk(bytes: u64) -> (usize, Vec<u8>, Vec<u8>) {
        let rows: String = (0..90).map(|row| format!("{:1000},c{}\n", row % 70, row % 50)).collect();
        let input = CountedInput { text: format!("id,code\n{rows}"), passes: AtomicUsize::new(0) };
        let code = Column { unique: true, ..Column::new("code", "code", DataType::String) };
        let contract = Contract {
            columns: vec![Column::new("id", "id", DataType::Integer), code],
            primary_key: vec!["id".into()],
            max_rejected_rows: Some(40),
            ..Contract::default()
        };
        let (records, rejected) = validate_with_disk(&input, &contract, bytes).unwrap();
        (input.passes.into_inner(), records, rejected)
    }

    #[test]
    fn repeats_cost_a_second_read_only_if_their_cells_have_no_room_on_disk() {
        let (passes, records, rejected) = run_with_disk(1 << 20);
        assert_eq!((passes, memchr::memchr_iter(b'\n', &rejected).count()), (1, 40));
        assert_eq!(run_with_disk(40_000), (2, records, rejected));
    }

    /// Senders are given these sizes in `docs/sending-files.md`, and `bench/limits.py` builds a file from them.
    #[test]
    fn a_key_takes_35_bytes_more_than_its_columns_and_a_repeat_takes_56() {
        // The keys must overflow the sorter's buffer, or the suspects' cells would never give way to them.
        let rows: String = (0..30_000).map(|row| format!("K{:015}\n", row % 20_000)).collect();
        let text = format!("id\n{rows}");
        let contract = Contract {
            columns: vec![Column::new("id", "id", DataType::String)],
            primary_key: vec!["id".into()],
            ..Contract::default()
        };

        let stated_bytes = 30_000 * (16 + 1 + 35) + 10_000 * 56;
        validate_with_disk(&text.as_bytes(), &contract, stated_bytes).unwrap();
        let refusal = validate_with_disk(&text.as_bytes(), &contract, stated_bytes - 1).unwrap_err();
        assert!(refusal.to_string().contains("to check, which is the limit"));
    }
}
