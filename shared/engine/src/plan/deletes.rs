//! Holds a row that deletes its key to less than the other rows: it needs only its key and its event time.
//!
//! A value of such a row that cannot be read, or that breaks a rule, is null in its record. The values that make
//! it a delete still keep their rules, so that a mistyped one deletes nothing.

use fleet_formats::RowChunk;
use fleet_model::contract::Contract;

use super::file_columns::FileColumns;
use super::formulas::{Formulas, Role};
use super::typed_rows::{RowError, TypedRows};
use crate::value::{Value, Violation};

pub(super) struct DeleteRules {
    /// The positions whose errors still make a delete a bad row: the key, the event time and the filter.
    binding: Vec<usize>,
    /// The positions of the values that decide what a delete does. If one is unknown, no error is excused.
    deciding: Vec<usize>,
    /// The positions that `delete_when` reads. Of their errors, only a missing value is excused.
    marking: Vec<usize>,
    event_time: Option<usize>,
}

impl DeleteRules {
    /// Returns `None` for a contract without `delete_when`.
    pub fn of(contract: &Contract, formulas: &Formulas) -> Option<Self> {
        contract.delete_when.as_ref()?;
        let position_of = |name: &String| contract.valued().position(|column| column.target_name == *name);
        let event_time = contract.event_time_column.as_ref().and_then(position_of);
        let mut binding: Vec<usize> = contract.primary_key.iter().filter_map(position_of).collect();
        binding.extend(event_time);

        let mut deciding = binding.clone();
        let mut marking = Vec::new();
        let first_formula = contract.valued().count() - contract.derived.len();
        for (position, formula) in (first_formula..).zip(&formulas.of_rows) {
            match formula.role {
                Role::Delete => marking = [&formula.cells[..], &formula.expression.columns].concat(),
                Role::Filter => {
                    binding.push(position);
                    deciding.extend_from_slice(&formula.expression.columns);
                }
                _ => {}
            }
        }
        Some(Self { binding, deciding, marking, event_time })
    }

    /// This must be the last step of the plan that adds an error.
    pub fn apply<'a>(&self, chunk: &'a RowChunk, file_columns: &FileColumns, typed: &mut TypedRows<'a>) {
        typed.excuse_errors(|typed, error| {
            let is_binding = error.column.is_none_or(|position| {
                let is_bad_mark = self.marking.contains(&position)
                    && !matches!(typed.value(error.row, position), Value::Null);
                is_bad_mark || self.binding.contains(&position)
            });
            typed.is_delete(error.row) && !is_binding && typed.knows(error.row, &self.deciding)
        });

        // Without a time, the delete would lose to every row that has one, and so silently do nothing.
        let Some(position) = self.event_time else { return };
        for row in typed.rows() {
            if typed.is_delete(row)
                && matches!(typed.value(row, position), Value::Null)
                && typed.knows(row, &[position])
                && !typed.has_error_in(row, &[&[position]])
            {
                let cell = file_columns.cell_among(&Vec::from_iter(chunk.row(row).cells()), position);
                let violation =
                    Violation { expected: "the time of the delete".into(), ..*Violation::required() };
                typed.add_error(RowError {
                    row,
                    column: Some(position),
                    cell,
                    violation: Box::new(violation),
                });
            }
        }
    }
}
