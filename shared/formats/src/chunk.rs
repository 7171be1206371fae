//! Rows as a reader found them, packed so that no cell needs an allocation.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What the file itself says a value is. Native values are spelled canonically: numbers with a
/// point, `true` and `false`, and ISO 8601.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Boolean,
    Date,
    Time,
    Timestamp,
    Json,
    /// The cell holds no usable value, as with `#DIV/0!`. Its text says what is there instead.
    Broken,
}

/// Where a row is, for the person who must find it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    /// The record's number, counted from 1. JSON and XML have it, since one line may hold every record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.record {
            Some(record) => write!(f, "record {record} (line {})", self.row),
            None => write!(f, "row {}", self.row),
        }
    }
}

/// A cell whose text is at `start..end` in its chunk's text.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub start: u32,
    pub end: u32,
    pub column: u16,
    pub kind: Kind,
}

/// Marks the end of a row among its chunk's cells.
pub(crate) struct RowEnd {
    pub place: Place,
    /// The index after the row's last cell, which is where the next row starts.
    pub cells_end: usize,
    pub fault: Option<String>,
}

/// Consecutive rows. Empty cells are left out.
#[derive(Default)]
pub struct RowChunk {
    pub(crate) text: String,
    pub(crate) cells: Vec<Cell>,
    pub(crate) rows: Vec<RowEnd>,
    pub(crate) names: Arc<Vec<String>>,
}

/// One row of a [`RowChunk`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub place: Place,
    /// Why the row as a whole is malformed.
    pub fault: Option<&'a str>,
    text: &'a str,
    cells: &'a [Cell],
}

impl RowChunk {
    /// Returns the names of the columns met so far, by their numbers. From chunk to chunk the list only grows.
    #[inline]
    pub fn names(&self) -> &[String] {
        &self.names
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let mut first_cell = 0;
        self.rows.iter().map(move |row| {
            let cells = first_cell..row.cells_end;
            first_cell = row.cells_end;
            self.row(cells, row.place, row.fault.as_deref())
        })
    }

    #[inline]
    pub(crate) fn row<'a>(&'a self, cells: Range<usize>, place: Place, fault: Option<&'a str>) -> Row<'a> {
        Row { place, fault, text: &self.text, cells: &self.cells[cells] }
    }

    /// Returns how much of the text belongs to the cells before the one at index `cell`.
    pub(crate) fn text_bytes_before(&self, cell: usize) -> usize {
        self.cells[..cell].last().map_or(0, |cell| cell.end as usize)
    }
}

impl<'a> Row<'a> {
    /// Returns the column, kind and text of each cell that is not empty.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (usize, Kind, &'a str)> + use<'a> {
        let text = self.text;
        self.cells.iter().map(move |cell| {
            let cell_text = &text[cell.start as usize..cell.end as usize];
            (usize::from(cell.column), cell.kind, cell_text)
        })
    }

    pub(crate) fn last_column(&self) -> Option<usize> {
        self.cells.last().map(|cell| usize::from(cell.column))
    }
}
