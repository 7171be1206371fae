//! Collects a reader's cells into batches, and holds every reader to the same limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fleet_model::names::quoted;
use fleet_model::{Parsing, limits};

use super::Table;
use crate::Issue;
use crate::batch::{Batch, Cell, Kind, Place, Row, RowEnd};
use crate::error::{Error, Result, unreadable};
use crate::relay::Outlet;

/// Small enough to stay in a core's cache while the next thread works through it.
const BATCH_BYTES: usize = 192 << 10;
pub const NAME_BYTES: usize = 2048;
/// Excel's own width. Empty and grouping columns are numbered too, so this exceeds the column limit.
pub const COLUMN_NUMBERS: usize = 16_384;

pub struct Rows {
    batch: Batch,
    outlet: Outlet<Batch>,
    names: Arc<Vec<String>>,
    /// For each column, the last row that had a value in it, counted from 1.
    last_filled: Vec<u64>,
    filled_columns: usize,
    count: u64,
    /// What has been read of the file, and the text that has been made of that.
    file_bytes: Arc<AtomicU64>,
    text_bytes: u64,
    /// Each of a contract's columns costs work in every row, even where the file leaves it out.
    expected_columns: usize,
}

pub fn too_many_columns() -> Error {
    Error::Unreadable(format!("The file has more than {} columns, which is the limit.", limits::COLUMNS))
}

pub fn too_long(row: u64) -> Error {
    let limit = limits::describe(limits::RECORD_BYTES as u64);
    Error::Unreadable(format!(
        "The record that starts at line {row} is longer than {limit}, which is the limit."
    ))
}

pub fn too_deep(line: u64) -> Error {
    Error::Unreadable(format!(
        "Line {line} is nested more than {} deep, which is the limit.",
        limits::NESTING
    ))
}

