//! Sorts more entries than fit in memory, by spilling sorted runs to disk and merging them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fleet_model::limits::{self, ADVICE};

use crate::error::{Result, unreadable};

/// On disk, an entry follows its rank and its length.
const HEAD_BYTES: usize = 12;

/// The disk that several sorters share. Its size also bounds the number of runs, so that all of a
/// sorter's runs can be merged at once.
#[derive(Clone)]
pub struct Disk {
    size: u64,
    used: Arc<AtomicU64>,
}

impl Disk {
    pub fn of(size: u64) -> Self {
        Self { size, used: Arc::default() }
    }

    fn take(&self, bytes: u64) -> Result<()> {
        if self.used.load(Ordering::Relaxed) + bytes > self.size {
            let limit = limits::describe(self.size);
            return unreadable(format!(
                "The keys and unique values take more than {limit} to check, which is the limit. {ADVICE}"
            ));
        }
        self.used.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }

    fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy)]
struct Slot {
    rank: u64,
    start: u32,
    length: u32,
}

/// Orders entries by their rank, and then by their bytes.
pub struct Sorter {
    room: usize,
    bytes: Vec<u8>,
    slots: Vec<Slot>,
    disk: Disk,
    /// One file holds all the runs, since Lambda allows only 1,024 to be open.
    file: Option<Arc<File>>,
    runs: Vec<Range<u64>>,
}

impl Sorter {
    pub fn new(room: usize, disk: &Disk) -> Self {
        Self { room, bytes: Vec::new(), slots: Vec::new(), disk: disk.clone(), file: None, runs: Vec::new() }
    }

    pub fn disk(&self) -> &Disk {
        &self.disk
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.runs.is_empty()
    }

    #[inline]
    pub fn push(&mut self, rank: u64, entry: &[u8]) -> Result<()> {
        self.slots.push(Slot { rank, start: self.bytes.len() as u32, length: entry.len() as u32 });
        self.bytes.extend_from_slice(entry);
        if self.bytes.len() + size_of::<Slot>() * self.slots.len() >= self.room {
            self.spill()?;
        }
        Ok(())
    }

    fn spilled(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }

    fn spill(&mut self) -> Result<()> {
        let length = (self.bytes.len() + HEAD_BYTES * self.slots.len()) as u64;
        self.disk.take(length)?;
        self.runs.push(self.spilled()..self.spilled() + length);
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        let (bytes, mut run) = (&self.bytes, BufWriter::with_capacity(64 << 10, &**file));
        let entry = |slot: &Slot| &bytes[slot.start as usize..][..slot.length as usize];
        self.slots.sort_unstable_by_key(|slot| slot.rank);
        for tied in self.slots.chunk_by_mut(|a, b| a.rank == b.rank) {
            tied.sort_unstable_by_key(entry);
            tied.iter().try_for_each(|slot| write_entry(&mut run, slot.rank, entry(slot)))?;
        }
        self.slots.clear();
        self.bytes.clear();
        Ok(run.flush()?)
    }

    /// Reads all entries from the start.
    pub fn sorted(&mut self) -> Result<Sorted> {
        if !self.slots.is_empty() {
            self.spill()?;
        }
        (self.slots, self.bytes) = (Vec::new(), Vec::new());
        let mut sorted = Sorted { runs: Vec::new(), heads: BinaryHeap::new() };
        let Some(file) = &self.file else { return Ok(sorted) };
        for (index, range) in self.runs.iter().enumerate() {
            let run = Run { file: file.clone(), unread: range.clone() };
            let (mut run, mut entry) = (BufReader::with_capacity(16 << 10, run), Vec::new());
            sorted.heads.extend(read_entry(&mut run, &mut entry)?.map(|rank| Reverse((rank, entry, index))));
            sorted.runs.push(run);
        }
        Ok(sorted)
    }
}

impl Drop for Sorter {
    fn drop(&mut self) {
        self.disk.give_back(self.spilled());
    }
}

fn write_entry(run: &mut impl Write, rank: u64, entry: &[u8]) -> io::Result<()> {
    run.write_all(&rank.to_le_bytes())?;
    run.write_all(&(entry.len() as u32).to_le_bytes())?;
    run.write_all(entry)
}

struct Run {
    file: Arc<File>,
    unread: Range<u64>,
}

impl Read for Run {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min((self.unread.end - self.unread.start) as usize);
        self.file.read_exact_at(&mut buffer[..count], self.unread.start)?;
        self.unread.start += count as u64;
        Ok(count)
    }
}

pub struct Sorted {
    runs: Vec<BufReader<Run>>,
    /// Each run's next entry.
    heads: BinaryHeap<Reverse<(u64, Vec<u8>, usize)>>,
}

impl Sorted {
    #[inline]
    pub fn peek(&self) -> Option<(u64, &[u8])> {
        self.heads.peek().map(|Reverse((rank, entry, _))| (*rank, entry.as_slice()))
    }

    pub fn advance(&mut self) -> io::Result<()> {
        if let Some(mut head) = self.heads.peek_mut() {
            let Reverse((rank, entry, run)) = &mut *head;
            match read_entry(&mut self.runs[*run], entry)? {
                Some(next) => *rank = next,
                None => drop(std::collections::binary_heap::PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

fn read_entry(run: &mut BufReader<Run>, entry: &mut Vec<u8>) -> io::Result<Option<u64>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut rank, mut length) = ([0; 8], [0; 4]);
    run.read_exact(&mut rank)?;
    run.read_exact(&mut length)?;
    entry.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(entry)?;
    Ok(Some(u64::from_le_bytes(rank)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_in_order_however_often_they_spill() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut entries: Vec<(u64, Vec<u8>)> =
            (0..3000).map(|_| (rng.u64(..50), vec![rng.u8(..); rng.usize(..4)])).collect();
        let mut sorters = [80, 1 << 20].map(|room| Sorter::new(room, &Disk::of(1 << 20)));
        for (rank, entry) in &entries {
            sorters.iter_mut().for_each(|sorter| sorter.push(*rank, entry).unwrap());
        }
        entries.sort();
        for sorter in &mut sorters {
            let mut sorted = sorter.sorted().unwrap();
            for (rank, entry) in &entries {
                assert_eq!(sorted.peek(), Some((*rank, entry.as_slice())));
                sorted.advance().unwrap();
            }
            assert_eq!(sorted.peek(), None);
        }
    }

    #[test]
    fn sorters_share_their_disk_until_they_are_dropped() {
        let disk = Disk::of(2 << 20);
        let mebibyte = || {
            let mut sorter = Sorter::new(1000, &disk);
            (0..1024).try_for_each(|rank| sorter.push(rank, &[0; 1024 - HEAD_BYTES])).map(|()| sorter)
        };
        let (first, second) = (mebibyte().unwrap(), mebibyte().unwrap());
        assert_eq!(second.file.as_ref().unwrap().metadata().unwrap().len(), 1 << 20);
        let refusal = mebibyte().err().unwrap();
        assert!(matches!(refusal, crate::Error::Unreadable(text) if text.contains("more than 2 MiB")));
        drop(first);
        assert!(mebibyte().is_ok());
    }
}
