//! The row plan: what a contract does to the rows of a file, compiled once and shared by all workers.
//!
//! The plan works on a few hundred rows at a time, a whole column after another. Its steps each take a
//! [`TypedRows`] further. They convert cells to values, derive further columns, filter the rows, and hold them to the
//! columns' rules and to the checks. `formulas` explains the positions by which columns and expressions are known.

mod column;
mod deletes;
mod file_columns;
mod formula_steps;
mod formulas;
mod typed_rows;

use std::ops::Range;

use fleet_formats::{Error, Kind, Label, Result, RowChunk, SourceFile};
use fleet_model::contract::{Column, Contract, Fault};
use fleet_model::names::quoted;
use fleet_model::parsing::Unpivot;
use fleet_model::{DateRange, Parsing};

use crate::expression::{self, Context};
use crate::record_labels::record_labels;
use crate::value::{Converter, Value, Violation};
pub use column::PlannedColumn;
use deletes::DeleteRules;
pub use file_columns::FileColumns;
use formula_steps::{DerivedRules, Step};
pub use formulas::{Formula, Formulas, Role, names_in_expressions, spread_sensitivity};
pub use typed_rows::{Cell, RowError, TypedRows};

/// The values of this many cells stay in a core's cache from one step to the next.
const CELLS_AT_ONCE: usize = 4096;
const MIN_ROWS_AT_ONCE: usize = 32;

pub struct RowPlan<'c> {
    pub contract: &'c Contract,
    /// The file's columns that are not ignored, which have the first positions.
    pub columns: Vec<PlannedColumn<'c>>,
    pub formulas: Formulas<'c>,
    /// What the expressions have asked of the file. It is empty until `look_up_context` is called.
    pub context: Context,
    derived_rules: Vec<DerivedRules>,
    /// The rules for the rows that delete their key, and the text before a record's mark of that.
    deletes: Option<(DeleteRules, Label)>,
    /// The position of each value of a record, with the text before it.
    published: Vec<(usize, Label)>,
    /// The positions of the primary key's columns.
    pub key_columns: Vec<usize>,
    /// The positions of the `unique` columns.
    pub unique_columns: Vec<usize>,
    /// The position of the column that dates the rows.
    period_column: Option<usize>,
}

/// What an error is about.
#[derive(Clone, Copy)]
pub enum Cause<'p> {
    Row,
    Cell(&'p Column),
    Formula(&'p Formula<'p>),
}

impl<'c> RowPlan<'c> {
    pub fn compile(contract: &'c Contract, parsing: &Parsing) -> Result<Self> {
        let formulas = Formulas::compile(contract).map_err(|faults| {
            Error::Fault(format!("the contract is not sound: {}", Fault::texts(&faults).join("; ")))
        })?;
        let read = contract.columns.iter().filter(|column| !column.ignore);
        let columns = read.map(|column| PlannedColumn::compile(column, contract, parsing)).collect();
        let mut derived_rules = Vec::new();
        for column in contract.derived.iter().map(|derived| &derived.column) {
            let marks_text = false;
            let (converter, _faults) = Converter::compile(column, marks_text);
            derived_rules.push(DerivedRules { converter, is_required: contract.requires(column) });
        }

        let positions_where = |is_wanted: &dyn Fn(&Column) -> bool| -> Vec<usize> {
            let wanted = contract.valued().enumerate().filter(|(_, column)| is_wanted(column));
            wanted.map(|(position, _)| position).collect()
        };
        let mut labels = record_labels(contract.fields().iter().map(|field| field.name.as_str()));
        let deletes = DeleteRules::of(contract, &formulas).and_then(|rules| Some((rules, labels.pop()?)));
        let period_column = contract.period_column();
        let mut key_columns = Vec::new();
        for name in &contract.primary_key {
            key_columns.extend(positions_where(&|column| column.target_name == *name));
        }
        Ok(Self {
            contract,
            columns,
            formulas,
            context: Context::default(),
            derived_rules,
            deletes,
            published: positions_where(&Column::is_published).into_iter().zip(labels).collect(),
            key_columns,
            unique_columns: positions_where(&|column| column.unique),
            period_column: positions_where(&|column| Some(column) == period_column).pop(),
        })
    }

