//! Shows what a contract makes of a file's first rows, good or bad, for a person who is writing that contract.

use std::sync::{Mutex, PoisonError};

use fleet_formats::{Extent, Parallelism, Result, RowChunk, SourceFile, read_in_parts};
use fleet_model::contract::{Contract, Part, Severity};

use crate::plan::{Cause, FileColumns, RowPlan, TypedRows};

pub struct ConvertedRow {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    /// One entry for each of [`Contract::valued`], spelled as in the warehouse. Nothing is masked.
    pub values: Vec<Option<String>>,
    /// A check that only warns is listed here too. Rules that compare rows need the whole file, and are not tried.
    pub problems: Vec<RowProblem>,
    pub is_filtered: bool,
    pub is_delete: bool,
}

pub struct RowProblem {
    /// The column or the check. A fault of the whole row, or of a condition, has [`Part::Contract`].
    pub part: Part,
    /// It never quotes the row's value.
    pub text: String,
}

/// The contract's expressions must be sound.
pub fn convert_first_rows(
    source: SourceFile,
    file_name: &str,
    contract: &Contract,
    count: usize,
) -> Result<Vec<ConvertedRow>> {
    // The row plan leaves warnings to validation.
    let mut strict = contract.clone();
    for check in &mut strict.checks {
        check.severity = Severity::Error;
    }
    let source = SourceFile { contract: Some(&strict), ..source };
    let mut plan = RowPlan::compile(&strict, source.parsing)?;
    plan.look_up_context(file_name, source)?;

    let converted = Mutex::new(Vec::new());
    read_in_parts(source, Parallelism::default(), Extent::Head { rows: count as u64 }, || {
        |chunk: &RowChunk| {
            let mut converted = converted.lock().unwrap_or_else(PoisonError::into_inner);
            let wanted = chunk.row_count().min(count - converted.len());
            converted.extend(convert(&plan, chunk, wanted));
            Ok(())
        }
    })?;
    Ok(converted.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn convert(plan: &RowPlan, chunk: &RowChunk, count: usize) -> Vec<ConvertedRow> {
    let mut file_columns = FileColumns::new(plan.contract);
    file_columns.bind_new(chunk.names());
    let mut typed = TypedRows::default();
    plan.apply(chunk, 0..count, &file_columns, &mut typed);

    let width = plan.contract.valued().count();
    let mut rows = Vec::new();
    for (index, errors) in typed.rows_with_errors() {
        let mut problems = Vec::new();
        for error in errors {
            let text = format!("{} (expected {})", error.violation.problem, error.violation.expected);
            problems.push(RowProblem { part: part_of(plan.contract, plan.cause_of(error)), text });
        }
        rows.push(ConvertedRow {
            row: chunk.row(index).place.row,
            values: (0..width).map(|position| typed.value(index, position).to_text()).collect(),
            problems,
            is_filtered: typed.is_filtered(index),
            is_delete: typed.is_delete(index),
        });
    }
    rows
}

fn part_of(contract: &Contract, cause: Cause) -> Part {
    match cause {
        Cause::Row => Part::Contract,
        Cause::Formula(formula) => formula.part,
        Cause::Cell(column) => {
            let index = contract.columns.iter().position(|other| other.source_name == column.source_name);
            index.map_or(Part::Contract, Part::Column)
        }
    }
}
