//! Sorts more entries than fit in memory, or those of them that prove to be wanted.
//!
//! The entries go to disk as they come, in runs. Only at the end is each run read back, sorted, and written over
//! itself, so entries that are never asked for cost no sorting. The runs are then merged as they are read.
//!
//! On disk, an entry is its rank in 8 bytes, its length in 4 bytes, and then its own bytes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use fleet_formats::Result;

use super::disk_budget::DiskBudget;

const ENTRY_HEADER_BYTES: usize = 12;
const WRITE_BUFFER_BYTES: usize = 256 << 10;
const READ_BUFFER_BYTES: usize = 16 << 10;

/// Orders entries by their rank, and then by their bytes.
pub struct Sorter {
    /// A run ends once it has this size. Sorting it takes about one and a half times as much memory.
    run_bytes: usize,
    unwritten: Vec<u8>,
    runs: Runs,
}

/// The runs of a sorter, on disk.
struct Runs {
    disk: DiskBudget,
    reserved_bytes: u64,
    /// One file holds all the runs, since Lambda allows only 1,024 open files.
    file: Option<Arc<File>>,
    /// Where each run lies in the file.
    ranges: Vec<Range<u64>>,
}

impl Drop for Runs {
    fn drop(&mut self) {
        self.disk.release(self.reserved_bytes);
    }
}

impl Sorter {
    pub fn new(run_bytes: usize, disk: &DiskBudget) -> Self {
        let runs = Runs { disk: disk.clone(), reserved_bytes: 0, file: None, ranges: Vec::new() };
        Self { run_bytes, unwritten: Vec::new(), runs }
    }

    /// Adds the entry whose bytes are `pieces`, one after another.
    #[inline]
    pub fn push(&mut self, rank: u64, pieces: &[&[u8]]) -> Result<()> {
        append_entry(&mut self.unwritten, rank, pieces);
        if self.unwritten.len() >= WRITE_BUFFER_BYTES.min(self.run_bytes) {
            self.write_out()?;
        }
        Ok(())
    }

    /// Adds the unwritten entries to the last run, or starts a new run with them if that one is full.
    fn write_out(&mut self) -> Result<()> {
        let runs = &mut self.runs;
        let start = runs.reserved_bytes;
        let end = start + self.unwritten.len() as u64;
        runs.disk.reserve(end - start)?;
        runs.reserved_bytes = end;

        let file = match &runs.file {
            Some(file) => file,
            None => runs.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        file.write_all_at(&self.unwritten, start)?;
        self.unwritten.clear();

        match runs.ranges.last_mut() {
            Some(run) if run.end - run.start < self.run_bytes as u64 => run.end = end,
            _ => runs.ranges.push(start..end),
        }
        Ok(())
    }

    /// Sorts the entries that are wanted, and drops the others. They are asked about in the order of their pushes.
    pub fn sort_where(mut self, mut is_wanted: impl FnMut(Entry) -> io::Result<bool>) -> Result<Sorted> {
        if !self.unwritten.is_empty() {
            self.write_out()?;
        }
        let mut runs = self.runs;
        let Some(file) = &runs.file else { return Ok(Sorted(runs)) };

        let mut run = Vec::new();
        for range in &mut runs.ranges {
            run.resize((range.end - range.start) as usize, 0);
            file.read_exact_at(&mut run, range.start)?;
            let entries = sorted_entries(&run, &mut is_wanted)?;
            range.end = write_entries(&entries, file, range.start)?;
        }
        runs.ranges.retain(|range| !range.is_empty());
        Ok(Sorted(runs))
    }
}

#[inline]
fn append_entry(out: &mut Vec<u8>, rank: u64, pieces: &[&[u8]]) {
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    out.extend_from_slice(&rank.to_le_bytes());
    out.extend_from_slice(&(length as u32).to_le_bytes());
    for piece in pieces {
        out.extend_from_slice(piece);
    }
}

fn sorted_entries(
    mut run: &[u8],
    mut is_wanted: impl FnMut(Entry) -> io::Result<bool>,
) -> io::Result<Vec<Entry<'_>>> {
    let mut entries = Vec::new();
    while let Some((rank, after_rank)) = run.split_first_chunk()
        && let Some((length, _)) = after_rank.split_first_chunk()
    {
        let (whole, rest) = run.split_at(ENTRY_HEADER_BYTES + u32::from_le_bytes(*length) as usize);
        let entry = Entry { rank: u64::from_le_bytes(*rank), bytes: &whole[ENTRY_HEADER_BYTES..] };
        if is_wanted(entry)? {
            entries.push(entry);
        }
        run = rest;
    }
    entries.sort_unstable();
    Ok(entries)
}

/// Writes the entries from `offset` on, and returns where they end.
fn write_entries(entries: &[Entry], file: &File, mut offset: u64) -> io::Result<u64> {
    let mut unwritten = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        append_entry(&mut unwritten, entry.rank, &[entry.bytes]);
        if unwritten.len() >= WRITE_BUFFER_BYTES || index + 1 == entries.len() {
            file.write_all_at(&unwritten, offset)?;
            offset += unwritten.len() as u64;
            unwritten.clear();
        }
    }
    Ok(offset)
}

/// Entries in sorted runs, which can be read any number of times.
pub struct Sorted(Runs);

impl Sorted {
    pub fn is_empty(&self) -> bool {
        self.0.ranges.is_empty()
    }

