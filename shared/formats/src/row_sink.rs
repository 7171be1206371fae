//! Collects a reader's cells into chunks of rows, and holds every reader to the same limits.
//!
//! A reader pushes the cells of the *open row*, and then either ends that row or discards it.
//!
//! - When a row ends, each of its cells is in a column that has been added. A reader that pushes a cell at or beyond
//!   `MAX_NUMBERED_COLUMNS` must fail before it ends the row.
//! - Between cells, the chunk's text ends where its last cell does. `close_cell` relies on that.
//! - A chunk is sent on only between rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fleet_model::names::quoted;
use fleet_model::{Parsing, limits};

use crate::chunk::{Cell, Kind, Place, Row, RowChunk, RowEnd};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::issue::Issue;
use crate::reader_limits::{MAX_NAME_BYTES, MAX_NUMBERED_COLUMNS, record_too_long, too_many_columns};
use crate::relay::Outlet;
use crate::table::Table;

/// A chunk of this size stays in a core's cache while the next thread works through it.
const CHUNK_BYTES: usize = 192 << 10;

pub struct RowSink {
    chunk: RowChunk,
    outlet: Outlet<RowChunk>,
    names: Arc<Vec<String>>,
    /// For each column, the last row that had a value in it, counted from 1, or 0 if none had.
    last_filled_row: Vec<u64>,
    filled_columns: usize,
    row_count: u64,
    /// How much of the file has been read.
    file_bytes: Arc<AtomicU64>,
    /// How much text the chunks sent so far have held.
    text_bytes: u64,
    /// Each of a contract's columns costs work in every row, even where the file leaves it out.
    contract_columns: usize,
}

/// What `RowSink::push_delimited` took.
pub struct Taken {
    pub fields: usize,
    pub bytes: usize,
}

impl RowSink {
    pub fn new(outlet: Outlet<RowChunk>, file_bytes: Arc<AtomicU64>, contract_columns: usize) -> Self {
        Self {
            chunk: RowChunk::default(),
            outlet,
            names: Arc::default(),
            last_filled_row: Vec::new(),
            filled_columns: 0,
            row_count: 0,
            file_bytes,
            text_bytes: 0,
            contract_columns,
        }
    }

    /// Returns the names of the columns that have been added, by their numbers.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns how many rows have been ended.
    pub fn row_count(&self) -> u64 {
        self.row_count
    }

    /// Adds a column, and returns its number.
    pub fn add_column(&mut self, name: String) -> Result<usize> {
        if self.names.len() == MAX_NUMBERED_COLUMNS {
            return Err(too_many_columns());
        }
        if name.len() > MAX_NAME_BYTES {
            let message =
                format!("The column name {} is over the limit of {MAX_NAME_BYTES} bytes.", quoted(&name));
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }
        Arc::make_mut(&mut self.names).push(name);
        self.last_filled_row.push(0);
        Ok(self.names.len() - 1)
    }

    /// Whether any well-formed row has had a value in the column.
    pub fn is_filled(&self, column: usize) -> bool {
        self.last_filled_row[column] > 0
    }

    /// Returns the string to which a cell's text is appended in pieces, before `close_cell`.
    pub fn text(&mut self) -> &mut String {
        &mut self.chunk.text
    }

    /// Makes a cell of what has been appended to `text` since the last cell, unless that is nothing.
    #[inline]
    pub fn close_cell(&mut self, column: usize, kind: Kind) {
        let start = self.chunk.cells.last().map_or(0, |cell| cell.end);
        let end = self.chunk.text.len() as u32;
        if start < end {
            self.chunk.cells.push(Cell { start, end, column: column as u16, kind });
        }
    }

    /// Adds a cell to the open row, unless its text is empty.
    #[inline]
    pub fn push(&mut self, column: usize, kind: Kind, text: &str) {
        if text.is_empty() {
            return;
        }
        let start = self.chunk.text.len() as u32;
        self.chunk.text.push_str(text);
        let end = self.chunk.text.len() as u32;
        self.chunk.cells.push(Cell { start, end, column: column as u16, kind });
    }

    /// Pushes each field of `text` that `delimiter` ends as a text cell, from `first_column` on. What follows
    /// the last delimiter is not taken.
    ///
    /// This is the fast path for CSV. It looks at eight bytes at a time, and copies all the fields at once.
    #[inline]
    pub fn push_delimited(&mut self, first_column: usize, text: &str, delimiter: u8) -> Taken {
        let chunk = &mut self.chunk;
        let base = chunk.text.len();

        // The last few bytes are filled up to a word with a byte that cannot be the delimiter.
        let (words, tail) = text.as_bytes().as_chunks::<8>();
        let mut last_word = [!delimiter; 8];
        last_word[..tail.len()].copy_from_slice(tail);

        let mut fields = 0;
        let mut field_start = 0;
        let mut last_cell_end = 0;
        for (index, word) in words.iter().chain([&last_word]).enumerate() {
            let mut marks = mark_equal_bytes(word, delimiter);
            while marks != 0 {
                let field_end = index * 8 + marks.trailing_zeros() as usize / 8;
                if field_start < field_end {
                    chunk.cells.push(Cell {
                        start: (base + field_start) as u32,
                        end: (base + field_end) as u32,
                        column: (first_column + fields) as u16,
                        kind: Kind::Text,
                    });
                    last_cell_end = field_end;
                }
                fields += 1;
                field_start = field_end + 1;
                // This clears the lowest mark.
                marks &= marks - 1;
            }
        }
        chunk.text.push_str(&text[..last_cell_end]);
        Taken { fields, bytes: field_start }
    }

