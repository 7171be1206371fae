//! A buffer whose start is held in memory, and whose rest spills to a scratch file.
//!
//! - Every piece is appended before any is read.
//! - A piece lies wholly in memory or wholly in the file, and a read lies within one piece.
//! - One block of the file is cached, and it only moves forward. Excel numbers its shared strings by first
//!   use, so the block serves each first use, and a string that is used again is read by itself.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

const BLOCK_BYTES: usize = 4096;

pub struct SpillBuffer {
    memory: Vec<u8>,
    max_memory_bytes: usize,
    /// Everything after `memory`.
    file: Option<BufWriter<File>>,
    total_bytes: usize,
    block: Vec<u8>,
    /// Where `block` starts, counted from the start of the whole buffer.
    block_start: usize,
    /// The last piece that was read from before `block`.
    earlier_piece: Vec<u8>,
}

impl SpillBuffer {
    pub fn new(max_memory_bytes: usize) -> Self {
        Self {
            memory: Vec::new(),
            max_memory_bytes,
            file: None,
            total_bytes: 0,
            block: Vec::new(),
            block_start: 0,
            earlier_piece: Vec::new(),
        }
    }

    pub fn total_bytes(&self) -> usize {
        self.total_bytes
    }

    pub fn append(&mut self, piece: &[u8]) -> io::Result<()> {
        self.total_bytes += piece.len();
        if self.file.is_none() && self.total_bytes > self.max_memory_bytes {
            self.file = Some(BufWriter::new(tempfile::tempfile()?));
        }
        match &mut self.file {
            Some(file) => file.write_all(piece),
            None => self.memory.write_all(piece),
        }
    }

    /// Returns the bytes at `start..end`.
    pub fn get(&mut self, start: usize, end: usize) -> io::Result<&[u8]> {
        let file = match &mut self.file {
            Some(file) if end > self.memory.len() => file,
            _ => return Ok(&self.memory[start..end]),
        };
        let file_offset = start - self.memory.len();

        if start < self.block_start {
            read_at(file, file_offset, end - start, &mut self.earlier_piece)?;
            return Ok(&self.earlier_piece);
        }
        if end > self.block_start + self.block.len() {
            let block_end = (start + BLOCK_BYTES).clamp(end, self.total_bytes);
            self.block_start = start;
            read_at(file, file_offset, block_end - start, &mut self.block)?;
        }
        Ok(&self.block[start - self.block_start..end - self.block_start])
    }
}

/// Replaces the content of `out` with `length` bytes of the file.
fn read_at(file: &mut BufWriter<File>, offset: usize, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
    file.flush()?;
    out.resize(length, 0);
    file.get_ref().read_exact_at(out, offset as u64)
}
