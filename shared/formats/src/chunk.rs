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
    /// The sheet's row, or the line on which the record starts.
    pub line: u64,
    /// The index after the row's last cell, which is where the next row starts.
    pub cells_end: usize,
    pub fault: Option<String>,
}

/// A cell among those of its column.
#[derive(Clone, Copy)]
struct ColumnCell {
    start: u32,
    end: u32,
    /// The row's index in the chunk.
    row: u32,
    kind: Kind,
}

/// The rows of one part, which can be taken by row or by column. Empty cells are left out.
#[derive(Default)]
pub struct RowChunk {
    pub(crate) text: String,
    pub(crate) cells: Vec<Cell>,
    pub(crate) rows: Vec<RowEnd>,
    pub(crate) names: Arc<Vec<String>>,
    pub(crate) rows_before: u64,
    pub(crate) has_record_numbers: bool,
    /// The number of each row's record, where reshaping has made it differ from the row's own. Otherwise empty.
    pub(crate) record_numbers: Vec<u64>,
    part: u64,
    /// The cells of the well-formed rows, column after column.
    column_cells: Vec<ColumnCell>,
    /// For each column, the index after its last cell in `column_cells`.
    column_ends: Vec<usize>,
}

/// The cells that one column has in the well-formed rows of a chunk, each as its row's index, its kind and its text.
#[derive(Clone)]
pub struct ColumnCells<'a> {
    text: &'a str,
    cells: &'a [ColumnCell],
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

    /// Returns the part's number, counted from 0.
    pub fn part(&self) -> u64 {
        self.part
    }

    /// Returns how many rows the earlier parts have.
    pub fn rows_before(&self) -> u64 {
        self.rows_before
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.rows.len()).map(|index| self.row(index))
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        let first_cell = self.rows[..index].last().map_or(0, |row| row.cells_end);
        let row = &self.rows[index];
        let mut record = None;
        if self.has_record_numbers {
            record = self.record_numbers.get(index).copied().or(Some(self.rows_before + index as u64 + 1));
        }
        self.row_of(first_cell..row.cells_end, Place { row: row.line, record }, row.fault.as_deref())
    }

    #[inline]
    pub(crate) fn row_of<'a>(&'a self, cells: Range<usize>, place: Place, fault: Option<&'a str>) -> Row<'a> {
        Row { place, fault, text: &self.text, cells: &self.cells[cells] }
    }

    #[inline]
    pub fn column(&self, column: usize) -> ColumnCells<'_> {
        let start = self.column_ends[..column].last().copied().unwrap_or(0);
        ColumnCells { text: &self.text, cells: &self.column_cells[start..self.column_ends[column]] }
    }

    /// Gives the chunk its part's number, and sorts its cells by column.
    pub(crate) fn seal(&mut self, part: u64) {
        self.part = part;

        // Each entry is first the column's size, then its start, and after the cells are placed its end.
        let positions = &mut self.column_ends;
        positions.clear();
        positions.resize(self.names.len(), 0);
        for (_, cells) in well_formed_rows(&self.rows, &self.cells) {
            for cell in cells {
                positions[usize::from(cell.column)] += 1;
            }
        }
        let mut cell_count = 0;
        for position in positions.iter_mut() {
            cell_count += std::mem::replace(position, cell_count);
        }

        self.column_cells.resize(cell_count, ColumnCell { start: 0, end: 0, row: 0, kind: Kind::Text });
        for (row, cells) in well_formed_rows(&self.rows, &self.cells) {
            for &Cell { start, end, column, kind } in cells {
                let position = &mut positions[usize::from(column)];
                self.column_cells[*position] = ColumnCell { start, end, row, kind };
                *position += 1;
            }
        }
    }
}

/// Returns the index and the cells of each row that has no fault.
#[inline]
fn well_formed_rows<'a>(rows: &'a [RowEnd], cells: &'a [Cell]) -> impl Iterator<Item = (u32, &'a [Cell])> {
    let mut first_cell = 0;
    (0..).zip(rows).filter_map(move |(index, row)| {
        let own_cells = &cells[std::mem::replace(&mut first_cell, row.cells_end)..row.cells_end];
        if row.fault.is_none() { Some((index, own_cells)) } else { None }
    })
}

impl ColumnCells<'_> {
    /// Keeps only the cells of the rows with these indexes.
    pub fn within(self, rows: Range<usize>) -> Self {
        let start = self.cells.partition_point(|cell| (cell.row as usize) < rows.start);
        let end = self.cells.partition_point(|cell| (cell.row as usize) < rows.end);
        Self { text: self.text, cells: &self.cells[start..end] }
    }
}

impl<'a> Iterator for ColumnCells<'a> {
    type Item = (usize, Kind, &'a str);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let cell = self.cells.split_off_first()?;
        Some((cell.row as usize, cell.kind, &self.text[cell.start as usize..cell.end as usize]))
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

    #[inline]
    pub(crate) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub(crate) fn last_column(&self) -> Option<usize> {
        self.cells.last().map(|cell| usize::from(cell.column))
    }
}
