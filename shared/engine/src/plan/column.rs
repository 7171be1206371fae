//! Converts and checks the cells of one published column.

use std::ops::Range;

use fleet_formats::{Kind, Label, RowChunk};
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract};

use super::file_columns::FileColumns;
use super::typed_rows::{Cell, RowError, TypedRows};
use crate::value::{Converter, Value, Violation};

pub struct PlannedColumn<'c> {
    pub column: &'c Column,
    /// The text before the column's value in a record.
    pub label: Label,
    converter: Converter,
    is_required: bool,
}

impl<'c> PlannedColumn<'c> {
    pub fn compile(column: &'c Column, label: Label, contract: &Contract, parsing: &Parsing) -> Self {
        let (converter, _faults) = Converter::compile(column, parsing.file_type.is_json());
        Self { column, label, converter, is_required: contract.requires(column) }
    }

    /// Adds the column's values to `typed`. A cell that cannot be converted adds an error, and a null.
    pub fn convert<'a>(
        &'a self,
        position: usize,
        cells: impl Iterator<Item = (usize, Kind, &'a str)>,
        chunk: &RowChunk,
        typed: &mut TypedRows<'a>,
    ) {
        let rows = typed.rows();
        let mut next_row = rows.start;
        for (row, kind, text) in cells {
            // A reader leaves out the empty cells.
            if next_row < row {
                self.add_empty(position, next_row..row, None, chunk, typed);
            }
            next_row = row + 1;

            let cell = Some(Cell { kind, text });
            match self.converter.convert(kind, text) {
                Ok(Value::Null) => self.add_empty(position, row..next_row, cell, chunk, typed),
                Ok(value) => typed.add_value(value),
                Err(violation) => {
                    typed.add_value(Value::Null);
                    typed.add_error(RowError { row, column: Some(position), cell, violation });
                }
            }
        }
        self.add_empty(position, next_row..rows.end, None, chunk, typed);
    }

    /// Adds the column's default for these rows, which have no value. `cell` is what one of them has instead.
    fn add_empty<'a>(
        &'a self,
        position: usize,
        rows: Range<usize>,
        cell: Option<Cell<'a>>,
        chunk: &RowChunk,
        typed: &mut TypedRows<'a>,
    ) {
        let default = self.converter.default();
        let is_error = self.is_required && matches!(default, Value::Null);
        for row in rows {
            typed.add_value(default.borrowed());
            // A malformed row has no cells in any column, and one error for all of them.
            if is_error && chunk.row(row).fault.is_none() {
                let violation = Violation::new("required", "is empty", "a value, since it is required");
                typed.add_error(RowError { row, column: Some(position), cell, violation });
            }
        }
    }

    /// Adds an error for each of the column's values that breaks one of its rules.
    pub fn check<'a>(
        &self,
        position: usize,
        chunk: &'a RowChunk,
        file_columns: &FileColumns,
        typed: &mut TypedRows<'a>,
    ) {
        if !self.converter.has_rules() {
            return;
        }
        for row in typed.rows() {
            if let Err(violation) = self.converter.check(typed.value(row, position)) {
                let cell = file_columns.cell_for(position, chunk.row(row).cells());
                typed.add_error(RowError { row, column: Some(position), cell, violation });
            }
        }
    }
}
