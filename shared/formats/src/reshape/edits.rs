//! Puts a sender's edits into the rows that they name.
//!
//! An edit must meet the row and the value that it was made for. Otherwise the file is being read in another way than
//! when it was edited, and the value would land in the wrong cell. So the file is then refused.

use std::collections::BTreeMap;

use fleet_model::edits::Edit;
use fleet_model::names::{comparable, quoted};

use super::cell::Cell;
use super::columns::Columns;
use crate::chunk::{Kind, Place, Row};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::row_sink::RowSink;

/// The edits whose rows have not been reached yet, by their row and record.
pub struct PendingEdits(BTreeMap<(u64, Option<u64>), Vec<Edit>>);

impl PendingEdits {
    pub fn new(edits: &[Edit]) -> Self {
        let mut by_place: BTreeMap<_, Vec<Edit>> = BTreeMap::new();
        for edit in edits {
            by_place.entry((edit.row, edit.record)).or_default().push(edit.clone());
        }
        Self(by_place)
    }

    pub fn take_for(&mut self, row: Row) -> Result<Vec<Edit>> {
        let edits = self.0.remove(&(row.place.row, row.place.record)).unwrap_or_default();
        match edits.first() {
            Some(edit) if row.fault.is_some() => Err(misfit(edit, "that row is malformed")),
            _ => Ok(edits),
        }
    }

    /// This is called once the whole file has been read.
    pub fn require_none_left(&self) -> Result<()> {
        match self.0.values().flatten().next() {
            Some(edit) => Err(misfit(edit, "the table has no such row")),
            None => Ok(()),
        }
    }
}

/// Changes one of a row's `cells`. A record of JSON or XML may gain a field, but a grid has only its header's columns.
pub fn apply(edit: &Edit, cells: &mut Vec<Cell>, columns: &mut Columns, rows: &mut RowSink) -> Result<()> {
    let name = comparable(&edit.column);
    let own_index = cells.iter().position(|cell| comparable(columns.name(cell.column)) == name);
    let own = own_index.map(|index| cells.remove(index));
    let column = match &own {
        Some(cell) => Some(cell.column),
        None => columns.for_edit(&edit.column, rows)?,
    };
    let Some(column) = column else { return Err(misfit(edit, "the table has no such column")) };

    let text = own.as_ref().map_or("", |cell| &cell.text);
    // An amendment may have begun to fill the column down since the empty cell was edited.
    let was_filled_since = columns.is_filled_down(column) && edit.was.trim().is_empty();
    if text != edit.was && !was_filled_since {
        return Err(misfit(edit, "the cell does not hold the value that was edited"));
    }
    let edited = Cell { column, kind: Kind::Text, text: edit.value.clone().into() };
    cells.insert(cells.partition_point(|cell| cell.column < column), edited);
    Ok(())
}

fn misfit(edit: &Edit, problem: &str) -> Error {
    let place = Place { row: edit.row, record: edit.record };
    let message = format!(
        "The edit of {place}, column {} does not fit the file, since {problem}. Send a corrected file instead.",
        quoted(&edit.column)
    );
    Error::unreadable(ErrorKind::Mismatch, Position::Line(edit.row), message)
}
