//! A run of rows as typed values, held by column, with all that is wrong with them.

use std::ops::Range;

use fleet_formats::Kind;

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
    /// The position among the published columns, or `None` for a fault of the whole row.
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
}

impl<'a> TypedRows<'a> {
    /// Starts with a null in every place.
    pub(super) fn start(&mut self, rows: Range<usize>, columns: usize) {
        self.values.clear();
        self.values.resize_with(columns * rows.len(), || Value::Null);
        self.rows = rows;
        self.errors.clear();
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
