//! Takes one part's rows through the profile and the row plan, and merges the results in the file's order.

use fleet_formats::parallel::{Gate, Turn};
use fleet_formats::{Result, RowChunk};
use fleet_model::report::Findings;
use fleet_model::{DateRange, limits};

use super::bad_row::BadRow;
use super::checks::CheckTally;
use super::errors::ErrorSummary;
use super::figures::Figures;
use super::output::Outputs;
use crate::plan::{FileColumns, RowError, RowPlan, TypedRows};
use crate::profile::{PartProfiler, Profiling};
use crate::repeats::{PartKeys, RepeatFinder, Written};
use crate::sums::{self, Sum};
use crate::value::Violation;

/// Nearly empty rows may become a thousand times larger as records. A part with this much output waits for its
/// turn before it goes on, and then writes as it goes.
const MAX_HELD_BYTES: usize = 4 << 20;

/// What is known of all the parts so far, before any repeat is acted on.
pub struct Tally {
    pub findings: Findings,
    pub errors: ErrorSummary,
    pub repeat_finder: RepeatFinder,
    /// The names of the file's columns, by their numbers.
    pub names: Vec<String>,
    /// One sum for each column of the [`Figures`].
    pub sums: Vec<Sum>,
    pub checks: CheckTally,
    pub period: Option<DateRange>,
}

impl Tally {
    pub fn new(repeat_finder: RepeatFinder, figures: &Figures, plan: &RowPlan) -> Self {
        Self {
            findings: Findings::default(),
            errors: ErrorSummary::default(),
            repeat_finder,
            names: Vec::new(),
            sums: figures.zero(),
            checks: CheckTally::new(plan),
            period: None,
        }
    }
}

/// What is written for an accepted row.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum RecordForm {
    #[default]
    Json,
    /// The number of rows before it.
    Ordinal,
}

/// One worker of a validation.
pub struct PartChecker<'a, 'p, 'o> {
    plan: &'a RowPlan<'a>,
    figures: &'a Figures<'a>,
    profiler: PartProfiler<'a, 'p>,
    tally: &'a Gate<Tally>,
    outputs: &'a Gate<Outputs<'o>>,
    file_columns: FileColumns,
    held: Held,
}

/// The results that have not been merged yet.
#[derive(Default)]
struct Held {
    form: RecordForm,
    records: Vec<u8>,
    rejected: Vec<u8>,
    written: Written,
    filtered_count: u64,
    delete_count: u64,
    errors: ErrorSummary,
    keys: PartKeys,
    period: Option<DateRange>,
}

#[inline]
fn widen(period: &mut Option<DateRange>, further: Option<DateRange>) {
    if let Some(further) = further {
        *period = Some(period.map_or(further, |so_far| so_far.union(further)));
    }
}

impl<'a, 'p, 'o> PartChecker<'a, 'p, 'o> {
    pub fn new(
        plan: &'a RowPlan,
        figures: &'a Figures,
        profiling: &'a Profiling<'p>,
        tally: &'a Gate<Tally>,
        outputs: &'a Gate<Outputs<'o>>,
        form: RecordForm,
    ) -> Self {
        let file_columns = FileColumns::new(plan.contract);
        Self {
            plan,
            figures,
            profiler: profiling.worker(),
            tally,
            outputs,
            file_columns,
            held: Held { form, ..Held::default() },
        }
    }

