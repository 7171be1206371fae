//! Makes one pass over a file, and decides for each row whether it is accepted, rejected or dropped.

use fleet_formats::relay::Outlet;
use fleet_formats::{Place, Result, Row, RowChunk, SourceFile, Table, read};
use fleet_model::contract::{Contract, Duplicates};
use fleet_model::report::Findings;
use fleet_model::{Parsing, limits};

use super::errors::{ErrorSummary, write_rejected_row};
use super::output::OutputChunk;
use super::record::{Record, RowConverter, violation};
use super::repeats::{KeyBuffer, RepeatFinder};
use crate::value::Value;

const MAX_PREVIEW_ROWS: u64 = 20;
/// No further record is added to a preview of this size.
const FULL_PREVIEW_BYTES: usize = 1 << 20;

enum RowOutcome {
    Accepted,
    Rejected,
    /// Another row has the same key, and the contract says to keep that one.
    Dropped,
}

pub struct PassResult {
    /// The counts and errors. The warnings are left for the caller to add.
    pub findings: Findings,
    pub preview: Vec<u8>,
}

/// `'c` is the life of the contract, and `'r` that of the repeat finders, which outlast the pass.
pub struct Pass<'c, 'r> {
    converter: RowConverter<'c>,
    drops_duplicates: bool,
    /// The positions of the primary key's columns among the published ones.
    key_columns: Vec<usize>,
    /// The positions of the `unique` columns among the published ones.
    unique_columns: Vec<usize>,
    keys: &'r mut RepeatFinder,
    unique_values: &'r mut RepeatFinder,
    key_buffer: KeyBuffer,
    findings: Findings,
    error_summary: ErrorSummary<'c>,
    preview: Vec<u8>,
}

impl<'c, 'r> Pass<'c, 'r> {
    pub fn new(
        contract: &'c Contract,
        parsing: &Parsing,
        keys: &'r mut RepeatFinder,
        unique_values: &'r mut RepeatFinder,
    ) -> Self {
        Self {
            converter: RowConverter::new(contract, parsing),
            drops_duplicates: contract.duplicates != Duplicates::Reject,
            key_columns: key_columns(contract),
            unique_columns: unique_columns(contract),
            keys,
            unique_values,
            key_buffer: KeyBuffer::default(),
            findings: Findings::default(),
            error_summary: ErrorSummary::default(),
            preview: Vec::new(),
        }
    }

    /// Reads the whole file, and sends its records and rejected rows to `outlet`.
    pub fn run(&mut self, source: SourceFile, outlet: &Outlet<OutputChunk>) -> Result<Table> {
        let mut output = OutputChunk::default();
        let table = read(source, |chunk| self.add_chunk(chunk, &mut output, outlet))?;
        outlet.send(output)?;
        Ok(table)
    }

    pub fn finish(self) -> PassResult {
        let mut findings = self.findings;
        self.error_summary.write_into(&mut findings);
        PassResult { findings, preview: self.preview }
    }

    fn add_chunk(
        &mut self,
        chunk: &RowChunk,
        output: &mut OutputChunk,
        outlet: &Outlet<OutputChunk>,
    ) -> Result<()> {
        let names = chunk.names();
        self.converter.bind_new_columns(names);

        // One record serves all the rows, so that its vectors are allocated once.
        let mut record = Record::default();
        for row in chunk.rows() {
            output.send_if_full(outlet)?;
            self.findings.total_rows += 1;

            // The record is written before its outcome is known, and is taken back unless it is accepted.
            let record_start = output.records.len();
            self.convert_and_write(row, names, &mut record, &mut output.records);
            match self.outcome(row.place, &mut record)? {
                RowOutcome::Accepted => self.accept(&mut record),
                RowOutcome::Rejected => {
                    output.records.truncate(record_start);
                    self.reject(row, names, &mut record, &mut output.rejected);
                }
                RowOutcome::Dropped => {
                    output.records.truncate(record_start);
                    self.findings.duplicates_dropped += 1;
                }
            }
        }
        Ok(())
    }

    /// The number of the current row, counted from 1.
    #[inline]
    fn ordinal(&self) -> u64 {
        self.findings.total_rows
    }

