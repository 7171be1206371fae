//! Converts one row into the contract's published columns, and collects all that is wrong with it.
//!
//! There are two ways from a row to its line in `records.jsonl`, and they must give the same bytes.
//! `convert` followed by `write` handles any row. `try_write_directly` is the fast path for a good one.

use std::ops::Range;

use fleet_formats::{Kind, Label, Row};
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::quoted;
use fleet_model::structure::Binding;

use super::errors::{Cell, RowError};
use crate::MASK;
use crate::record_labels::record_labels;
use crate::value::{Converter, Value, Violation};

/// One row's cells, values and errors. The cells and values are in the order of the published columns.
#[derive(Default)]
pub struct Record<'a> {
    cells: Vec<Option<Cell<'a>>>,
    pub values: Vec<Value<'a>>,
    pub errors: Vec<RecordError>,
}

pub struct RecordError {
    /// The position among the published columns, or `None` for a fault of the whole row.
    column: Option<usize>,
    violation: Box<Violation>,
}

impl Record<'_> {
    pub fn add_error(&mut self, column: Option<usize>, violation: Box<Violation>) {
        self.errors.push(RecordError { column, violation });
    }

    fn add_malformed_row_error(&mut self, problem: String) {
        self.add_error(None, violation("row", problem, "one value for each column"));
    }
}

pub fn violation(rule: &'static str, problem: String, expected: &str) -> Box<Violation> {
    Box::new(Violation { rule, problem: problem.into(), expected: expected.into() })
}

/// Where the cells of a column go.
#[derive(Clone, Copy)]
enum Target {
    /// They go to the published column at this position.
    Published(usize),
    Ignored,
    /// The contract has no such column.
    Unknown,
}

struct PublishedColumn<'c> {
    column: &'c Column,
    converter: Converter,
    is_required: bool,
    /// The column has rules or is compared with other rows, so even the fast path must keep its value.
    needs_value: bool,
    label: Label,
}

impl<'c> PublishedColumn<'c> {
    fn new(column: &'c Column, label: Label, contract: &Contract, parsing: &Parsing) -> Self {
        let (converter, _faults) = Converter::compile(column, parsing.file_type.is_json());
        let is_compared = column.unique || contract.primary_key.contains(&column.target_name);
        let needs_value = is_compared || converter.has_rules();
        Self { column, converter, is_required: contract.requires(column), needs_value, label }
    }

    /// Converts the cell and checks the column's rules. An empty cell gets the column's default.
    #[inline]
    fn value<'a>(&self, cell: Option<Cell<'a>>) -> Result<Value<'a>, Box<Violation>> {
        let value = match cell {
            Some(cell) => self.converter.convert(cell.kind, cell.text)?,
            None => Value::Null,
        };
        if !matches!(value, Value::Null) {
            self.converter.check(&value)?;
            return Ok(value);
        }

        match self.converter.default() {
            Value::Null if self.is_required => {
                Err(violation("required", "is empty".into(), "a value, since it is required"))
            }
            default => Ok(default.clone()),
        }
    }

    /// Writes a value that is spelled in the plainest way. For any other it writes nothing and returns false.
    #[inline(always)]
    fn try_write_plain(&self, kind: Kind, text: &str, out: &mut Vec<u8>) -> bool {
        match self.converter.plain(kind, text) {
            // Plain text is known to need no escaping.
            Some(Value::Text(_)) => {
                self.label.write(out);
                out.push(b'"');
                out.extend_from_slice(text.as_bytes());
                out.push(b'"');
                true
            }
            Some(value) => {
                self.label.write(out);
                value.write_json(out);
                true
            }
            None => false,
        }
    }
}

/// A contract, compiled for the rows of one file.
pub struct RowConverter<'c> {
    columns: Vec<PublishedColumn<'c>>,
    binding: Binding,
    target_by_contract_column: Vec<Target>,
    target_by_file_column: Vec<Target>,
}

impl<'c> RowConverter<'c> {
    pub fn new(contract: &'c Contract, parsing: &Parsing) -> Self {
        let target_names = contract.published().map(|column| column.target_name.as_str());
        let mut labels = record_labels(target_names).into_iter();

        let mut columns = Vec::new();
        let mut target_by_contract_column = Vec::new();
        for column in &contract.columns {
            if column.ignore {
                target_by_contract_column.push(Target::Ignored);
                continue;
            }
            target_by_contract_column.push(Target::Published(columns.len()));
            let label = labels.next().unwrap_or_default();
            columns.push(PublishedColumn::new(column, label, contract, parsing));
        }
        Self {
            columns,
            binding: Binding::of(contract),
            target_by_contract_column,
            target_by_file_column: Vec::new(),
        }
    }

    /// This must be called before the rows of each chunk, since a chunk may bring new columns.
    pub fn bind_new_columns(&mut self, names: &[String]) {
        let new_names = &names[self.target_by_file_column.len()..];
        for name in new_names {
            let target = match self.binding.find(name) {
                Some(index) => self.target_by_contract_column[index],
                None => Target::Unknown,
            };
            self.target_by_file_column.push(target);
        }
    }

