//! Sorts more entries than fit in memory, by spilling sorted runs to disk and merging them.
//!
//! On disk, an entry is its rank in 8 bytes, its length in 4 bytes, and then its own bytes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use fleet_formats::Result;

use super::disk_budget::DiskBudget;

const ENTRY_HEADER_BYTES: usize = 12;
const WRITE_BUFFER_BYTES: usize = 64 << 10;
const READ_BUFFER_BYTES: usize = 16 << 10;

/// An entry that is still in memory: its rank, and where its bytes lie in the sorter's buffer.
#[derive(Clone, Copy)]
struct Slot {
    rank: u64,
    start: u32,
    length: u32,
}

impl Slot {
    #[inline]
    fn bytes_in(self, buffer: &[u8]) -> &[u8] {
        let start = self.start as usize;
        &buffer[start..start + self.length as usize]
    }
}

/// Orders entries by their rank, and then by their bytes.
pub struct Sorter {
    max_memory_bytes: usize,
    /// The bytes of the entries that are still in memory, one after another.
    buffer: Vec<u8>,
    slots: Vec<Slot>,
    disk: DiskBudget,
    /// One file holds all the runs, since Lambda allows only 1,024 open files.
    file: Option<Arc<File>>,
    /// Where each run lies in the file.
    runs: Vec<Range<u64>>,
}

impl Sorter {
    pub fn new(max_memory_bytes: usize, disk: &DiskBudget) -> Self {
        Self {
            max_memory_bytes,
            buffer: Vec::new(),
            slots: Vec::new(),
            disk: disk.clone(),
            file: None,
            runs: Vec::new(),
        }
    }

    pub fn disk(&self) -> &DiskBudget {
        &self.disk
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.runs.is_empty()
    }

    #[inline]
    pub fn push(&mut self, rank: u64, entry: &[u8]) -> Result<()> {
        self.slots.push(Slot { rank, start: self.buffer.len() as u32, length: entry.len() as u32 });
        self.buffer.extend_from_slice(entry);

        let memory_bytes = self.buffer.len() + size_of::<Slot>() * self.slots.len();
        if memory_bytes >= self.max_memory_bytes {
            self.spill()?;
        }
        Ok(())
    }

    /// Starts to read all entries in order. It may be called again, to read them once more.
    pub fn sorted(&mut self) -> Result<SortedEntries> {
        if !self.slots.is_empty() {
            self.spill()?;
        }
        // Everything is on disk now, so the memory can go to whoever reads the entries.
        self.slots = Vec::new();
        self.buffer = Vec::new();

        let mut sorted = SortedEntries { runs: Vec::new(), heads: BinaryHeap::new() };
        if let Some(file) = &self.file {
            for range in &self.runs {
                sorted.add_run(RunReader { file: Arc::clone(file), unread: range.clone() })?;
            }
        }
        Ok(sorted)
    }

    fn spilled_bytes(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }

    /// Moves the entries in memory to a new run at the end of the file.
    fn spill(&mut self) -> Result<()> {
        let run_bytes = (self.buffer.len() + ENTRY_HEADER_BYTES * self.slots.len()) as u64;
        self.disk.reserve(run_bytes)?;
        // The run is noted before anything else can fail, so that `drop` releases what was reserved.
        let start = self.spilled_bytes();
        self.runs.push(start..start + run_bytes);

        let file: &File = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        write_sorted_run(&mut self.slots, &self.buffer, file)?;

        self.slots.clear();
        self.buffer.clear();
        Ok(())
    }
}

impl Drop for Sorter {
    fn drop(&mut self) {
        self.disk.release(self.spilled_bytes());
    }
}

fn write_sorted_run(slots: &mut [Slot], buffer: &[u8], file: &File) -> io::Result<()> {
    let mut run = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);

    // Sorting by rank alone does not touch the entries' bytes, which only the few ties then need.
    slots.sort_unstable_by_key(|slot| slot.rank);
    for tied in slots.chunk_by_mut(|a, b| a.rank == b.rank) {
        tied.sort_unstable_by_key(|slot| slot.bytes_in(buffer));
        for slot in tied.iter() {
            write_entry(&mut run, slot.rank, slot.bytes_in(buffer))?;
        }
    }
    run.flush()
}

fn write_entry(run: &mut impl Write, rank: u64, bytes: &[u8]) -> io::Result<()> {
    run.write_all(&rank.to_le_bytes())?;
    run.write_all(&(bytes.len() as u32).to_le_bytes())?;
    run.write_all(bytes)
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

#[derive(Debug, PartialEq)]
pub struct Entry<'a> {
    pub rank: u64,
    pub bytes: &'a [u8],
}

/// The next entry of one run. The order of the fields is the order in which entries sort.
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
    fn entries_come_back_in_order_however_often_they_spill() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut entries: Vec<(u64, Vec<u8>)> = Vec::new();
        for _ in 0..3000 {
            let rank = random.u64(..50);
            let bytes = vec![random.u8(..); random.usize(..4)];
            entries.push((rank, bytes));
        }
        let mut expected = entries.clone();
        expected.sort();

        for max_memory_bytes in [80, 1 << 20] {
            let mut sorter = Sorter::new(max_memory_bytes, &DiskBudget::new(1 << 20));
            for (rank, bytes) in &entries {
                sorter.push(*rank, bytes).unwrap();
            }

            let mut sorted = sorter.sorted().unwrap();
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
            sorter.push(rank, &[0; 1024 - ENTRY_HEADER_BYTES])?;
        }
        Ok(sorter)
    }

    #[test]
    fn sorters_share_their_disk_until_they_are_dropped() {
        let disk = DiskBudget::new(2 << 20);
        let first = sorter_with_one_mebibyte(&disk).unwrap();
        let second = sorter_with_one_mebibyte(&disk).unwrap();
        assert_eq!(second.file.as_ref().unwrap().metadata().unwrap().len(), 1 << 20);

        let Err(Error::Unreadable(refusal)) = sorter_with_one_mebibyte(&disk) else {
            panic!("a third mebibyte was not refused");
        };
        assert!(matches!(refusal.kind, ErrorKind::OverLimit));
        assert!(refusal.message.contains("more than 2 MiB"));

        drop(first);
        assert!(sorter_with_one_mebibyte(&disk).is_ok());
    }
}
