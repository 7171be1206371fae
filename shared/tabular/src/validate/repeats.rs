//! Finds the rows that repeat a key or a unique value: exactly, and on disk.
//!
//! A repeat can only be known once the whole file has been read, so it takes another pass to act on
//! it. A file without repeats, the usual case, is read once.

use std::io;

use xxhash_rust::xxh3::xxh3_64;

use super::sorter::{Disk, Sorted, Sorter};
use crate::{Place, Result};

const VALUES_BYTES: usize = 24 << 20;
const REPEATS_BYTES: usize = 8 << 20;
/// An entry ends with the row's ordinal and its `Place`.
const TAIL: usize = 24;

/// A row whose value another row also has.
pub struct Repeat {
    /// The unique column, by its number in the contract. Meaningless for the primary key.
    pub column: usize,
    pub other: Place,
}

/// One constraint's state across passes.
pub enum Repeats {
    Collecting { values: Sorter, keep_last: bool },
    Known { repeats: Sorter, ahead: Sorted },
}

fn word(bytes: &[u8], index: usize) -> u64 {
    bytes[8 * index..].first_chunk().map_or(0, |word| u64::from_be_bytes(*word))
}

impl Repeats {
    pub fn new(keep_last: bool, disk: &Disk) -> Self {
        Self::Collecting { values: Sorter::new(VALUES_BYTES, disk), keep_last }
    }

    /// Notes that a row has `value`, which starts with its column's number in two bytes.
    #[inline]
    pub fn collect(&mut self, value: &mut Vec<u8>, ordinal: u64, place: Place) -> Result<()> {
        let Self::Collecting { values, keep_last } = self else { return Ok(()) };
        let rank = xxh3_64(value);
        // Among equal values, the row that is kept sorts first.
        for number in [if *keep_last { !ordinal } else { ordinal }, place.row, place.record.unwrap_or(0)] {
            value.extend_from_slice(&number.to_be_bytes());
        }
        values.push(rank, value)
    }

    #[inline]
    pub fn has_one_in(&self, ordinal: u64) -> bool {
        matches!(self, Self::Known { ahead, .. } if ahead.peek().is_some_and(|(row, _)| row == ordinal))
    }

    /// The next repeat in the row `ordinal`. Rows are asked for in order.
    #[inline]
    pub fn next_in(&mut self, ordinal: u64) -> io::Result<Option<Repeat>> {
        let Self::Known { ahead, .. } = self else { return Ok(None) };
        let Some((_, entry)) = ahead.peek().filter(|(row, _)| *row == ordinal) else { return Ok(None) };
        let other = Place {
            row: word(&entry[2..], 0),
            record: Some(word(&entry[2..], 1)).filter(|record| *record > 0),
        };
        let repeat = Repeat { column: usize::from(u16::from_be_bytes([entry[0], entry[1]])), other };
        ahead.advance()?;
        Ok(Some(repeat))
    }

    /// Ends a pass, and prepares the next. True if this pass has revealed repeats.
    pub fn end_pass(&mut self) -> Result<bool> {
        let (mut sorted, mut repeats, keep_last) = match self {
            Self::Collecting { values, keep_last } => {
                (values.sorted()?, Sorter::new(REPEATS_BYTES, values.disk()), *keep_last)
            }
            Self::Known { repeats, ahead } => {
                return repeats.sorted().map(|again| *ahead = again).map(|()| false);
            }
        };
        let mut kept = Vec::new();
        while let Some((_, entry)) = sorted.peek() {
            let (value, tail) = entry.split_at(entry.len() - TAIL);
            if kept.len() == entry.len() && kept.starts_with(value) {
                let ordinal = if keep_last { !word(tail, 0) } else { word(tail, 0) };
                repeats.push(ordinal, &[&value[..2], &kept[value.len() + 8..]].concat())?;
            } else {
                entry.clone_into(&mut kept);
            }
            sorted.advance()?;
        }
        let found = !repeats.is_empty();
        *self = Self::Known { ahead: repeats.sorted()?, repeats };
        Ok(found)
    }
}