    /// Replaces what `record` holds with the row's cells, its values and all of its errors.
    pub fn convert<'a>(&self, row: Row<'a>, names: &[String], record: &mut Record<'a>) {
        record.cells.clear();
        record.values.clear();
        record.errors.clear();
        if let Some(fault) = row.fault {
            record.add_malformed_row_error(fault.to_owned());
            return;
        }

        self.place_cells(row, names, record);
        for (position, column) in self.columns.iter().enumerate() {
            match column.value(record.cells[position]) {
                Ok(value) => record.values.push(value),
                Err(violation) => {
                    record.values.push(Value::Null);
                    record.add_error(Some(position), violation);
                }
            }
        }
    }

    /// Puts each of the row's cells in the place of its published column.
    fn place_cells<'a>(&self, row: Row<'a>, names: &[String], record: &mut Record<'a>) {
        record.cells.resize(self.columns.len(), None);
        for (file_column, kind, text) in row.cells() {
            match self.target_by_file_column[file_column] {
                Target::Published(position) if record.cells[position].is_none() => {
                    record.cells[position] = Some(Cell { kind, text });
                }
                Target::Published(_) => {
                    let name = quoted(&names[file_column]);
                    record.add_malformed_row_error(format!("it has more than one value for {name}"));
                }
                Target::Unknown => {
                    let name = quoted(&names[file_column]);
                    record
                        .add_malformed_row_error(format!("it has a value for {name}, which is not a column"));
                }
                Target::Ignored => {}
            }
        }
    }

    /// Appends the record's line of `records.jsonl` to `out`.
    pub fn write(&self, record: &Record, out: &mut Vec<u8>) {
        for (column, value) in self.columns.iter().zip(&record.values) {
            column.label.write(out);
            value.write_json(out);
        }
        out.extend_from_slice(b"}\n");
    }

    /// Does `convert` and `write` in one step, for a good row whose cells are in the contract's order.
    ///
    /// Afterwards `record` is sure to hold only the values that other rows are compared with. For any other
    /// row the result is false, and the caller must discard what was appended to `out`.
    #[inline]
    pub fn try_write_directly<'a>(&self, row: Row<'a>, record: &mut Record<'a>, out: &mut Vec<u8>) -> bool {
        record.errors.clear();
        if record.values.len() != self.columns.len() {
            record.values.resize(self.columns.len(), Value::Null);
        }

        let mut next_position = 0;
        for (file_column, kind, text) in row.cells() {
            let position = match self.target_by_file_column[file_column] {
                Target::Published(position) if position >= next_position => position,
                Target::Ignored => continue,
                Target::Published(_) | Target::Unknown => return false,
            };
            // A row leaves out its empty cells, so the columns that it skipped are empty.
            if position > next_position && !self.try_write_empty(next_position..position, record, out) {
                return false;
            }
            next_position = position + 1;

            let column = &self.columns[position];
            if !column.needs_value && column.try_write_plain(kind, text, out) {
                continue;
            }
            if !self.try_write_value(position, Some(Cell { kind, text }), record, out) {
                return false;
            }
        }

        let is_good = self.try_write_empty(next_position..self.columns.len(), record, out);
        out.extend_from_slice(b"}\n");
        is_good && row.fault.is_none()
    }

    /// Returns false if one of the columns may not be empty.
    #[inline]
    fn try_write_empty(&self, mut positions: Range<usize>, record: &mut Record, out: &mut Vec<u8>) -> bool {
        positions.all(|position| self.try_write_value(position, None, record, out))
    }

    /// Converts, checks and writes one value, and keeps it in `record`. Returns false if the value is bad.
    fn try_write_value<'a>(
        &self,
        position: usize,
        cell: Option<Cell<'a>>,
        record: &mut Record<'a>,
        out: &mut Vec<u8>,
    ) -> bool {
        let column = &self.columns[position];
        let Ok(value) = column.value(cell) else { return false };
        column.label.write(out);
        value.write_json(out);
        record.values[position] = value;
        true
    }

    pub fn mask_sensitive_values(&self, record: &mut Record) {
        for (value, published) in record.values.iter_mut().zip(&self.columns) {
            if published.column.sensitive && !matches!(value, Value::Null) {
                *value = Value::Text(MASK.into());
            }
        }
    }

    /// Takes the record's errors, and adds what a message needs to know of each one's column and cell.
    pub fn take_errors<'a>(&self, record: &mut Record<'a>) -> Vec<RowError<'c, 'a>> {
        let mut errors = Vec::with_capacity(record.errors.len());
        for RecordError { column, violation } in record.errors.drain(..) {
            errors.push(match column {
                Some(position) => {
                    let column = self.columns[position].column;
                    RowError {
                        column: Some(column.source_name.as_str()),
                        cell: record.cells[position],
                        is_sensitive: column.sensitive,
                        violation,
                    }
                }
                None => RowError { column: None, cell: None, is_sensitive: false, violation },
            });
        }
        errors
    }
}