    fn first_open_cell(&self) -> usize {
        self.chunk.rows.last().map_or(0, |row| row.cells_end)
    }

    /// Returns the cells that have been pushed since the last row ended.
    pub fn open_row(&self) -> Row<'_> {
        let cells = self.first_open_cell()..self.chunk.cells.len();
        self.chunk.row(cells, Place::default(), None)
    }

    pub fn open_row_bytes(&self) -> usize {
        self.chunk.text.len() - self.chunk.text_bytes_before(self.first_open_cell())
    }

    pub fn discard_open_row(&mut self) {
        let first_cell = self.first_open_cell();
        self.chunk.text.truncate(self.chunk.text_bytes_before(first_cell));
        self.chunk.cells.truncate(first_cell);
    }

    /// Ends the open row. `fault` says why the row as a whole is malformed, if it is.
    pub fn end_row(&mut self, place: Place, mut fault: Option<String>) -> Result<()> {
        if self.open_row_bytes() > limits::RECORD_BYTES {
            return Err(record_too_long(place.row));
        }
        self.row_count += 1;
        if fault.is_none() {
            fault = self.mark_filled_columns();
        }
        if self.filled_columns > limits::COLUMNS {
            return Err(too_many_columns().narrowed_to(Position::Line(place.row)));
        }

        self.chunk.rows.push(RowEnd { place, cells_end: self.chunk.cells.len(), fault });
        if self.is_chunk_full() {
            self.send_chunk().map_err(|error| error.narrowed_to(Position::Line(place.row)))?;
        }
        Ok(())
    }

    /// Notes the columns that the open row fills. Returns the row's fault if it fills one of them twice.
    #[inline]
    fn mark_filled_columns(&mut self) -> Option<String> {
        let mut fault = None;
        for cell in &self.chunk.cells[self.first_open_cell()..] {
            let column = usize::from(cell.column);
            let filled_before = std::mem::replace(&mut self.last_filled_row[column], self.row_count);
            self.filled_columns += usize::from(filled_before == 0);
            if filled_before == self.row_count {
                fault = Some(format!("it has more than one value for {}", quoted(&self.names[column])));
            }
        }
        fault
    }

    /// Cells and rows count towards the size, so that a chunk with little text is sent on as well.
    #[inline]
    fn is_chunk_full(&self) -> bool {
        self.chunk.text.len() + 4 * self.chunk.cells.len() + 32 * self.chunk.rows.len() >= CHUNK_BYTES
    }

    /// Refuses a file that expands too far. Shared strings and empty cells take next to no bytes, so a small
    /// file could otherwise stand for hours of work.
    fn check_expansion(&self) -> Result<()> {
        let file_bytes = self.file_bytes.load(Ordering::Relaxed);

        let max_text_bytes = limits::TEXT_EXPANSION.allowed_for(file_bytes);
        if self.text_bytes > max_text_bytes {
            let message = format!(
                "The cells of the first {} rows hold more than {} of text, which is the limit for a file of this \
                 size. Send it as CSV.",
                self.row_count,
                limits::describe(max_text_bytes)
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }

        let columns = self.filled_columns.max(self.contract_columns) as u64;
        let max_cells = limits::CELL_EXPANSION.allowed_for(file_bytes);
        if self.row_count * columns > max_cells {
            let message = format!(
                "The first {} rows, of {columns} columns, are nearly empty and make more than {max_cells} cells, \
                 which is the limit for a file of this size. Leave out the empty rows, or send it as CSV.",
                self.row_count
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }
        Ok(())
    }

    fn send_chunk(&mut self) -> Result<()> {
        self.text_bytes += self.chunk.text.len() as u64;
        self.check_expansion()?;

        self.chunk.names = self.names.clone();
        let reusable = self.outlet.send(std::mem::take(&mut self.chunk))?;

        self.chunk = reusable.unwrap_or_default();
        self.chunk.text.clear();
        self.chunk.cells.clear();
        self.chunk.rows.clear();
        Ok(())
    }

    /// Sends the last chunk on, and describes the table that was read.
    pub fn finish(
        mut self,
        parsing: Parsing,
        columns: Vec<(usize, String)>,
        issues: Vec<Issue>,
    ) -> Result<Table> {
        if columns.len() > limits::COLUMNS {
            return Err(too_many_columns());
        }
        self.send_chunk()?;
        Ok(Table { parsing, columns, rows: self.row_count, issues, missing_records: None })
    }
}

/// Returns a word in which the top bit of each byte is set if `word` has `wanted` there, and no other bit is.
#[inline(always)]
fn mark_equal_bytes(word: &[u8; 8], wanted: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(*word) ^ u64::from_le_bytes([wanted; 8]);
    // The sum carries into a byte's top bit if any of its lower bits differs.
    let carries = (differences & LOW_BITS) + LOW_BITS;
    !(carries | differences | LOW_BITS)
}
