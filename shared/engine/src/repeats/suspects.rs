//! Keeps the cells of the rows that may be repeats, since a rejected row goes back to its sender as it was sent.
//!
//! The cells share the disk with the keys. They can be read from the file again, so they are given up as soon as
//! the two together take half of it.
//!
//! On disk, a row is its ordinal in 8 bytes and its length in 4, followed by each cell as its column in 2 bytes, its
//! length in 4, and its text.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use fleet_formats::{Kind, Result, RowChunk};

use super::disk_budget::DiskBudget;

const ROW_HEADER_BYTES: usize = 12;
const CELL_HEADER_BYTES: usize = 6;
const BUFFER_BYTES: usize = 64 << 10;

pub struct Suspects {
    disk: DiskBudget,
    reserved_bytes: u64,
    /// The file is made for the first row.
    file: Option<BufWriter<File>>,
    is_given_up: bool,
    last_ordinal: Option<u64>,
}

impl Suspects {
    pub fn new(disk: &DiskBudget) -> Self {
        Self { disk: disk.clone(), reserved_bytes: 0, file: None, is_given_up: false, last_ordinal: None }
    }

    /// Keeps the chunk's row at `index`, unless it is the one that was kept last.
    pub fn keep(&mut self, chunk: &RowChunk, index: usize) -> Result<()> {
        let ordinal = chunk.rows_before() + index as u64;
        if self.is_given_up || self.last_ordinal.replace(ordinal) == Some(ordinal) {
            return Ok(());
        }

        let row = chunk.row(index);
        let length: usize = row.cells().map(|(_, _, text)| CELL_HEADER_BYTES + text.len()).sum();
        self.disk.reserve((ROW_HEADER_BYTES + length) as u64)?;
        self.reserved_bytes += (ROW_HEADER_BYTES + length) as u64;

        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile()?)),
        };
        file.write_all(&ordinal.to_le_bytes())?;
        file.write_all(&(length as u32).to_le_bytes())?;
        for (column, _, text) in row.cells() {
            file.write_all(&(column as u16).to_le_bytes())?;
            file.write_all(&(text.len() as u32).to_le_bytes())?;
            file.write_all(text.as_bytes())?;
        }
        self.give_way_to_keys();
        Ok(())
    }

    pub fn give_way_to_keys(&mut self) {
        if self.disk.is_half_used() {
            self.is_given_up = true;
            self.file = None;
            self.disk.release(std::mem::take(&mut self.reserved_bytes));
        }
    }

    /// Returns `None` if no cells have been kept.
    pub fn take(&mut self) -> io::Result<Option<SuspectCells>> {
        let Some(file) = self.file.take() else { return Ok(None) };
        let mut file = file.into_inner()?;
        file.rewind()?;
        Ok(Some(SuspectCells { file: BufReader::with_capacity(BUFFER_BYTES, file), row: Vec::new() }))
    }
}

/// Gives the kept rows back, in the file's order.
pub struct SuspectCells {
    file: BufReader<File>,
    row: Vec<u8>,
}

impl SuspectCells {
    /// Reads on to the row that has `ordinal` rows before it, and returns its cells. All are given as text.
    pub fn of_row(&mut self, ordinal: u64) -> io::Result<Vec<(usize, Kind, &str)>> {
        loop {
            let mut kept_ordinal = [0; 8];
            let mut length = [0; 4];
            self.file.read_exact(&mut kept_ordinal)?;
            self.file.read_exact(&mut length)?;
            self.row.resize(u32::from_le_bytes(length) as usize, 0);
            self.file.read_exact(&mut self.row)?;

            if u64::from_le_bytes(kept_ordinal) == ordinal {
                return decode(&self.row).ok_or_else(|| io::Error::other("a temporary file was damaged"));
            }
        }
    }
}

fn decode(mut row: &[u8]) -> Option<Vec<(usize, Kind, &str)>> {
    let mut cells = Vec::new();
    while let Some((column, after_column)) = row.split_first_chunk() {
        let (length, after_length) = after_column.split_first_chunk()?;
        let (text, rest) = after_length.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        cells.push((u16::from_le_bytes(*column).into(), Kind::Text, str::from_utf8(text).ok()?));
        row = rest;
    }
    Some(cells)
}
