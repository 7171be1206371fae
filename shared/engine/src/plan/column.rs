//! Converts and checks the cells of one of the file's columns.

use fleet_formats::{Kind, RowChunk};
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract};

use super::file_columns::FileColumns;
use super::typed_rows::{Cell, RowError, TypedRows};
use crate::value::{Converter, Value, Violation};

pub struct PlannedColumn<'c> {
    pub column: &'c Column,
    converter: Converter,
    is_required: bool,
}

impl<'c> PlannedColumn<'c> {
    pub fn compile(column: &'c Column, contract: &Contract, parsing: &Parsing) -> Self {
        let (converter, _faults) = Converter::compile(column, parsing.file_type.marks_text());
        Self { column, converter, is_required: contract.requires(column) }
    }

    /// Sets the column's values in `typed`. A cell that cannot be converted adds an error, and stays null.
    pub fn convert<'a>(
        &'a self,
        position: usize,
        cells: impl Iterator<Item = (usize, Kind, &'a str)>,
        typed: &mut TypedRows<'a>,
    ) {
        let first_row = typed.rows().start;
        let (values, errors) = typed.column_mut(position);
        for (row, kind, text) in cells {
            let place = &mut values[row - first_row];
            let converted = self.converter.convert_into(
                kind,
                text,
                #[inline(always)]
                |value| {
                    // The place holds a null, and not having to drop it lets the value be written there directly.
                    std::mem::forget(std::mem::replace(place, value));
                },
            );
            if let Err(violation) = converted {
                errors.push(RowError {
                    row,
                    column: Some(position),
                    cell: Some(Cell { kind, text }),
                    violation,
                });
            }
        }
    }

    /// Gives each row without a value the column's default, or else an error if a value is required.
    pub fn fill_empty<'a>(
        &'a self,
        position: usize,
        chunk: &'a RowChunk,
        file_columns: &FileColumns,
        typed: &mut TypedRows<'a>,
    ) {
        let default = self.converter.default();
        let has_default = !matches!(default, Value::Null);
        if !has_default && !self.is_required {
            return;
        }

        let rows = typed.rows();
        let (values, errors) = typed.column_mut(position);
        // This column's errors are the last, and the list starts with that of its last row.
        let own_errors = errors.iter().rev().take_while(|error| error.column == Some(position));
        let mut bad_rows: Vec<usize> = own_errors.map(|error| error.row).collect();
        for (row, value) in rows.zip(values) {
            let is_empty = matches!(value, Value::Null) && bad_rows.pop_if(|bad| *bad == row).is_none();
            // A malformed row has no cells in any column, and one error for all of them.
            if !is_empty || chunk.row(row).fault.is_some() {
                continue;
            }
            if has_default {
                *value = default.borrowed();
            } else {
                let cell = file_columns.cell_at(chunk, row, position);
                let violation = Violation::required();
                errors.push(RowError { row, column: Some(position), cell, violation });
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
                let cell = file_columns.cell_at(chunk, row, position);
                typed.add_error(RowError { row, column: Some(position), cell, violation });
            }
        }
    }
}
