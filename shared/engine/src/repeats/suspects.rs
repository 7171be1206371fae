//! Keeps the cells of the rows that may be repeats, since a rejected row goes back to its sender as it was sent.
//!
//! An entry holds each cell as its column in 2 bytes, its length in 4, and its text.

use std::io;

use fleet_formats::{Error, Kind, Result, RowChunk};

use super::disk_budget::DiskBudget;
use super::sorter::{SortedEntries, Sorter};

const RUN_BYTES: usize = 4 << 20;

pub struct Suspects {
    /// This becomes `None` if the rows take more than their room on disk.
    rows: Option<Sorter>,
    last_ordinal: Option<u64>,
    entry: Vec<u8>,
}

impl Suspects {
    pub fn new(disk_bytes: u64) -> Self {
        let rows = Sorter::new(RUN_BYTES, &DiskBudget::new(disk_bytes));
        Self { rows: Some(rows), last_ordinal: None, entry: Vec::new() }
    }

    /// Keeps the chunk's row at `index`, unless it is the one that was kept last.
    pub fn keep(&mut self, chunk: &RowChunk, index: usize) -> Result<()> {
        let ordinal = chunk.rows_before() + index as u64;
        let Some(rows) = &mut self.rows else { return Ok(()) };
        if self.last_ordinal.replace(ordinal) == Some(ordinal) {
            return Ok(());
        }

        self.entry.clear();
        for (column, _, text) in chunk.row(index).cells() {
            self.entry.extend_from_slice(&(column as u16).to_le_bytes());
            self.entry.extend_from_slice(&(text.len() as u32).to_le_bytes());
            self.entry.extend_from_slice(text.as_bytes());
        }
        if unless_over_budget(rows.push(ordinal, &[&self.entry]))?.is_none() {
            self.rows = None;
        }
        Ok(())
    }

    /// Returns `None` if the rows were too many to keep.
    pub fn take(&mut self) -> Result<Option<SuspectCells>> {
        let Some(rows) = self.rows.take() else { return Ok(None) };
        let Some(sorted) = unless_over_budget(rows.sort_where(|_| Ok(true)))? else { return Ok(None) };
        Ok(Some(SuspectCells { entries: sorted.entries()? }))
    }
}

/// A sorter refuses a file only for want of room in its budget.
fn unless_over_budget<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Error::Unreadable(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Gives the kept rows back, in the file's order.
pub struct SuspectCells {
    entries: SortedEntries,
}

impl SuspectCells {
    /// Returns the cells of the row that has `ordinal` rows before it. All of them are given as text.
    pub fn of_row(&mut self, ordinal: u64) -> io::Result<Vec<(usize, Kind, &str)>> {
        let is_kept = self.entries.skip_to(ordinal)?;
        let cells = self.entries.peek().filter(|_| is_kept).and_then(|entry| decode(entry.bytes));
        cells.ok_or_else(|| io::Error::other("the cells of a repeated row were not kept"))
    }
}

fn decode(mut entry: &[u8]) -> Option<Vec<(usize, Kind, &str)>> {
    let mut cells = Vec::new();
    while let Some((column, after_column)) = entry.split_first_chunk() {
        let (length, after_length) = after_column.split_first_chunk()?;
        let (text, rest) = after_length.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        cells.push((u16::from_le_bytes(*column).into(), Kind::Text, str::from_utf8(text).ok()?));
        entry = rest;
    }
    Some(cells)
}
