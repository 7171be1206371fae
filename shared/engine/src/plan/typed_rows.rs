//! A run of rows as typed values, held by column, with all that is wrong with them.

use std::ops::Range;

use fleet_formats::Kind;

use crate::expression::{Datum, Inputs};
use crate::value::{Value, Violation};

/// A filled cell, as the file has it.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// One thing that is wrong with a row.
pub struct RowError<'a> {
    /// The row's index in its chunk.
    pub row: usize,
    /// The position of the column or the expression, or `None` for a fault of the whole row.
    pub column: Option<usize>,
    pub cell: Option<Cell<'a>>,
    pub violation: Box<Violation>,
}

impl RowError<'_> {
    pub fn of_row(row: usize, violation: Box<Violation>) -> Self {
        Self { row, column: None, cell: None, violation }
    }
}

/// Rows are known by their indexes in their chunk.
#[derive(Default)]
pub struct TypedRows<'a> {
    rows: Range<usize>,
    /// One value for each row, column after column.
    values: Vec<Value<'a>>,
    errors: Vec<RowError<'a>>,
    /// For each row, the positions of the values that could not be read or worked out. It is empty until one cannot.
    unknown: Vec<Vec<usize>>,
    /// For each row, whether no expression may look at it. It is empty until one is malformed or filtered.
    closed: Vec<Option<Closed>>,
    /// For each row, whether it deletes its key. It is empty until one does.
    deletes: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Closed {
    Malformed,
    Filtered,
}

impl<'a> TypedRows<'a> {
    /// Starts with a null in every place.
    pub(super) fn start(&mut self, rows: Range<usize>, columns: usize) {
        self.values.clear();
        self.values.resize_with(columns * rows.len(), || Value::Null);
        self.rows = rows;
        self.errors.clear();
        self.unknown.clear();
        self.closed.clear();
        self.deletes.clear();
    }

    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Returns a column's values from the first row on, and the list to which its errors are added.
    pub(super) fn column_mut(&mut self, column: usize) -> (&mut [Value<'a>], &mut Vec<RowError<'a>>) {
        let count = self.rows.len();
        (&mut self.values[column * count..][..count], &mut self.errors)
    }

    pub(super) fn add_error(&mut self, error: RowError<'a>) {
        self.errors.push(error);
    }

    pub(super) fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// Notes that the errors from `first_error` on stand for values that are unknown, or for malformed rows.
    pub(super) fn set_unknown_since(&mut self, first_error: usize) {
        for index in first_error..self.errors.len() {
            let RowError { row, column, .. } = self.errors[index];
            match column {
                Some(position) => self.set_unknown(row, position),
                None => self.close(row, Closed::Malformed),
            }
        }
    }

    pub(super) fn set_unknown(&mut self, row: usize, position: usize) {
        self.unknown.resize_with(self.rows.len(), Vec::new);
        self.unknown[row - self.rows.start].push(position);
    }

    pub(super) fn set_filtered(&mut self, row: usize) {
        self.close(row, Closed::Filtered);
    }

    pub(super) fn set_delete(&mut self, row: usize) {
        self.deletes.resize(self.rows.len(), false);
        self.deletes[row - self.rows.start] = true;
    }

    #[inline]
    pub fn is_delete(&self, row: usize) -> bool {
        self.deletes.get(row - self.rows.start) == Some(&true)
    }

    /// Drops the errors that `is_excused` picks, and makes null the values that they are about.
    pub(super) fn excuse_errors(&mut self, is_excused: impl Fn(&Self, &RowError) -> bool) {
        for error in std::mem::take(&mut self.errors) {
            if !is_excused(self, &error) {
                self.errors.push(error);
                continue;
            }
            // The position of a check lies beyond those of the values.
            if let Some(position) = error.column
                && let Some(value) =
                    self.values.get_mut(position * self.rows.len() + error.row - self.rows.start)
            {
                *value = Value::Null;
            }
        }
    }

    fn close(&mut self, row: usize, reason: Closed) {
        self.closed.resize(self.rows.len(), None);
        self.closed[row - self.rows.start] = Some(reason);
    }

    /// Whether `where` leaves the row out. Its errors then count for nothing.
    #[inline]
    pub fn is_filtered(&self, row: usize) -> bool {
        self.closed.get(row - self.rows.start) == Some(&Some(Closed::Filtered))
    }

    /// Whether an expression that reads the columns at these positions can be evaluated for the row.
    #[inline]
    pub(super) fn knows(&self, row: usize, positions: &[usize]) -> bool {
        let index = row - self.rows.start;
        self.closed.get(index).is_none_or(Option::is_none)
            && self.unknown.get(index).is_none_or(|unknown| !unknown.iter().any(|it| positions.contains(it)))
    }

    /// Whether the row has an error at a position in any of the lists.
    pub(super) fn has_error_in(&self, row: usize, lists: &[&[usize]]) -> bool {
        let is_listed = |position: usize| lists.iter().any(|list| list.contains(&position));
        self.errors.iter().any(|error| error.row == row && error.column.is_some_and(is_listed))
    }

    /// Returns what an expression reads of the row's earlier columns, and the place for its value in `column`.
    #[inline]
    pub(super) fn split_at(
        &mut self,
        row: usize,
        column: usize,
        context: &'a [Datum<'static>],
    ) -> (Inputs<'_, 'a>, &mut Value<'a>) {
        let stride = self.rows.len();
        let (earlier, later) = self.values[row - self.rows.start..].split_at_mut(column * stride);
        (Inputs::of_row(earlier, stride, context), &mut later[0])
    }

    /// What an expression reads of the row.
    #[inline]
    pub fn inputs(&self, row: usize, context: &'a [Datum<'static>]) -> Inputs<'_, 'a> {
        let values = self.values.get(row - self.rows.start..).unwrap_or_default();
        Inputs::of_row(values, self.rows.len(), context)
    }

    /// A row's own errors come before those of its columns, which are in the columns' order.
    pub(super) fn sort_errors(&mut self) {
        self.errors.sort_by_key(|error| (error.row, error.column));
    }

    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> &Value<'a> {
        &self.values[column * (self.rows.end - self.rows.start) + row - self.rows.start]
    }

    /// Returns each row with its errors.
    #[inline]
    pub fn rows_with_errors(&self) -> impl Iterator<Item = (usize, &[RowError<'a>])> {
        let mut later_errors = self.errors.as_slice();
        self.rows().map(move |row| {
            let count = later_errors.iter().take_while(|error| error.row == row).count();
            let (own, later) = later_errors.split_at(count);
            later_errors = later;
            (row, own)
        })
    }
}
