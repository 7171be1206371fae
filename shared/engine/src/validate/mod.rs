//! Checks every row against a contract, and writes it as a normalized record or as a rejected row.
//!
//! Whether a row repeats a key is known only once the whole file has been read, so a file may take up to
//! three passes: one to find repeated keys, one to find repeated values of `unique` columns among the rows
//! that remain, and one to act on both. A file without repeats, which is the usual case, is read once.
//!
//! Invariants:
//!
//! - Every pass sees the same rows in the same order, so a row's ordinal identifies it across passes.
//! - Only the outputs and findings of the last pass are returned.
//! - Each row is accepted, rejected, or dropped as a duplicate, and is counted as exactly one of them.

mod disk_budget;
mod errors;
mod output;
mod pass;
mod record;
mod repeats;
mod sorter;
mod verdict;

use std::io::{self, Write};

use fleet_formats::relay::relay;
use fleet_formats::{Input, Result, SourceFile, Table};
use fleet_model::contract::{Contract, Duplicates};
use fleet_model::names::shortened;
use fleet_model::report::Findings;
use fleet_model::{FileType, Parsing, limits};

pub use verdict::judge;

use disk_budget::DiskBudget;
use output::{OutputChunk, OutputWriter};
use pass::{Pass, PassResult};
use repeats::{Keep, RepeatFinder};

const MAX_WARNING_CHARS: usize = 2000;

/// What validation wrote, and what it found.
pub struct Validated<A, R> {
    pub findings: Findings,
    /// The output that holds the accepted records.
    pub records: A,
    /// The output that holds the rejected rows.
    pub rejected: R,
    /// The first accepted records, with sensitive values masked.
    pub preview: Vec<u8>,
}

/// Validates every row of a file. Whether the file as a whole is accepted is for [`judge`] to say.
///
/// `open` makes the two outputs, for records and for rejected rows. It is called again for each further
/// pass that repeats make necessary, and the earlier outputs are dropped.
pub fn validate<A: Write, R: Write>(
    input: &dyn Input,
    parsing: &Parsing,
    contract: &Contract,
    mut open: impl FnMut() -> io::Result<(A, R)>,
) -> Result<Validated<A, R>> {
    let source = SourceFile { input, parsing, contract: Some(contract) };
    let disk = disk_budget_for(parsing.file_type);
    let keep = if contract.duplicates == Duplicates::KeepLast { Keep::Last } else { Keep::First };
    let mut keys = RepeatFinder::new(keep, &disk);
    let mut unique_values = RepeatFinder::new(Keep::First, &disk);

    loop {
        let (mut records, mut rejected) = open()?;
        let mut writer = OutputWriter::new(&mut records, &mut rejected);
        let mut pass = Pass::new(contract, parsing, &mut keys, &mut unique_values);
        let table = relay(|outlet| pass.run(source, &outlet), |chunk: &OutputChunk| writer.write(chunk))?;
        let PassResult { mut findings, preview } = pass.finish();

        let found_repeated_keys = keys.end_pass()?;
        if found_repeated_keys {
            // The rows that lose to another with their key must not count against a unique column.
            unique_values = RepeatFinder::new(Keep::First, &disk);
            continue;
        }
        let found_repeated_values = unique_values.end_pass()?;
        if found_repeated_values {
            continue;
        }

        findings.warnings = warnings(&table);
        return Ok(Validated { findings, records, rejected, preview });
    }
}

/// A workbook gets less room for its keys, because its reader needs the disk as well.
fn disk_budget_for(file_type: FileType) -> DiskBudget {
    let bytes = if file_type.is_workbook() { limits::WORKBOOK_KEYS_BYTES } else { limits::KEYS_BYTES };
    DiskBudget::new(bytes)
}

fn warnings(table: &Table) -> Vec<String> {
    let mut warnings = Vec::new();
    for issue in &table.issues {
        warnings.push(shortened(&issue.message, MAX_WARNING_CHARS));
    }
    if let Some(missing_records) = &table.missing_records {
        let warning = format!("The file is taken as empty, though {missing_records}.");
        warnings.push(shortened(&warning, MAX_WARNING_CHARS));
    }
    warnings
}
