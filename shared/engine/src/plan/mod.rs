//! The row plan: what a contract does to the rows of a file, compiled once and shared by all workers.
//!
//! The plan works on a few hundred rows at a time, a whole column after another. Its steps each take a
//! [`TypedRows`] further: so far they are `convert`, which turns cells into values, and `check`, which holds those
//! to their columns' rules. A step that computes a column or drops a row belongs between the two.

mod column;
mod file_columns;
mod typed_rows;

use std::ops::Range;

use fleet_formats::{Kind, RowChunk};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::quoted;
use fleet_model::parsing::Unpivot;

use crate::record_labels::record_labels;
use crate::value::Violation;
pub use column::PlannedColumn;
pub use file_columns::FileColumns;
pub use typed_rows::{Cell, RowError, TypedRows};

/// The values of this many cells stay in a core's cache from one step to the next.
const CELLS_AT_ONCE: usize = 4096;
const MIN_ROWS_AT_ONCE: usize = 32;

pub struct RowPlan<'c> {
    pub contract: &'c Contract,
    /// The published columns, in the order in which a record has them.
    pub columns: Vec<PlannedColumn<'c>>,
    /// The positions of the primary key's columns among `columns`.
    pub key_columns: Vec<usize>,
    /// The positions of the `unique` columns among `columns`.
    pub unique_columns: Vec<usize>,
}

impl<'c> RowPlan<'c> {
    pub fn compile(contract: &'c Contract, parsing: &Parsing) -> Self {
        let labels = record_labels(contract.published().map(|column| column.target_name.as_str()));
        let mut columns = Vec::new();
        let mut unique_columns = Vec::new();
        for (position, (column, label)) in contract.published().zip(labels).enumerate() {
            columns.push(PlannedColumn::compile(column, label, contract, parsing));
            if column.unique {
                unique_columns.push(position);
            }
        }

        let mut key_columns = Vec::new();
        for name in &contract.primary_key {
            key_columns.extend(contract.published().position(|column| column.target_name == *name));
        }
        Self { contract, columns, key_columns, unique_columns }
    }

    pub fn unpivot(&self) -> Option<&Unpivot> {
        self.contract.source.as_ref()?.unpivot.as_ref()
    }

    /// Returns the name of the file's column that `unpivot` made a row from, given the row's cells.
    pub fn unpivoted_from<'t>(
        &self,
        mut cells: impl Iterator<Item = (usize, Kind, &'t str)>,
        names: &[String],
    ) -> Option<&'t str> {
        let names_to = &self.unpivot()?.names_to;
        cells.find(|&(column, ..)| names[column] == *names_to).map(|(_, _, text)| text)
    }

    /// Divides a chunk's rows into the runs that `apply` should be given.
    pub fn runs_of(&self, chunk: &RowChunk) -> impl Iterator<Item = Range<usize>> + use<> {
        let row_count = chunk.row_count();
        let step = (CELLS_AT_ONCE / self.columns.len().max(1)).max(MIN_ROWS_AT_ONCE);
        (0..row_count).step_by(step).map(move |start| start..row_count.min(start + step))
    }

    /// Replaces what `typed` holds with the values and the errors of these rows of the chunk. It does not
    /// look at columns that the contract lacks, since a value in one of those is drift.
    pub fn apply<'a>(
        &'a self,
        chunk: &'a RowChunk,
        rows: Range<usize>,
        file_columns: &FileColumns,
        typed: &mut TypedRows<'a>,
    ) {
        typed.start(rows, self.columns.len());
        for index in typed.rows() {
            if let Some(fault) = chunk.row(index).fault {
                typed.add_error(malformed(index, fault.to_owned()));
            }
        }
        for (position, column) in self.columns.iter().enumerate() {
            match *file_columns.sources_of(position) {
                [source] => column.convert(position, chunk.column(source).within(typed.rows()), typed),
                ref sources => {
                    column.convert(position, merge_cells(chunk, sources, typed).into_iter(), typed)
                }
            }
            column.fill_empty(position, chunk, file_columns, typed);
        }
        for (position, column) in self.columns.iter().enumerate() {
            column.check(position, chunk, file_columns, typed);
        }
        typed.sort_errors();
    }

    /// Appends the row's line of `records.jsonl` to `out`.
    #[inline]
    pub fn write_record(&self, typed: &TypedRows, row: usize, out: &mut Vec<u8>) {
        for (position, column) in self.columns.iter().enumerate() {
            column.label.write(out);
            typed.value(row, position).write_json(out);
        }
        out.extend_from_slice(b"}\n");
    }
}

fn malformed<'a>(row: usize, problem: String) -> RowError<'a> {
    RowError::of_row(row, Violation::new("row", problem, "one value for each column"))
}

/// Returns the cells of a column that the file has under several spellings of its name, or not at all. A row that
/// has it more than once gets an error.
fn merge_cells<'a>(
    chunk: &'a RowChunk,
    sources: &[usize],
    typed: &mut TypedRows,
) -> Vec<(usize, Kind, &'a str)> {
    let mut found = Vec::new();
    for &source in sources {
        found.extend(chunk.column(source).within(typed.rows()).map(|cell| (cell, source)));
    }
    found.sort_by_key(|&((row, ..), _)| row);

    let mut cells: Vec<(usize, Kind, &str)> = Vec::new();
    for (cell @ (row, ..), source) in found {
        if cells.last().is_some_and(|&(last_row, ..)| last_row == row) {
            let problem = format!("it has more than one value for {}", quoted(&chunk.names()[source]));
            typed.add_error(malformed(row, problem));
        } else {
            cells.push(cell);
        }
    }
    cells
}
