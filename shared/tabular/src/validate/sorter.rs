//! Sorts more entries than fit in memory, by spilling sorted runs to disk and merging them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

/// With 16 KiB of buffer for each, this many runs are merged at once.
const MOST_RUNS: usize = 512;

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
    runs: Vec<File>,
}

impl Sorter {
    pub fn new(room: usize) -> Self {
        Self { room, bytes: Vec::new(), slots: Vec::new(), runs: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.runs.is_empty()
    }

    #[inline]
    pub fn push(&mut self, rank: u64, entry: &[u8]) -> io::Result<()> {
        self.slots.push(Slot { rank, start: self.bytes.len() as u32, length: entry.len() as u32 });
        self.bytes.extend_from_slice(entry);
        if self.bytes.len() + size_of::<Slot>() * self.slots.len() >= self.room {
            self.spill()?;
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let bytes = &self.bytes;
        let entry = |slot: &Slot| &bytes[slot.start as usize..][..slot.length as usize];
        self.slots.sort_unstable_by_key(|slot| slot.rank);
        let mut run = BufWriter::with_capacity(64 << 10, tempfile::tempfile()?);
        for tied in self.slots.chunk_by_mut(|a, b| a.rank == b.rank) {
            tied.sort_unstable_by_key(entry);
            tied.iter().try_for_each(|slot| write_entry(&mut run, slot.rank, entry(slot)))?;
        }
        self.runs.push(run.into_inner()?);
        self.slots.clear();
        self.bytes.clear();
        if self.runs.len() == MOST_RUNS {
            let (mut all, mut run) = (Sorted::of(&self.runs)?, BufWriter::new(tempfile::tempfile()?));
            while let Some((rank, entry)) = all.peek() {
                write_entry(&mut run, rank, entry)?;
                all.advance()?;
            }
            self.runs = vec![run.into_inner()?];
        }
        Ok(())
    }

    /// Reads all entries from the start. It may be called again once that reading is over.
    pub fn sorted(&mut self) -> io::Result<Sorted> {
        if !self.slots.is_empty() {
            self.spill()?;
        }
        (self.slots, self.bytes) = (Vec::new(), Vec::new());
        Sorted::of(&self.runs)
    }
}

fn write_entry(run: &mut impl Write, rank: u64, entry: &[u8]) -> io::Result<()> {
    run.write_all(&rank.to_le_bytes())?;
    run.write_all(&(entry.len() as u32).to_le_bytes())?;
    run.write_all(entry)
}

pub struct Sorted {
    runs: Vec<BufReader<File>>,
    /// Each run's next entry.
    heads: BinaryHeap<Reverse<(u64, Vec<u8>, usize)>>,
}

impl Sorted {
    fn of(files: &[File]) -> io::Result<Self> {
        let mut sorted = Self { runs: Vec::new(), heads: BinaryHeap::new() };
        for (index, file) in files.iter().enumerate() {
            let (mut run, mut entry) = (BufReader::with_capacity(16 << 10, file.try_clone()?), Vec::new());
            run.rewind()?;
            sorted.heads.extend(read_entry(&mut run, &mut entry)?.map(|rank| Reverse((rank, entry, index))));
            sorted.runs.push(run);
        }
        Ok(sorted)
    }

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

fn read_entry(run: &mut BufReader<File>, entry: &mut Vec<u8>) -> io::Result<Option<u64>> {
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
        let mut sorters = [80, 1 << 20].map(Sorter::new);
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
}
