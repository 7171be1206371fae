//! Arranges a file's bad cells as a grid of the sender's own rows and columns.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use fleet_formats::Input;
use fleet_model::contract::{Column, Contract, Type};
use fleet_model::limits;
use fleet_model::names::{comparable, shortened};
use fleet_model::parsing::Unpivot;
use fleet_model::report::Findings;
use fleet_model::structure::Binding;
use fleet_store::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Rows that are longer than this together are not put on a page.
const MAX_READ_BYTES: u64 = 2 << 20;
/// The table's first columns are shown beside the bad ones, so that each row can be recognized.
const CONTEXT_COLUMNS: usize = 5;
const MAX_CONTEXT_CHARACTERS: usize = 60;
const MAX_EXPECTED_CHARACTERS: usize = 200;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BadCells {
    /// The columns that have a bad cell, and the first few others.
    pub columns: Vec<String>,
    pub rows: Vec<BadRow>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BadRow {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    pub record: Option<u64>,
    /// One for each of the columns.
    pub cells: Vec<Cell>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    /// The value of a good cell may be cut short.
    pub value: String,
    /// What is wrong with it. Only a cell that has a problem can be edited.
    pub problems: Vec<String>,
}

/// One line of `rejected-rows.jsonl`.
#[derive(Deserialize)]
struct RejectedRow {
    row: u64,
    record: Option<u64>,
    values: BTreeMap<String, String>,
    errors: Vec<RowError>,
}

#[derive(Deserialize)]
struct RowError {
    column: Option<String>,
    /// The columns that an expression read, if one found the error.
    columns: Option<Vec<String>>,
    rule: String,
    problem: String,
    expected: String,
}

/// The cells by their row and record, and then by their column's position in the contract and its name in the file.
type Grid = BTreeMap<(u64, Option<u64>), BTreeMap<(usize, String), Cell>>;

impl BadCells {
    /// Returns `None` unless there are bad cells, they are few enough, and an edit can reach each of them.
    pub(crate) fn read(
        rejected: &dyn Input,
        findings: &Findings,
        contract: &Contract,
    ) -> Result<Option<Self>> {
        let row_count = findings.rejected_rows;
        if row_count == 0 || row_count > limits::FIXABLE_CELLS as u64 {
            return Ok(None);
        }
        let mut rows = Vec::new();
        for line in BufReader::new(rejected.stream()?.take(MAX_READ_BYTES)).split(b'\n') {
            rows.extend(serde_json::from_slice::<RejectedRow>(&line?).ok());
        }
        Ok(if rows.len() as u64 == row_count { Self::arrange(&rows, contract) } else { None })
    }

    fn arrange(rejected: &[RejectedRow], contract: &Contract) -> Option<Self> {
        let mut grid = Grid::new();
        for row in rejected {
            add_row(row, contract, grid.entry((row.row, row.record)).or_default())?;
        }
        let mut columns: Vec<(usize, String)> =
            grid.values().flat_map(|cells| cells.keys().cloned()).collect();
        columns.sort();
        columns.dedup();
        columns.retain(|column| {
            column.0 < CONTEXT_COLUMNS || grid.values().any(|cells| is_bad(cells.get(column)))
        });

        let mut rows = Vec::new();
        for ((row, record), mut by_column) in grid {
            let mut cells = Vec::new();
            for column in &columns {
                let mut cell = by_column.remove(column).unwrap_or_default();
                if cell.problems.is_empty() {
                    cell.value = shortened(&cell.value, MAX_CONTEXT_CHARACTERS);
                }
                cells.push(cell);
            }
            rows.push(BadRow { row, record, cells });
        }
        let arranged = Self { columns: columns.into_iter().map(|(_, name)| name).collect(), rows };
        (arranged.count() <= limits::FIXABLE_CELLS).then_some(arranged)
    }

    pub fn count(&self) -> usize {
        self.rows.iter().flat_map(|row| &row.cells).filter(|cell| is_bad(Some(cell))).count()
    }

    /// Finds the bad cell at this place, and returns it with its column's name.
    pub fn find(&self, row: u64, record: Option<u64>, column: &str) -> Option<(&str, &Cell)> {
        let row = self.rows.iter().find(|bad| bad.row == row && bad.record == record)?;
        let index = self.columns.iter().position(|name| comparable(name) == comparable(column))?;
        Some((self.columns[index].as_str(), &row.cells[index])).filter(|(_, cell)| is_bad(Some(cell)))
    }
}

fn is_bad(cell: Option<&Cell>) -> bool {
    cell.is_some_and(|cell| !cell.problems.is_empty())
}

/// Adds to the `cells` of the sender's row, of which reshaping may have made several. Returns `None` if one of the
/// errors is not in a cell that can be edited.
fn add_row(
    row: &RejectedRow,
    contract: &Contract,
    cells: &mut BTreeMap<(usize, String), Cell>,
) -> Option<()> {
    let binding = Binding::of(contract);
    let mut texts = vec![""; contract.columns.len()];
    for (name, text) in &row.values {
        if let Some(position) = binding.find(name) {
            texts[position] = text;
        }
    }
    let mut keys = Vec::new();
    for (position, column) in contract.columns.iter().enumerate() {
        let key = name_in_file(column, contract, row).map(|name| (position, name.to_owned()));
        if let Some(key) = &key {
            cells.entry(key.clone()).or_default().value = texts[position].to_owned();
        }
        keys.push(key);
    }

    for error in &row.errors {
        let problem =
            format!("{} (expected {})", error.problem, shortened(&error.expected, MAX_EXPECTED_CHARACTERS));
        let marked = marked_columns(error, contract).into_iter().filter_map(|name| binding.find(name));
        let editable: Vec<_> = marked.filter_map(|position| keys[position].as_ref()).collect();
        if editable.is_empty() {
            return None;
        }
        for key in editable {
            let problems = &mut cells.get_mut(key)?.problems;
            if !problems.contains(&problem) {
                problems.push(problem.clone());
            }
        }
    }
    Some(())
}

/// An error names only the first column of a repeated key, though any of them may be the wrong one.
fn marked_columns<'a>(error: &'a RowError, contract: &'a Contract) -> Vec<&'a str> {
    if error.rule == "primary_key" {
        let key = contract.columns.iter().filter(|column| contract.primary_key.contains(&column.target_name));
        return key.map(|column| column.source_name.as_str()).collect();
    }
    error.columns.as_deref().unwrap_or(error.column.as_slice()).iter().map(String::as_str).collect()
}

/// Returns `None` for a column whose value is no cell of the file: a heading that was unpivoted, an item of a list that
/// was exploded, or nested JSON.
fn name_in_file<'a>(column: &'a Column, contract: &Contract, row: &'a RejectedRow) -> Option<&'a str> {
    let name = comparable(&column.source_name);
    let list = contract.source.as_ref().and_then(|source| source.explode.as_deref()).map(comparable);
    if column.kind == Type::Json
        || list.is_some_and(|list| name == list || name.starts_with(&format!("{list}.")))
    {
        return None;
    }
    match unpivot_of(contract) {
        Some(unpivot) if name == comparable(&unpivot.names_to) => None,
        Some(unpivot) if name == comparable(&unpivot.values_to) => {
            row.values.get(&unpivot.names_to).map(String::as_str)
        }
        _ => Some(&column.source_name),
    }
}

fn unpivot_of(contract: &Contract) -> Option<&Unpivot> {
    contract.source.as_ref()?.unpivot.as_ref()
}

/// The contract's column whose rules hold for the grid's column `name`.
pub(crate) fn column_of<'a>(contract: &'a Contract, name: &str) -> Option<&'a Column> {
    let binding = Binding::of(contract);
    let position = binding.find(name).or_else(|| binding.find(&unpivot_of(contract)?.values_to))?;
    contract.columns.get(position)
}
