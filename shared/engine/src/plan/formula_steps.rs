//! The steps of the row plan that evaluate an expression: deriving a column, and marking, filtering or checking a row.
//!
//! An expression is not evaluated for a row in which a value that it reads is unknown. That row has an error for the
//! cell already, and a second one that followed from it would only mislead.

use fleet_model::contract::{Check, Column, Severity};

use super::formulas::{Formula, Role};
use super::typed_rows::{RowError, TypedRows};
use crate::expression::Datum;
use crate::value::{Converter, Value, Violation};

/// The rule under which reports group the rows for which an expression has no result.
const EXPRESSION_RULE: &str = "expression";
const CHECK_RULE: &str = "check";

/// One expression about a row, ready to be applied.
pub(super) struct Step<'s, 'a> {
    pub formula: &'a Formula<'a>,
    pub position: usize,
    pub context: &'a [Datum<'static>],
    pub typed: &'s mut TypedRows<'a>,
}

/// The rules that a derived column's values must keep.
pub(super) struct DerivedRules {
    pub converter: Converter,
    pub is_required: bool,
}

impl Step<'_, '_> {
    pub fn derive(mut self, column: &Column, rules: &DerivedRules) {
        let data_type = column.data_type();
        let expression = &self.formula.expression;
        for row in self.typed.rows() {
            if !self.typed.knows(row, &expression.columns) {
                self.typed.set_unknown(row, self.position);
                continue;
            }
            let (inputs, place) = self.typed.split_at(row, self.position, self.context);
            match expression.write(&inputs, data_type, place) {
                Ok(()) if rules.is_required && matches!(place, Value::Null) => {
                    self.add_error(row, Violation::required())
                }
                Ok(()) => {
                    if let Err(violation) = rules.converter.check(place) {
                        self.add_error(row, violation);
                    }
                }
                Err(failure) => {
                    self.typed.set_unknown(row, self.position);
                    let expected = format!("a value of type {data_type} from {}", self.formula.text);
                    self.add_error(row, Violation::new(EXPRESSION_RULE, failure.problem(), expected));
                }
            }
        }
    }

    pub fn mark_deletes(mut self) {
        let formula = self.formula;
        for row in self.typed.rows() {
            if !self.typed.knows(row, &formula.expression.columns) {
                continue;
            }
            match formula.expression.test(&self.typed.inputs(row, self.context)) {
                Ok(Some(true)) => self.typed.set_delete(row),
                Ok(Some(false) | None) => {}
                Err(failure) => {
                    self.add_error(row, Violation::new(EXPRESSION_RULE, failure.problem(), formula.text))
                }
            }
        }
    }

    /// A row is left out whatever is wrong with the cells that the filter does not read.
    pub fn filter(mut self) {
        let formula = self.formula;
        for row in self.typed.rows() {
            if !self.typed.knows(row, &formula.expression.columns) {
                continue;
            }
            match formula.expression.test(&self.typed.inputs(row, self.context)) {
                Ok(Some(true)) => {}
                // A delete need not have the values that the filter reads, and must not be lost for lack of them.
                Ok(None) if self.typed.is_delete(row) => {}
                // A row that lacks a required value is a bad one, and must not vanish because of that null.
                Ok(None)
                    if self.typed.has_error_in(row, &[&formula.cells[..], &formula.expression.columns]) => {}
                Ok(Some(false) | None) => self.typed.set_filtered(row),
                Err(failure) => {
                    self.add_error(row, Violation::new(EXPRESSION_RULE, failure.problem(), formula.text))
                }
            }
        }
    }

    /// A check that only warns is left to validation, which applies it to the rows that are accepted.
    pub fn check(mut self, check: &Check) {
        if check.severity == Severity::Warning {
            return;
        }
        let expression = &self.formula.expression;
        for row in self.typed.rows() {
            if !self.typed.knows(row, &expression.columns) {
                continue;
            }
            let problem = match expression.test(&self.typed.inputs(row, self.context)) {
                Ok(Some(true) | None) => continue,
                Ok(Some(false)) => self.formula.failure_words(),
                Err(failure) => failure.problem().into(),
            };
            self.add_error(row, Violation::new(CHECK_RULE, problem, self.formula.text));
        }
    }

    fn add_error(&mut self, row: usize, violation: Box<Violation>) {
        self.typed.add_error(RowError { row, column: Some(self.position), cell: None, violation });
    }
}

impl Formula<'_> {
    /// The words that follow the subject of a check that is false.
    pub fn failure_words(&self) -> String {
        match self.role {
            Role::Check(Check { message: Some(message), .. })
            | Role::FileCheck(Check { message: Some(message), .. }) => {
                format!("fails: {}", message.trim_end_matches('.'))
            }
            _ => "fails".into(),
        }
    }
}
