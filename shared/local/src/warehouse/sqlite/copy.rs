//! Does for SQLite what Redshift's COPY does: it inserts the rows of a Parquet file.
//!
//! SQLite works on one core, so a second thread reads the file and spells its values.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use fleet_engine::parquet::{Stored, scan};
use fleet_store::Error;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Statement};

use super::error::StepResult;
use super::functions::decimal;

/// One statement inserts as many rows as have this many cells, which saves most of the cost of running it.
const CELLS_PER_STATEMENT: usize = 512;
/// A chunk ends at the first whole statement after it has reached either of these.
const CHUNK_CELLS: usize = 16 << 10;
const CHUNK_TEXT_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 2;

/// The cells of some rows, as SQLite is to store them.
#[derive(Default)]
struct Chunk {
    cells: Vec<Cell>,
    text: Vec<u8>,
}

enum Cell {
    /// This part of the chunk's text.
    Text(Range<usize>),
    Other(Value),
}

impl Chunk {
    fn push(&mut self, value: Stored) {
        let start = self.text.len();
        let cell = match value {
            Stored::Null => Cell::Other(Value::Null),
            Stored::Integer(integer) => Cell::Other(Value::Integer(integer)),
            Stored::Boolean(flag) => Cell::Other(Value::Integer(flag.into())),
            Stored::Float(float) => Cell::Other(Value::Real(float)),
            Stored::Decimal { units, scale } => Cell::Other(decimal::store_units(units, scale)),
            Stored::Text(text) => {
                self.text.extend_from_slice(text.as_bytes());
                Cell::Text(start..self.text.len())
            }
            Stored::Date { .. } | Stored::Time { .. } | Stored::Timestamp { .. } => {
                value.write_moment(&mut self.text);
                Cell::Text(start..self.text.len())
            }
        };
        self.cells.push(cell);
    }

    fn is_full(&self) -> bool {
        self.cells.len() >= CHUNK_CELLS || self.text.len() >= CHUNK_TEXT_BYTES
    }

    fn insert(&self, statement: &mut Statement, cells: &[Cell]) -> rusqlite::Result<()> {
        for (parameter, cell) in (1..).zip(cells) {
            let value = match cell {
                Cell::Text(range) => ValueRef::Text(&self.text[range.clone()]),
                Cell::Other(value) => value.into(),
            };
            statement.raw_bind_parameter(parameter, value)?;
        }
        statement.raw_execute()?;
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Layout {
    columns: usize,
    rows_per_statement: usize,
}

impl Layout {
    fn cells_per_statement(self) -> usize {
        self.columns * self.rows_per_statement
    }
}

/// Inserts the file's rows into a table that has the same columns in the same order.
pub fn copy(connection: &Connection, table: &str, file: File) -> StepResult<()> {
    let columns = connection.prepare(&format!("SELECT * FROM {table}"))?.column_count();
    let layout = Layout { columns, rows_per_statement: (CELLS_PER_STATEMENT / columns).max(1) };
    let (sender, receiver) = sync_channel(CHUNKS_AHEAD);

    thread::scope(|threads| {
        let reader = threads.spawn(move || read_chunks(file, layout, &sender));
        // If this fails, the receiver is dropped, and that ends the reader.
        insert_chunks(connection, table, layout, receiver)?;
        let read = reader.join().map_err(|_| Error::Fault("reading the load file has failed".into()))?;
        Ok(read.map_err(Error::from)?)
    })
}

fn read_chunks(file: File, layout: Layout, sender: &SyncSender<Chunk>) -> fleet_formats::Result<()> {
    let send = |chunk| sender.send(chunk).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe));
    let mut chunk = Chunk::default();
    scan(file, |row| {
        if row.len() != layout.columns {
            let problem =
                format!("the load file has {} columns, and its table {}", row.len(), layout.columns);
            return Err(fleet_formats::Error::Fault(problem));
        }
        for value in row {
            chunk.push(*value);
        }
        if chunk.is_full() && chunk.cells.len().is_multiple_of(layout.cells_per_statement()) {
            send(std::mem::take(&mut chunk))?;
        }
        Ok(())
    })?;
    Ok(send(chunk)?)
}

fn insert_chunks(
    connection: &Connection,
    table: &str,
    layout: Layout,
    chunks: Receiver<Chunk>,
) -> rusqlite::Result<()> {
    // A failure ends the whole transaction anyway. With OR FAIL, SQLite keeps no journal to undo the statement alone.
    let prepare = |rows: usize| {
        let row = format!("({})", vec!["?"; layout.columns].join(","));
        connection.prepare(&format!("INSERT OR FAIL INTO {table} VALUES {}", vec![row; rows].join(",")))
    };
    let mut whole_statement = prepare(layout.rows_per_statement)?;
    for chunk in chunks {
        for cells in chunk.cells.chunks(layout.cells_per_statement()) {
            if cells.len() == layout.cells_per_statement() {
                chunk.insert(&mut whole_statement, cells)?;
            } else {
                chunk.insert(&mut prepare(cells.len() / layout.columns)?, cells)?;
            }
        }
    }
    Ok(())
}