    /// Starts to read all entries in order.
    pub fn entries(&self) -> io::Result<SortedEntries> {
        let mut entries = SortedEntries { runs: Vec::new(), heads: BinaryHeap::new() };
        if let Some(file) = &self.0.file {
            for range in &self.0.ranges {
                entries.add_run(RunReader { file: Arc::clone(file), unread: range.clone() })?;
            }
        }
        Ok(entries)
    }
}

/// Reads the next entry into `bytes` and returns its rank, or returns `None` at the end of the run.
fn read_entry(run: &mut BufReader<RunReader>, bytes: &mut Vec<u8>) -> io::Result<Option<u64>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut rank = [0; 8];
    run.read_exact(&mut rank)?;
    let mut length = [0; 4];
    run.read_exact(&mut length)?;

    bytes.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(bytes)?;
    Ok(Some(u64::from_le_bytes(rank)))
}

/// Reads one run by offsets, so that all runs can share the file.
struct RunReader {
    file: Arc<File>,
    unread: Range<u64>,
}

impl Read for RunReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let unread_bytes = (self.unread.end - self.unread.start) as usize;
        let count = buffer.len().min(unread_bytes);
        self.file.read_exact_at(&mut buffer[..count], self.unread.start)?;
        self.unread.start += count as u64;
        Ok(count)
    }
}

/// The order of the fields is the order in which entries sort.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry<'a> {
    pub rank: u64,
    pub bytes: &'a [u8],
}

/// The next entry of one run, which sorts as an `Entry` does.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunHead {
    rank: u64,
    bytes: Vec<u8>,
    run_index: usize,
}

/// Merges a sorter's runs.
pub struct SortedEntries {
    runs: Vec<BufReader<RunReader>>,
    heads: BinaryHeap<Reverse<RunHead>>,
}

impl SortedEntries {
    fn add_run(&mut self, run: RunReader) -> io::Result<()> {
        let mut run = BufReader::with_capacity(READ_BUFFER_BYTES, run);
        let mut bytes = Vec::new();
        if let Some(rank) = read_entry(&mut run, &mut bytes)? {
            self.heads.push(Reverse(RunHead { rank, bytes, run_index: self.runs.len() }));
        }
        self.runs.push(run);
        Ok(())
    }

    /// The least entry that has not been passed yet.
    #[inline]
    pub fn peek(&self) -> Option<Entry<'_>> {
        let Reverse(head) = self.heads.peek()?;
        Some(Entry { rank: head.rank, bytes: &head.bytes })
    }

    /// Passes the entries of lower rank, and returns whether the next one has this rank.
    pub fn skip_to(&mut self, rank: u64) -> io::Result<bool> {
        while self.peek().is_some_and(|entry| entry.rank < rank) {
            self.advance()?;
        }
        Ok(self.peek().is_some_and(|entry| entry.rank == rank))
    }

    /// Passes the entry that `peek` shows.
    pub fn advance(&mut self) -> io::Result<()> {
        let Some(mut least) = self.heads.peek_mut() else { return Ok(()) };

        // The head is refilled in place, and the heap restores its order when `least` is dropped.
        let Reverse(head) = &mut *least;
        match read_entry(&mut self.runs[head.run_index], &mut head.bytes)? {
            Some(rank) => head.rank = rank,
            None => {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fleet_formats::{Error, ErrorKind};

    use super::*;

    #[test]
    fn the_wanted_entries_come_back_in_order_however_many_runs_they_make() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut entries: Vec<(u64, Vec<u8>)> = Vec::new();
        for _ in 0..3000 {
            let rank = random.u64(..50);
            let bytes = vec![random.u8(..); random.usize(..4)];
            entries.push((rank, bytes));
        }
        let mut expected = entries.clone();
        expected.retain(|(rank, _)| rank % 3 > 0);
        expected.sort();

        for run_bytes in [80, 1 << 20] {
            let mut sorter = Sorter::new(run_bytes, &DiskBudget::new(1 << 20));
            for (rank, bytes) in &entries {
                sorter.push(*rank, &[bytes]).unwrap();
            }

            let mut sorted = sorter.sort_where(|entry| Ok(entry.rank % 3 > 0)).unwrap().entries().unwrap();
            for (rank, bytes) in &expected {
                assert_eq!(sorted.peek(), Some(Entry { rank: *rank, bytes }));
                sorted.advance().unwrap();
            }
            assert_eq!(sorted.peek(), None);
        }
    }

    fn sorter_with_one_mebibyte(disk: &DiskBudget) -> Result<Sorter> {
        let mut sorter = Sorter::new(1000, disk);
        for rank in 0..1024 {
            sorter.push(rank, &[&[0; 1024 - ENTRY_HEADER_BYTES]])?;
        }
        Ok(sorter)
    }

    #[test]
    fn sorters_share_their_disk_until_they_are_dropped() {
        let disk = DiskBudget::new(2 << 20);
        let first = sorter_with_one_mebibyte(&disk).unwrap();
        let second = sorter_with_one_mebibyte(&disk).unwrap();
        assert_eq!(second.runs.file.as_ref().unwrap().metadata().unwrap().len(), 1 << 20);

        let Err(Error::Unreadable(refusal)) = sorter_with_one_mebibyte(&disk) else {
            panic!("a third mebibyte was not refused");
        };
        assert!(matches!(refusal.kind, ErrorKind::OverLimit));
        assert!(refusal.message.contains("more than 2 MiB"));

        drop(first);
        assert!(sorter_with_one_mebibyte(&disk).is_ok());
    }
}