    pub fn check(&mut self, chunk: &RowChunk) -> Result<()> {
        let mut tally = self.tally.turn(chunk.part());
        let mut outputs = self.outputs.turn(chunk.part());
        self.profiler.add(chunk)?;
        self.file_columns.bind_new(chunk.names());
        // Such a file has drifted, and only its profile is needed to say how.
        if self.file_columns.has_unknown_values(chunk) {
            tally.end()?;
            return outputs.end();
        }

        let mut typed = TypedRows::default();
        let mut checks = CheckTally::new(self.plan);
        for rows in self.plan.runs_of(chunk) {
            self.plan.apply(chunk, rows, &self.file_columns, &mut typed);
            for (row, errors) in typed.rows_with_errors() {
                if typed.is_filtered(row) {
                    self.held.filtered_count += 1;
                } else if !errors.is_empty() {
                    self.held.add_rejected(self.plan, &self.file_columns, chunk, row, errors);
                } else if let Err(violation) = self.held.add_record(self.plan, chunk, &typed, row) {
                    let errors = [RowError::of_row(row, violation)];
                    self.held.add_rejected(self.plan, &self.file_columns, chunk, row, &errors);
                } else if checks.has_checks() {
                    checks.add_row(self.plan, chunk, &typed, row);
                }
                if self.held.records.len() + self.held.rejected.len() >= MAX_HELD_BYTES {
                    self.held.count_in(&mut tally, chunk)?;
                    self.held.write_to(&mut outputs)?;
                }
            }
        }

        let sums = self.figures.sums_of(chunk);
        self.held.count_in(&mut tally, chunk)?;
        let so_far = tally.wait()?;
        sums::merge(&mut so_far.sums, sums);
        so_far.checks.append(self.plan, checks);
        tally.end()?;
        self.held.write_to(&mut outputs)?;
        outputs.end()
    }
}

impl Held {
    /// Adds a row whose values are all good, unless it is too large as a whole.
    #[inline]
    fn add_record(
        &mut self,
        plan: &RowPlan,
        chunk: &RowChunk,
        typed: &TypedRows,
        row: usize,
    ) -> std::result::Result<(), Box<Violation>> {
        let start = self.records.len();
        plan.write_record(typed, row, &mut self.records);
        if self.records.len() - start > limits::RECORD_BYTES {
            self.records.truncate(start);
            return Err(Violation::new("row", "it is too large for the warehouse", "at most 4 MiB"));
        }
        if self.form == RecordForm::Ordinal {
            self.records.truncate(start);
            self.records.extend(format!("{}\n", chunk.rows_before() + row as u64).bytes());
        }
        self.keys.add_row(plan, typed, row, self.written);
        widen(&mut self.period, plan.date_of(typed, row));
        self.delete_count += u64::from(typed.is_delete(row));
        self.written.records += 1;
        Ok(())
    }

    fn add_rejected(
        &mut self,
        plan: &RowPlan,
        file_columns: &FileColumns,
        chunk: &RowChunk,
        index: usize,
        errors: &[RowError],
    ) {
        let row = chunk.row(index);
        let bad_row = BadRow {
            plan,
            file_columns,
            names: chunk.names(),
            cells: &Vec::from_iter(row.cells()),
            ordinal: chunk.rows_before() + index as u64,
            place: row.place,
            errors,
        };
        self.errors.add(&bad_row);
        bad_row.write(&mut self.rejected);
        self.written.rejected += 1;
    }

    fn count_in(&mut self, turn: &mut Turn<Tally>, chunk: &RowChunk) -> Result<()> {
        let Tally { findings, errors, repeat_finder, names, period, .. } = turn.wait()?;
        let before = Written { records: findings.accepted_rows, rejected: findings.rejected_rows };
        repeat_finder.add(&self.keys, chunk, before)?;
        self.keys.clear();
        widen(period, self.period.take());

        let written = std::mem::take(&mut self.written);
        findings.accepted_rows += written.records;
        findings.rejected_rows += written.rejected;
        findings.filtered_rows += std::mem::take(&mut self.filtered_count);
        findings.delete_rows += std::mem::take(&mut self.delete_count);
        findings.total_rows = findings.accepted_rows + findings.rejected_rows + findings.filtered_rows;
        errors.append(std::mem::take(&mut self.errors));
        names.extend_from_slice(&chunk.names()[names.len()..]);
        Ok(())
    }

    fn write_to(&mut self, turn: &mut Turn<Outputs>) -> Result<()> {
        let outputs = turn.wait()?;
        outputs.records.write(&self.records)?;
        outputs.rejected.write(&self.rejected)?;
        self.records.clear();
        self.rejected.clear();
        Ok(())
    }
}
