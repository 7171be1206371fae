//! Gathers a file's profile part by part, in the file's order.

use std::collections::HashMap;

use fleet_formats::{Issue, Kind, Place, Row, RowChunk, Table};
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::shortened;
use fleet_model::parsing::Guess;
use fleet_model::structure::Binding;

use super::chart::{RowSample, chart};
use super::column::ColumnTracker;
use super::guessed_encoding::GuessedEncoding;
use super::infer::FileContext;
use super::probe::ContractProbe;
use super::report::{ColumnProfile, Malformed, PreviewRow, Profile};
use super::scan::ColumnScan;
use super::total_signs::TotalSigns;
use super::uniqueness::HashBudget;
use crate::MASK;

const MAX_PREVIEW_ROWS: usize = 20;
const MAX_PREVIEW_CHARS: usize = 200;
const MAX_MALFORMED_ROWS: usize = 20;
const MAX_MALFORMED_CELLS: usize = 50;
const MAX_MALFORMED_CHARS: usize = 60;

/// A row that waits for the preview until the file's columns, and which of them to mask, are known.
struct HeldRow {
    place: Place,
    /// The text of each filled cell, by its column's number.
    cells: HashMap<usize, String>,
}

/// Finds the contract's column for a name in the file.
struct ContractColumns<'a> {
    columns: &'a [Column],
    binding: Binding,
}

pub struct Profiler<'a> {
    contract: Option<ContractColumns<'a>>,
    marks_text: bool,
    /// One tracker for each column met so far, by the column's number.
    trackers: Vec<ColumnTracker>,
    first_rows: Vec<HeldRow>,
    malformed: Vec<Malformed>,
    invalid_rows: u64,
    sample: RowSample,
    hash_budget: HashBudget,
    total_signs: TotalSigns,
    is_header_guessed: bool,
    guessed_encoding: Option<GuessedEncoding>,
}

impl<'a> Profiler<'a> {
    pub fn new(parsing: &Parsing, contract: Option<&'a Contract>) -> Self {
        let hash_budget = match contract {
            Some(_) => HashBudget::for_routine_file(),
            None => HashBudget::for_proposal(),
        };
        let contract = contract
            .map(|contract| ContractColumns { columns: &contract.columns, binding: Binding::of(contract) });
        Self {
            contract,
            marks_text: parsing.file_type.marks_text(),
            trackers: Vec::new(),
            first_rows: Vec::new(),
            malformed: Vec::new(),
            invalid_rows: 0,
            sample: RowSample::default(),
            hash_budget,
            total_signs: TotalSigns::default(),
            is_header_guessed: parsing.guessed.contains(&Guess::HasHeader),
            guessed_encoding: GuessedEncoding::of(parsing),
        }
    }

    /// Adds the next part, with a worker's scan of each of its columns.
    pub fn add(&mut self, chunk: &RowChunk, scans: Vec<ColumnScan>, total_signs: TotalSigns) {
        self.total_signs.append(total_signs);
        if let Some(guessed) = &mut self.guessed_encoding {
            guessed.add(chunk);
        }
        self.track_new_columns(chunk.names());
        self.prove_uniqueness(chunk, &scans);
        for (column, scan) in scans.into_iter().enumerate() {
            self.trackers[column].add(chunk, column, scan);
        }

        for row in chunk.rows() {
            if let Some(problem) = row.fault {
                self.add_malformed(row, problem);
                continue;
            }
            if self.first_rows.len() < MAX_PREVIEW_ROWS {
                self.first_rows.push(HeldRow::new(row));
            }
            self.sample.offer(row);
        }
    }

    fn prove_uniqueness(&mut self, chunk: &RowChunk, scans: &[ColumnScan]) {
        let mut columns = self.trackers.iter().zip(scans);
        let is_budget_in_use =
            columns.any(|(tracker, scan)| scan.values > 0 && tracker.uniqueness.keeps_hashes());
        // Which column runs out of hashes first must not depend on where the parts end, so they go row by row.
        if is_budget_in_use {
            for row in chunk.rows().filter(|row| row.fault.is_none()) {
                for (column, _, text) in row.cells().filter(|&(_, kind, _)| kind != Kind::Broken) {
                    self.trackers[column].uniqueness.add(text, &mut self.hash_budget);
                }
            }
            return;
        }

        for (column, tracker) in self.trackers.iter_mut().enumerate() {
            if tracker.uniqueness.is_proven() {
                for (_, _, text) in chunk.column(column).filter(|&(_, kind, _)| kind != Kind::Broken) {
                    tracker.uniqueness.add(text, &mut self.hash_budget);
                }
            }
        }
    }

    fn track_new_columns(&mut self, names: &[String]) {
        for (number, name) in names.iter().enumerate().skip(self.trackers.len()) {
            let probe =
                self.contract_column(name).and_then(|column| ContractProbe::new(column, self.marks_text));
            self.trackers.push(ColumnTracker::new(number, probe));
        }
    }

