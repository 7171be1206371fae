//! Collects a reader's cells into a chunk of rows, and holds every reader to the same limits.
//!
//! A reader pushes the cells of the *open row*, and then either ends that row or discards it.
//!
//! - When a row ends, each of its cells is in a column that has been added. A reader that pushes a cell at or beyond
//!   `MAX_NUMBERED_COLUMNS` must fail before it ends the row.
//! - The chunk's text starts with that of the part which is being read, if there is one. A cell that stands there
//!   as it is needs no copy. The text of any other cell is appended.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use fleet_model::contract::Contract;
use fleet_model::names::quoted;
use fleet_model::{Parsing, limits};

use crate::chunk::{Cell, Kind, Place, Row, RowChunk, RowEnd};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::issue::Issue;
use crate::reader_limits::{MAX_NAME_BYTES, MAX_NUMBERED_COLUMNS, record_too_long, too_many_columns};
use crate::table::Table;

/// The limits on expansion take a text file to be this much longer than what has been read of it.
const UNREAD_BYTES_ALLOWED_FOR: u64 = 128 << 10;

pub struct RowSink {
    chunk: RowChunk,
    /// Where the text that was appended for the open row starts, and where that of its next cell does.
    row_text_start: usize,
    cell_text_start: usize,
    names: Arc<Vec<String>>,
    /// For each column, the last row that had a value in it, counted from 1, or 0 if none had.
    last_filled_row: Vec<u64>,
    filled_columns: usize,
    row_count: u64,
    last_line: u64,
    /// How much text has been appended for all the rows so far.
    appended_bytes: u64,
    /// Each of a contract's columns costs work in every row, even where the file leaves it out.
    contract_columns: usize,
    has_record_numbers: bool,
}

/// Columns are only ever added or filled, so a sink and its fork have the same ones as long as these agree.
#[derive(PartialEq)]
pub struct ColumnCounts {
    added: usize,
    filled: usize,
}

impl RowSink {
    pub fn new(contract: Option<&Contract>) -> Self {
        Self {
            chunk: RowChunk::default(),
            row_text_start: 0,
            cell_text_start: 0,
            names: Arc::default(),
            last_filled_row: Vec::new(),
            filled_columns: 0,
            row_count: 0,
            last_line: 0,
            appended_bytes: 0,
            contract_columns: contract.map_or(0, |contract| contract.columns.len()),
            has_record_numbers: false,
        }
    }

    /// Gives each row its record's number too, for a format in which one line may hold every record.
    pub fn with_record_numbers(self) -> Self {
        Self { has_record_numbers: true, ..self }
    }

    /// Returns a sink with the same columns, and an empty chunk.
    pub fn fork(&self) -> Self {
        Self {
            chunk: RowChunk::default(),
            row_text_start: 0,
            cell_text_start: 0,
            names: Arc::clone(&self.names),
            last_filled_row: self.last_filled_row.clone(),
            ..*self
        }
    }

    pub fn column_counts(&self) -> ColumnCounts {
        ColumnCounts { added: self.names.len(), filled: self.filled_columns }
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

    /// Appends text that cells of the open row may lie in, as if it were the part's. Returns where it starts.
    pub fn add_text_for_cells(&mut self, text: &str) -> usize {
        let start = self.chunk.text.len();
        self.chunk.text.push_str(text);
        self.cell_text_start = self.chunk.text.len();
        start
    }

    /// Makes a cell of what has been appended to `text` since the last cell, unless that is nothing.
    #[inline]
    pub fn close_cell(&mut self, column: usize, kind: Kind) {
        let end = self.chunk.text.len();
        let start = std::mem::replace(&mut self.cell_text_start, end);
        self.push_from_part(column, kind, start..end);
    }

    /// Adds a cell to the open row, unless its text is empty.
    #[inline]
    pub fn push(&mut self, column: usize, kind: Kind, text: &str) {
        self.chunk.text.push_str(text);
        self.close_cell(column, kind);
    }

    /// Adds a cell whose text lies at `range` in the part, unless that is empty.
    #[inline(always)]
    pub fn push_from_part(&mut self, column: usize, kind: Kind, range: Range<usize>) {
        if !range.is_empty() {
            let cell = Cell { start: range.start as u32, end: range.end as u32, column: column as u16, kind };
            self.chunk.cells.push(cell);
        }
    }

    #[inline]
    fn first_open_cell(&self) -> usize {
        self.chunk.rows.last().map_or(0, |row| row.cells_end)
    }

    /// Returns the cells that have been pushed since the last row ended.
    #[inline]
    pub fn open_row(&self) -> Row<'_> {
        let cells = self.first_open_cell()..self.chunk.cells.len();
        self.chunk.row_of(cells, Place::default(), None)
    }

    /// Returns how much text has been appended for the open row. A part bounds the rest of it.
    #[inline]
    pub fn open_row_bytes(&self) -> usize {
        self.chunk.text.len() - self.row_text_start
    }

    #[inline]
    pub fn discard_open_row(&mut self) {
        self.chunk.cells.truncate(self.first_open_cell());
        self.chunk.text.truncate(self.row_text_start);
        self.cell_text_start = self.row_text_start;
    }