    /// Converts the row into `record`, and appends its line to `out` if all of its values convert.
    #[inline]
    fn convert_and_write<'a>(
        &self,
        row: Row<'a>,
        names: &[String],
        record: &mut Record<'a>,
        out: &mut Vec<u8>,
    ) {
        let start = out.len();
        let is_written = self.may_take_fast_path() && self.converter.try_write_directly(row, record, out);
        if !is_written {
            out.truncate(start);
            self.converter.convert(row, names, record);
            if record.errors.is_empty() {
                self.converter.write(record, out);
            }
        }

        if out.len() - start > limits::RECORD_BYTES {
            let problem = "it is too large for the warehouse".to_owned();
            record.add_error(None, violation("row", problem, "at most 4 MiB"));
        }
    }

    /// The fast path does not keep the whole record, which the preview and a repeat's message need.
    #[inline]
    fn may_take_fast_path(&self) -> bool {
        self.findings.accepted_rows >= MAX_PREVIEW_ROWS
            && !self.keys.has_repeat_in(self.ordinal())
            && !self.unique_values.has_repeat_in(self.ordinal())
    }

    /// Only a row that is good by itself is compared with other rows. Each repeat adds an error to `record`.
    #[inline]
    fn outcome(&mut self, place: Place, record: &mut Record) -> Result<RowOutcome> {
        if !record.errors.is_empty() {
            return Ok(RowOutcome::Rejected);
        }

        let ordinal = self.ordinal();
        if let Some(repeat) = self.keys.next_repeat_in(ordinal)? {
            if self.drops_duplicates {
                return Ok(RowOutcome::Dropped);
            }
            let problem = format!("repeats the key of {}", repeat.kept_row);
            let first_key_column = self.key_columns.first().copied();
            record.add_error(first_key_column, violation("primary_key", problem, "each key once"));
            return Ok(RowOutcome::Rejected);
        }
        self.collect_key(place, record)?;

        while let Some(repeat) = self.unique_values.next_repeat_in(ordinal)? {
            let problem = format!("is also in {}", repeat.kept_row);
            record.add_error(Some(repeat.column), violation("unique", problem, "each value once"));
        }
        self.collect_unique_values(place, record)?;

        Ok(if record.errors.is_empty() { RowOutcome::Accepted } else { RowOutcome::Rejected })
    }

    #[inline]
    fn collect_key(&mut self, place: Place, record: &Record) -> Result<()> {
        if self.key_columns.is_empty() {
            return Ok(());
        }
        let ordinal = self.ordinal();
        self.key_buffer.start_primary_key();
        for &column in &self.key_columns {
            self.key_buffer.push(&record.values[column]);
        }
        self.keys.collect(&mut self.key_buffer, ordinal, place)
    }

    #[inline]
    fn collect_unique_values(&mut self, place: Place, record: &Record) -> Result<()> {
        let ordinal = self.ordinal();
        for &column in &self.unique_columns {
            let value = &record.values[column];
            if matches!(value, Value::Null) {
                continue;
            }
            self.key_buffer.start_column(column);
            self.key_buffer.push(value);
            self.unique_values.collect(&mut self.key_buffer, ordinal, place)?;
        }
        Ok(())
    }

    fn accept(&mut self, record: &mut Record) {
        self.findings.accepted_rows += 1;
        if self.findings.accepted_rows <= MAX_PREVIEW_ROWS && self.preview.len() < FULL_PREVIEW_BYTES {
            self.converter.mask_sensitive_values(record);
            self.converter.write(record, &mut self.preview);
        }
    }

    fn reject(&mut self, row: Row, names: &[String], record: &mut Record, out: &mut Vec<u8>) {
        self.findings.rejected_rows += 1;
        let errors = self.converter.take_errors(record);
        for error in &errors {
            self.error_summary.add(error, row.place);
        }
        write_rejected_row(row, names, &errors, out);
    }
}

fn key_columns(contract: &Contract) -> Vec<usize> {
    let mut positions = Vec::new();
    for name in &contract.primary_key {
        if let Some(position) = contract.published().position(|column| column.target_name == *name) {
            positions.push(position);
        }
    }
    positions
}

fn unique_columns(contract: &Contract) -> Vec<usize> {
    let mut positions = Vec::new();
    for (position, column) in contract.published().enumerate() {
        if column.unique {
            positions.push(position);
        }
    }
    positions
}