    fn contract_column(&self, name: &str) -> Option<&'a Column> {
        let contract = self.contract.as_ref()?;
        let index = contract.binding.find(name)?;
        contract.columns.get(index)
    }

    fn add_malformed(&mut self, row: Row, problem: &str) {
        self.invalid_rows += 1;
        for (column, ..) in row.cells().filter(|&(_, kind, _)| kind == Kind::Json) {
            if let Some(tracker) = self.trackers.get_mut(column) {
                tracker.has_json_in_malformed_row = true;
            }
        }
        if self.malformed.len() >= MAX_MALFORMED_ROWS {
            return;
        }

        let mut values = Vec::new();
        for (_, _, text) in row.cells().take(MAX_MALFORMED_CELLS) {
            values.push(shortened(text, MAX_MALFORMED_CHARS));
        }
        self.malformed.push(Malformed { place: row.place, problem: problem.to_owned(), values });
    }

    pub fn finish(self, table: &Table) -> Profile {
        let mut issues = table.issues.clone();
        let columns = self.column_profiles(table, &mut issues);
        if let Some(issue) = self.malformed_rows_issue() {
            issues.push(issue);
        }
        let mut warnings = Vec::new();
        self.total_signs.report(columns.len(), &mut warnings);
        warnings.extend(self.guessed_encoding.and_then(|guessed| guessed.issue(&table.parsing, &columns)));
        if self.is_header_guessed && table.parsing.has_header == Some(false) {
            let message = "The first row is read as a record, since it is like the rest. If it is the header, say so \
                           (`header_row`, `--header-row`).";
            warnings.push(Issue::new("guessed_no_header", message));
        }
        issues.extend_from_slice(&warnings);

        let mut preview = Vec::new();
        for row in self.first_rows {
            preview.push(row.into_preview(table, &columns));
        }

        let mut profile = Profile {
            source: table.parsing.clone(),
            layout: table.layout,
            rows: table.rows,
            invalid_rows: self.invalid_rows,
            key_candidates: key_candidates(&columns),
            columns,
            malformed: self.malformed,
            preview,
            issues,
            missing_records: table.missing_records.clone(),
            warnings,
            total_signs: self.total_signs,
        };
        add_charts(&mut profile.columns, &table.columns, self.sample);
        if profile.columns.iter().any(|column| column.masked) {
            profile.mask_malformed_rows();
        }
        profile
    }

    /// Describes the table's columns in order, and adds their issues to `issues`.
    fn column_profiles(&self, table: &Table, issues: &mut Vec<Issue>) -> Vec<ColumnProfile> {
        let file = FileContext {
            well_formed_rows: table.rows - self.invalid_rows,
            marks_text: self.marks_text,
            is_grid: table.parsing.file_type.is_grid(),
            has_decimal_commas: self.trackers.iter().any(ColumnTracker::proves_decimal_commas),
        };
        // A column has no tracker if no chunk of rows named it, as in a file that has only a header.
        let empty_tracker = ColumnTracker::new(0, None);

        let mut columns = Vec::new();
        for (number, name) in &table.columns {
            let tracker = self.trackers.get(*number).unwrap_or(&empty_tracker);
            let own_type = table.own_types.get(name).copied();
            columns.push(tracker.finish(*number, name, own_type, self.contract_column(name), &file, issues));
        }
        columns
    }

    fn malformed_rows_issue(&self) -> Option<Issue> {
        let first = self.malformed.first()?;
        let message = format!(
            "{} row(s) are malformed. The first is {}: {}.",
            self.invalid_rows, first.place, first.problem
        );
        Some(Issue::new("invalid_rows", message))
    }
}

impl HeldRow {
    fn new(row: Row) -> Self {
        let mut cells = HashMap::new();
        for (column, _, text) in row.cells() {
            cells.insert(column, shortened(text, MAX_PREVIEW_CHARS));
        }
        Self { place: row.place, cells }
    }

    fn into_preview(mut self, table: &Table, columns: &[ColumnProfile]) -> PreviewRow {
        let mut values = Vec::new();
        for ((number, _), column) in table.columns.iter().zip(columns) {
            let value = match self.cells.remove(number) {
                Some(_) if column.masked => Some(MASK.to_owned()),
                value => value,
            };
            values.push(value);
        }
        PreviewRow { place: self.place, values }
    }
}

fn key_candidates(columns: &[ColumnProfile]) -> Vec<String> {
    columns.iter().filter(|column| column.key_candidate).map(|column| column.name.clone()).collect()
}

fn add_charts(columns: &mut [ColumnProfile], table_columns: &[(usize, String)], sample: RowSample) {
    let cells_by_column = sample.into_columns();
    for (column, (number, _)) in columns.iter_mut().zip(table_columns) {
        if !column.masked
            && let Some(cells) = cells_by_column.get(number)
        {
            column.chart = chart(cells, &column.inferred);
        }
    }
}