    /// Ends the open row, which starts on `line`. `fault` says why the row as a whole is malformed, if it is.
    #[inline]
    pub fn end_row(&mut self, line: u64, mut fault: Option<String>) -> Result<()> {
        if self.open_row_bytes() > limits::RECORD_BYTES {
            return Err(record_too_long(line));
        }
        self.row_count += 1;
        self.last_line = line;
        if fault.is_none() {
            fault = self.mark_filled_columns();
        }
        if self.filled_columns > limits::COLUMNS {
            return Err(too_many_columns().narrowed_to(Position::Line(line)));
        }

        self.chunk.rows.push(RowEnd { line, cells_end: self.chunk.cells.len(), fault });
        self.appended_bytes += self.open_row_bytes() as u64;
        self.row_text_start = self.chunk.text.len();
        Ok(())
    }

    /// Notes the columns that the open row fills. Returns the row's fault if it fills one of them twice.
    #[inline]
    fn mark_filled_columns(&mut self) -> Option<String> {
        let mut repeated_column = None;
        for cell in &self.chunk.cells[self.first_open_cell()..] {
            let column = usize::from(cell.column);
            let filled_before = std::mem::replace(&mut self.last_filled_row[column], self.row_count);
            self.filled_columns += usize::from(filled_before == 0);
            if filled_before == self.row_count {
                repeated_column = Some(column);
            }
        }
        Some(format!("it has more than one value for {}", quoted(&self.names[repeated_column?])))
    }

    /// Does as `check_expansion`, for a text file that has been read up to `offset`.
    #[inline]
    pub fn check_text_expansion(&self, offset: u64) -> Result<()> {
        self.check_expansion(offset + UNREAD_BYTES_ALLOWED_FOR)
    }

    /// Refuses a file of `file_bytes` that expands too far. Shared strings and empty cells take next to no bytes,
    /// so a small file could otherwise stand for hours of work.
    #[inline]
    pub fn check_expansion(&self, file_bytes: u64) -> Result<()> {
        let max_text_bytes = limits::TEXT_EXPANSION.allowed_for(file_bytes);
        if self.appended_bytes > max_text_bytes {
            return Err(self.too_much_text(max_text_bytes));
        }
        let max_cells = limits::CELL_EXPANSION.allowed_for(file_bytes);
        if self.row_count * self.width() > max_cells {
            return Err(self.too_many_cells(max_cells));
        }
        Ok(())
    }

    fn width(&self) -> u64 {
        self.filled_columns.max(self.contract_columns) as u64
    }

    #[cold]
    fn too_much_text(&self, max_text_bytes: u64) -> Error {
        let message = format!(
            "The cells of the first {} rows hold more than {} of text, which is the limit for a file of this \
             size. Send it as CSV.",
            self.row_count,
            limits::describe(max_text_bytes)
        );
        Error::unreadable(ErrorKind::OverLimit, Position::Line(self.last_line), message)
    }

    #[cold]
    fn too_many_cells(&self, max_cells: u64) -> Error {
        let message = format!(
            "The first {} rows, of {} columns, are nearly empty and make more than {max_cells} cells, which is \
             the limit for a file of this size. Leave out the empty rows, or send it as CSV.",
            self.row_count,
            self.width()
        );
        Error::unreadable(ErrorKind::OverLimit, Position::Line(self.last_line), message)
    }

    /// Cells and rows count towards the size, so that a chunk with little text fills up as well.
    #[inline]
    pub fn chunk_bytes(&self) -> usize {
        self.chunk.text.len() + 4 * self.chunk.cells.len() + 32 * self.chunk.rows.len()
    }

    /// Collects the next rows in `chunk`, whose memory is used again. They are read from `part_text`.
    pub fn start_chunk(&mut self, chunk: RowChunk, part_text: &str) {
        self.chunk = chunk;
        part_text.clone_into(&mut self.chunk.text);
        self.chunk.cells.clear();
        self.chunk.rows.clear();
        self.chunk.rows_before = self.row_count;
        self.row_text_start = part_text.len();
        self.cell_text_start = part_text.len();
    }

    /// Returns the rows that have ended since `start_chunk`, which must be called before any further one.
    pub fn take_chunk(&mut self) -> RowChunk {
        self.chunk.names = Arc::clone(&self.names);
        self.chunk.has_record_numbers = self.has_record_numbers;
        std::mem::take(&mut self.chunk)
    }

    /// Counts the rows that a fork read from the part at `offset` as this sink's next ones. Returns false, and
    /// changes nothing, if one of them might be over the limit on cells.
    pub fn adopt(&mut self, chunk: &mut RowChunk, offset: u64) -> bool {
        let row_count = self.row_count + chunk.rows.len() as u64;
        if row_count * self.width() > limits::CELL_EXPANSION.allowed_for(offset) {
            return false;
        }
        chunk.rows_before = self.row_count;
        self.row_count = row_count;
        true
    }

    /// Describes the table that was read.
    pub fn finish(
        self,
        parsing: Parsing,
        columns: Vec<(usize, String)>,
        issues: Vec<Issue>,
    ) -> Result<Table> {
        if columns.len() > limits::COLUMNS {
            return Err(too_many_columns());
        }
        Ok(Table {
            parsing,
            columns,
            own_types: HashMap::new(),
            rows: self.row_count,
            source_rows: self.row_count,
            skipped_rows: 0,
            layout: None,
            sheet_name: None,
            preamble: Vec::new(),
            totals: Vec::new(),
            issues,
            missing_records: None,
            is_whole: true,
        })
    }
}
