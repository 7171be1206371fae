//! Holds every row to a contract, and writes it as a normalized record or as a rejected row.

mod errors;
mod record;
mod repeats;
mod sorter;
mod verdict;

use std::io::{self, Write};

use fleet_model::contract::{Contract, Duplicates};
use fleet_model::names::shortened;
use fleet_model::report::Findings;
use fleet_model::{FileType, Parsing, limits};

pub use verdict::{drift_refusal, judge};

use crate::error::{Result, unreadable};
use crate::read::{Source, read};
use crate::relay::{Outlet, relay};
use crate::value::Value;
use crate::{Batch, Input, MASK, Row};
use errors::Summary;
use record::{Reader, Record, breach};
use repeats::Repeats;
use sorter::Disk;

const PREVIEW_ROWS: u64 = 20;
/// Output goes on by its own size, since a batch of nearly empty rows may become a thousand times larger.
const HELD_BYTES: usize = 384 << 10;

/// What validation wrote, and what it found.
pub struct Validated<A, R> {
    pub findings: Findings,
    pub records: A,
    pub rejected: R,
    /// The first accepted records, with sensitive values masked.
    pub preview: Vec<u8>,
}

/// `open` makes the two outputs, for records and for rejected rows. It is called again for each
/// further pass that repeated keys make necessary, and the earlier outputs are dropped.
pub fn validate<A: Write, R: Write>(
    input: &dyn Input,
    parsing: &Parsing,
    contract: &Contract,
    mut open: impl FnMut() -> io::Result<(A, R)>,
) -> Result<Validated<A, R>> {
    let source = Source { input, parsing, contract: Some(contract) };
    let is_workbook = parsing.file_type == FileType::Excel;
    let disk = Disk::of(if is_workbook { limits::WORKBOOK_KEYS_BYTES } else { limits::KEYS_BYTES });
    let mut keys = Repeats::new(contract.duplicates == Duplicates::KeepLast, &disk);
    let mut uniques = Repeats::new(false, &disk);
    loop {
        let (mut records, mut rejected) = open()?;
        let mut written = [0, 0];
        let mut pass = Pass::new(contract, parsing.file_type.is_json(), &mut keys, &mut uniques);
        let produce = |outlet: Outlet<Output>| {
            let mut output = Output::default();
            let table = read(source, |batch| pass.add(batch, &mut output, &outlet))?;
            outlet.send(output)?;
            Ok(table)
        };
        let table = relay(produce, |output: &Output| {
            written = [written[0] + output.records.len() as u64, written[1] + output.rejected.len() as u64];
            if written.iter().any(|bytes| *bytes > limits::OUTPUT_BYTES) {
                let limit = limits::describe(limits::OUTPUT_BYTES);
                return unreadable(format!(
                    "The rows come to more than {limit} as JSON Lines, which is the limit. {}",
                    limits::ADVICE
                ));
            }
            records.write_all(&output.records)?;
            Ok(rejected.write_all(&output.rejected)?)
        })?;
        let Pass { mut findings, summary, preview, .. } = pass;
        if keys.end_pass()? {
            // Rows that are now known to go must not count against a unique column.
            uniques = Repeats::new(false, &disk);
        } else if !uniques.end_pass()? {
            summary.write_into(&mut findings);
            findings.warnings = table.issues.iter().map(|issue| shortened(&issue.message, 2000)).collect();
            if let Some(missing) = &table.missing_records {
                findings
                    .warnings
                    .push(shortened(&format!("The file is taken as empty, though {missing}."), 2000));
            }
            return Ok(Validated { findings, records, rejected, preview });
        }
    }
}

#[derive(Default)]
struct Output {
    records: Vec<u8>,
    rejected: Vec<u8>,
}

impl Output {
    #[inline]
    fn send_if_full(&mut self, outlet: &Outlet<Self>) -> Result<()> {
        if self.records.len() + self.rejected.len() >= HELD_BYTES {
            *self = outlet.send(std::mem::take(self))?.unwrap_or_default();
            self.records.clear();
            self.rejected.clear();
        }
        Ok(())
    }
}

struct Pass<'a, 'r> {
    reader: Reader<'a>,
    drops_duplicates: bool,
    key_columns: Vec<usize>,
    unique_columns: Vec<usize>,
    keys: &'r mut Repeats,
    uniques: &'r mut Repeats,
    scratch: Vec<u8>,
    findings: Findings,
    summary: Summary<'a>,
    preview: Vec<u8>,
}