    /// Finds what the expressions ask of the file, which must be done before any row is given to the plan.
    pub fn look_up_context(&mut self, file_name: &str, source: SourceFile) -> Result<()> {
        self.context = expression::look_up(&self.formulas.context_requests, file_name, source)?;
        Ok(())
    }

    pub fn cause_of(&self, error: &RowError) -> Cause<'_> {
        let Some(position) = error.column else { return Cause::Row };
        match self.columns.get(position) {
            Some(planned) => Cause::Cell(planned.column),
            None => Cause::Formula(&self.formulas.of_rows[position - self.columns.len()]),
        }
    }

    /// How many values a row has.
    fn width(&self) -> usize {
        self.columns.len() + self.derived_rules.len()
    }

    pub fn unpivot(&self) -> Option<&Unpivot> {
        self.contract.source.as_ref()?.unpivot.as_ref()
    }

    /// Divides a chunk's rows into the runs that `apply` should be given.
    pub fn runs_of(&self, chunk: &RowChunk) -> impl Iterator<Item = Range<usize>> + use<> {
        let row_count = chunk.row_count();
        let step = (CELLS_AT_ONCE / self.width().max(1)).max(MIN_ROWS_AT_ONCE);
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
        let has_formulas = !self.formulas.of_rows.is_empty();
        typed.start(rows, self.width());
        for index in typed.rows() {
            if let Some(fault) = chunk.row(index).fault {
                typed.add_error(malformed(index, fault.to_owned()));
            }
        }
        if has_formulas {
            typed.set_unknown_since(0);
        }
        for (position, column) in self.columns.iter().enumerate() {
            let first_error = typed.error_count();
            match *file_columns.sources_of(position) {
                [source] => column.convert(position, chunk.column(source).within(typed.rows()), typed),
                ref sources => {
                    column.convert(position, merge_cells(chunk, sources, typed).into_iter(), typed)
                }
            }
            if has_formulas {
                typed.set_unknown_since(first_error);
            }
            column.fill_empty(position, chunk, file_columns, typed);
        }
        for (index, formula) in self.formulas.of_rows.iter().enumerate() {
            let position = self.columns.len() + index;
            let step = Step { formula, position, context: &self.context.values, typed };
            match formula.role {
                Role::Derived(column) => step.derive(column, &self.derived_rules[index]),
                Role::Delete => step.mark_deletes(),
                Role::Filter => step.filter(),
                Role::Check(check) | Role::FileCheck(check) => step.check(check),
            }
        }
        for (position, column) in self.columns.iter().enumerate() {
            column.check(position, chunk, file_columns, typed);
        }
        if let Some((rules, _)) = &self.deletes {
            rules.apply(chunk, file_columns, typed);
        }
        typed.sort_errors();
    }

    /// The row's value in the contract's period column.
    #[inline]
    pub fn date_of(&self, typed: &TypedRows, row: usize) -> Option<DateRange> {
        match *typed.value(row, self.period_column?) {
            Value::Date(date) => Some(DateRange::at(date.into())),
            Value::Timestamp(time) => Some(DateRange::at(time)),
            _ => None,
        }
    }

    /// Appends the row's line of `records.jsonl` to `out`.
    #[inline]
    pub fn write_record(&self, typed: &TypedRows, row: usize, out: &mut Vec<u8>) {
        for (position, label) in &self.published {
            label.write(out);
            typed.value(row, *position).write_json(out);
        }
        if let Some((_, label)) = &self.deletes {
            label.write(out);
            Value::Boolean(typed.is_delete(row)).write_json(out);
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