impl Rows {
    pub fn new(outlet: Outlet<Batch>, file_bytes: Arc<AtomicU64>, expected_columns: usize) -> Self {
        Self {
            batch: Batch::default(),
            outlet,
            names: Arc::default(),
            last_filled: Vec::new(),
            filled_columns: 0,
            count: 0,
            file_bytes,
            text_bytes: 0,
            expected_columns,
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn add_column(&mut self, name: String) -> Result<usize> {
        if self.names.len() == COLUMN_NUMBERS {
            return Err(too_many_columns());
        }
        if name.len() > NAME_BYTES {
            return unreadable(format!(
                "The column name {} is over the limit of {NAME_BYTES} bytes.",
                quoted(&name)
            ));
        }
        Arc::make_mut(&mut self.names).push(name);
        self.last_filled.push(0);
        Ok(self.names.len() - 1)
    }

    pub fn is_filled(&self, column: usize) -> bool {
        self.last_filled[column] > 0
    }

    /// Where to write a cell's text in pieces, before `close_cell`.
    pub fn text(&mut self) -> &mut String {
        &mut self.batch.text
    }

    /// Ends a cell made of what was written since the last. `column` is below `COLUMN_NUMBERS`.
    #[inline]
    pub fn close_cell(&mut self, column: usize, kind: Kind) {
        let (start, end) = (self.batch.cells.last().map_or(0, |cell| cell.end), self.batch.text.len() as u32);
        if start < end {
            self.batch.cells.push(Cell { start, end, column: column as u16, kind });
        }
    }

    #[inline]
    pub fn push(&mut self, column: usize, kind: Kind, text: &str) {
        if !text.is_empty() {
            let start = self.batch.text.len() as u32;
            self.batch.text.push_str(text);
            self.batch.cells.push(Cell {
                start,
                end: self.batch.text.len() as u32,
                column: column as u16,
                kind,
            });
        }
    }

    /// Pushes each field of `text` that `delimiter` ends, as text from `column` on, with one copy for them
    /// all. Returns how many fields and bytes those were. It looks at eight bytes at a time.
    #[inline]
    pub fn push_delimited(&mut self, column: usize, text: &str, delimiter: u8) -> (usize, usize) {
        const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
        let Batch { text: all, cells, .. } = &mut self.batch;
        let (base, (words, tail)) = (all.len(), text.as_bytes().as_chunks::<8>());
        let mut last = [!delimiter; 8];
        last[..tail.len()].copy_from_slice(tail);
        let (mut fields, mut start, mut used) = (0, 0, 0);
        for (index, word) in words.iter().chain([&last]).enumerate() {
            let differences = u64::from_le_bytes(*word) ^ u64::from_le_bytes([delimiter; 8]);
            let mut found = !(((differences & LOW) + LOW) | differences | LOW);
            while found != 0 {
                let end = index * 8 + found.trailing_zeros() as usize / 8;
                if start < end {
                    cells.push(Cell {
                        start: (base + start) as u32,
                        end: (base + end) as u32,
                        column: (column + fields) as u16,
                        kind: Kind::Text,
                    });
                    used = end;
                }
                (fields, start, found) = (fields + 1, end + 1, found & (found - 1));
            }
        }
        all.push_str(&text[..used]);
        (fields, start)
    }

    fn first_open_cell(&self) -> usize {
        self.batch.rows.last().map_or(0, |row| row.cells)
    }

    /// The cells pushed since the last row ended.
    pub fn open_row(&self) -> Row<'_> {
        self.batch.row(self.first_open_cell()..self.batch.cells.len(), Place::default(), None)
    }

    pub fn open_bytes(&self) -> usize {
        self.batch.text.len() - self.batch.text_before(self.first_open_cell())
    }

    pub fn discard_open_row(&mut self) {
        let first = self.first_open_cell();
        self.batch.text.truncate(self.batch.text_before(first));
        self.batch.cells.truncate(first);
    }

    pub fn end_row(&mut self, place: Place, mut fault: Option<String>) -> Result<()> {
        if self.open_bytes() > limits::RECORD_BYTES {
            return Err(too_long(place.row));
        }
        self.count += 1;
        if fault.is_none() {
            for cell in &self.batch.cells[self.first_open_cell()..] {
                let column = usize::from(cell.column);
                let before = std::mem::replace(&mut self.last_filled[column], self.count);
                self.filled_columns += usize::from(before == 0);
                if before == self.count {
                    fault = Some(format!("it has more than one value for {}", quoted(&self.names[column])));
                }
            }
        }
        if self.filled_columns > limits::COLUMNS {
            return Err(too_many_columns());
        }
        self.batch.rows.push(RowEnd { place, cells: self.batch.cells.len(), fault });
        if self.batch.text.len() + 4 * self.batch.cells.len() + 32 * self.batch.rows.len() >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Shared strings and empty cells cost a file next to nothing, so a small one could stand for hours of work.
    fn check_expansion(&self) -> Result<()> {
        let file_bytes = self.file_bytes.load(Ordering::Relaxed);
        let most_text = limits::TEXT_EXPANSION.allowed_for(file_bytes);
        if self.text_bytes > most_text {
            return unreadable(format!(
                "The cells of the first {} rows hold more than {} of text, which is the limit for a file of this \
                 size. Send it as CSV.",
                self.count,
                limits::describe(most_text)
            ));
        }
        let columns = self.filled_columns.max(self.expected_columns) as u64;
        let most_cells = limits::CELL_EXPANSION.allowed_for(file_bytes);
        if self.count * columns > most_cells {
            return unreadable(format!(
                "The first {} rows, of {columns} columns, are nearly empty and make more than {most_cells} cells, \
                 which is the limit for a file of this size. Leave out the empty rows, or send it as CSV.",
                self.count
            ));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.text_bytes += self.batch.text.len() as u64;
        self.check_expansion()?;
        self.batch.names = self.names.clone();
        self.batch = self.outlet.send(std::mem::take(&mut self.batch))?.unwrap_or_default();
        self.batch.text.clear();
        self.batch.cells.clear();
        self.batch.rows.clear();
        Ok(())
    }

    pub fn finish(
        mut self,
        parsing: Parsing,
        columns: Vec<(usize, String)>,
        issues: Vec<Issue>,
    ) -> Result<Table> {
        if columns.len() > limits::COLUMNS {
            return Err(too_many_columns());
        }
        self.flush()?;
        Ok(Table { parsing, columns, rows: self.count, issues, missing_records: None })
    }
}