impl<'a, 'r> Pass<'a, 'r> {
    fn new(contract: &'a Contract, from_json: bool, keys: &'r mut Repeats, uniques: &'r mut Repeats) -> Self {
        let position = |name: &String| contract.published().position(|column| column.target_name == *name);
        let unique = contract.published().enumerate().filter(|(_, column)| column.unique);
        Self {
            reader: Reader::new(contract, from_json),
            drops_duplicates: contract.duplicates != Duplicates::Reject,
            key_columns: contract.primary_key.iter().filter_map(position).collect(),
            unique_columns: unique.map(|(index, _)| index).collect(),
            keys,
            uniques,
            scratch: Vec::new(),
            findings: Findings::default(),
            summary: Summary::default(),
            preview: Vec::new(),
        }
    }

    fn add(&mut self, batch: &Batch, output: &mut Output, outlet: &Outlet<Output>) -> Result<()> {
        self.reader.bind(batch);
        let mut record = Record::default();
        for row in batch.rows() {
            output.send_if_full(outlet)?;
            self.findings.total_rows += 1;
            let start = output.records.len();
            // A repeat's message and the preview need the whole record.
            let is_routine = self.findings.accepted_rows >= PREVIEW_ROWS
                && !self.keys.has_one_in(self.findings.total_rows)
                && !self.uniques.has_one_in(self.findings.total_rows);
            if !(is_routine && self.reader.write_if_good(row, &mut record, &mut output.records)) {
                output.records.truncate(start);
                self.reader.read(row, batch.names(), &mut record);
                if record.errors.is_empty() {
                    self.reader.write(&record, &mut output.records);
                }
            }
            if output.records.len() - start > limits::RECORD_BYTES {
                record
                    .errors
                    .push((None, breach("row", "it is too large for the warehouse".into(), "at most 4 MiB")));
            }
            let is_dropped = record.errors.is_empty() && self.check_repeats(row, &mut record)?;
            if is_dropped || !record.errors.is_empty() {
                output.records.truncate(start);
            }
            if is_dropped {
                self.findings.duplicates_dropped += 1;
            } else if record.errors.is_empty() {
                self.accept(&mut record);
            } else {
                self.findings.rejected_rows += 1;
                let (columns, errors): (Vec<_>, Vec<_>) =
                    self.reader.explain(&mut record).into_iter().unzip();
                columns
                    .into_iter()
                    .zip(&errors)
                    .for_each(|(column, error)| self.summary.add(column, error, row.place));
                errors::write_rejected(row, batch.names(), &errors, &mut output.rejected);
            }
        }
        Ok(())
    }

    fn accept(&mut self, record: &mut Record) {
        self.findings.accepted_rows += 1;
        if self.findings.accepted_rows <= PREVIEW_ROWS && self.preview.len() < 1 << 20 {
            for (value, published) in record.values.iter_mut().zip(&self.reader.columns) {
                if published.column.sensitive && *value != Value::Null {
                    *value = Value::Text(MASK.into());
                }
            }
            self.reader.write(record, &mut self.preview);
        }
    }

    /// Adds an error for each repeat in an otherwise good row. True if the row is to be dropped instead.
    fn check_repeats(&mut self, row: Row, record: &mut Record) -> Result<bool> {
        let ordinal = self.findings.total_rows;
        if let Some(repeat) = self.keys.next_in(ordinal)? {
            let problem = format!("repeats the key of {}", repeat.other);
            record
                .errors
                .push((self.key_columns.first().copied(), breach("primary_key", problem, "each key once")));
            return Ok(self.drops_duplicates);
        }
        if !self.key_columns.is_empty() {
            write_values(0, self.key_columns.iter().map(|&column| &record.values[column]), &mut self.scratch);
            self.keys.collect(&mut self.scratch, ordinal, row.place)?;
        }
        while let Some(repeat) = self.uniques.next_in(ordinal)? {
            let problem = format!("is also in {}", repeat.other);
            record.errors.push((Some(repeat.column), breach("unique", problem, "each value once")));
        }
        for &column in self.unique_columns.iter().filter(|&&column| record.values[column] != Value::Null) {
            write_values(column, [&record.values[column]].into_iter(), &mut self.scratch);
            self.uniques.collect(&mut self.scratch, ordinal, row.place)?;
        }
        Ok(false)
    }
}

#[inline]
fn write_values<'v>(column: usize, values: impl Iterator<Item = &'v Value<'v>>, out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(&(column as u16).to_be_bytes());
    for value in values {
        value.write_key(out);
        out.push(0);
    }
}
