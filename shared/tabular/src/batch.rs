//! Rows as a reader found them, packed so that no cell needs an allocation.

use std::fmt;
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
    /// Not a value, such as `#DIV/0!`. The text says what is there instead.
    Broken,
}

/// Where a row is, for the person who must find it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    /// Counted from 1, in JSON and XML, where one line may hold every record.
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

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub start: u32,
    pub end: u32,
    pub column: u16,
    pub kind: Kind,
}

pub(crate) struct RowEnd {
    pub place: Place,
    pub cells: usize,
    pub fault: Option<String>,
}

/// Consecutive rows. Empty cells are left out.
#[derive(Default)]
pub struct Batch {
    pub(crate) text: String,
    pub(crate) cells: Vec<Cell>,
    pub(crate) rows: Vec<RowEnd>,
    pub(crate) names: Arc<Vec<String>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub place: Place,
    /// Why the row as a whole is malformed.
    pub fault: Option<&'a str>,
    text: &'a str,
    cells: &'a [Cell],
}

impl Batch {
    /// The names of the columns met so far. The list only ever grows.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let mut first = 0;
        self.rows.iter().map(move |row| {
            let cells = std::mem::replace(&mut first, row.cells)..row.cells;
            self.row(cells, row.place, row.fault.as_deref())
        })
    }

    pub(crate) fn row<'a>(
        &'a self,
        cells: std::ops::Range<usize>,
        place: Place,
        fault: Option<&'a str>,
    ) -> Row<'a> {
        Row { place, fault, text: &self.text, cells: &self.cells[cells] }
    }

    pub(crate) fn text_before(&self, cell: usize) -> usize {
        self.cells[..cell].last().map_or(0, |cell| cell.end as usize)
    }
}

impl<'a> Row<'a> {
    /// Each filled cell: its column, kind and text.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (usize, Kind, &'a str)> + use<'a> {
        let text = self.text;
        self.cells.iter().map(move |cell| {
            (usize::from(cell.column), cell.kind, &text[cell.start as usize..cell.end as usize])
        })
    }

    pub(crate) fn last_column(&self) -> Option<usize> {
        self.cells.last().map(|cell| usize::from(cell.column))
    }
}
