//! Finds the rows that repeat a key or a unique value, exactly and in bounded memory.
//!
//! During one pass, a finder collects each row's values in a sorter. At the end of that pass, equal values
//! lie side by side, and every row of such a group but one is a repeat. The repeats go into a second sorter
//! in the order of their rows, from which each later pass reads them as it goes.
//!
//! The entries of the two sorters are as follows. All numbers are big-endian, so that they sort as bytes.
//!
//! | Sorter | Rank | Bytes |
//! |---|---|---|
//! | values | hash of the key | the key (column, values), sort ordinal, the row's place |
//! | repeats | the row's ordinal | column, the kept row's place |
//!
//! Invariants:
//!
//! - The hash only orders the entries. Two rows are equal only if their keys have the same bytes.
//! - Among the entries with one key, that of the kept row sorts first.
//! - A pass asks for the repeats of its rows in order, and takes every repeat of each row.

use std::io;

use fleet_formats::{Place, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::disk_budget::DiskBudget;
use super::sorter::{SortedEntries, Sorter};
use crate::value::Value;

const VALUES_MEMORY_BYTES: usize = 24 << 20;
const REPEATS_MEMORY_BYTES: usize = 8 << 20;

const COLUMN_BYTES: usize = 2;
const NUMBER_BYTES: usize = 8;
/// A place is its row and its record. Records are counted from 1, so 0 stands for none.
const PLACE_BYTES: usize = 2 * NUMBER_BYTES;

/// Which of the rows that share a value is not a repeat.
#[derive(Clone, Copy)]
pub enum Keep {
    First,
    Last,
}

impl Keep {
    /// Turns an ordinal into a number by which the kept row sorts first. Applied again, it turns it back.
    #[inline]
    fn sort_ordinal(self, ordinal: u64) -> u64 {
        match self {
            Self::First => ordinal,
            Self::Last => !ordinal,
        }
    }
}

/// The bytes by which one row is compared with others. One buffer serves all rows.
#[derive(Default)]
pub struct KeyBuffer {
    bytes: Vec<u8>,
}

impl KeyBuffer {
    /// Starts a key for the unique column at this position among the published columns.
    #[inline]
    pub fn start_column(&mut self, column: usize) {
        self.bytes.clear();
        self.bytes.extend_from_slice(&(column as u16).to_be_bytes());
    }

    /// The primary key has a finder to itself, so it needs no column to tell it from other keys.
    #[inline]
    pub fn start_primary_key(&mut self) {
        self.start_column(0);
    }

    #[inline]
    pub fn push(&mut self, value: &Value) {
        value.write_key(&mut self.bytes);
        // A value's bytes never contain a zero, so a zero marks its end.
        self.bytes.push(0);
    }
}

/// A row whose value another row also has.
pub struct Repeat {
    /// The unique column's position among the published columns. It means nothing for the primary key.
    pub column: usize,
    pub kept_row: Place,
}

/// The state, across passes, of the primary key or of all the unique columns.
pub enum RepeatFinder {
    Collecting {
        values: Sorter,
        keep: Keep,
    },
    Known {
        repeats: Sorter,
        /// The repeats in the rows that the current pass has not yet reached.
        upcoming: SortedEntries,
    },
}

impl RepeatFinder {
    pub fn new(keep: Keep, disk: &DiskBudget) -> Self {
        Self::Collecting { values: Sorter::new(VALUES_MEMORY_BYTES, disk), keep }
    }

    /// Notes that a row has `key`, unless the repeats are already known. The buffer must be started afresh
    /// afterwards.
    #[inline]
    pub fn collect(&mut self, key: &mut KeyBuffer, ordinal: u64, place: Place) -> Result<()> {
        let Self::Collecting { values, keep } = self else { return Ok(()) };

        let entry = &mut key.bytes;
        let rank = xxh3_64(entry);
        entry.extend_from_slice(&keep.sort_ordinal(ordinal).to_be_bytes());
        entry.extend_from_slice(&place.row.to_be_bytes());
        entry.extend_from_slice(&place.record.unwrap_or(0).to_be_bytes());
        values.push(rank, entry)
    }

    #[inline]
    pub fn has_repeat_in(&self, ordinal: u64) -> bool {
        let Self::Known { upcoming, .. } = self else { return false };
        upcoming.peek().is_some_and(|entry| entry.rank == ordinal)
    }

    /// Takes the next repeat in the row `ordinal`, if it has one.
    #[inline]
    pub fn next_repeat_in(&mut self, ordinal: u64) -> io::Result<Option<Repeat>> {
        let Self::Known { upcoming, .. } = self else { return Ok(None) };
        let repeat = match upcoming.peek() {
            Some(entry) if entry.rank == ordinal => decode_repeat(entry.bytes),
            _ => return Ok(None),
        };
        upcoming.advance()?;
        Ok(Some(repeat))
    }

    /// Ends a pass and prepares the next. Returns true if this pass found repeats that were not yet known.
    pub fn end_pass(&mut self) -> Result<bool> {
        match self {
            Self::Collecting { values, keep } => {
                let mut repeats = find_repeats(values, *keep)?;
                let found_repeats = !repeats.is_empty();
                let upcoming = repeats.sorted()?;
                *self = Self::Known { repeats, upcoming };
                Ok(found_repeats)
            }
            Self::Known { repeats, upcoming } => {
                *upcoming = repeats.sorted()?;
                Ok(false)
            }
        }
    }
}

/// Goes through the values in sorted order, and notes each one that has the key of the one before it.
fn find_repeats(values: &mut Sorter, keep: Keep) -> Result<Sorter> {
    let mut sorted = values.sorted()?;
    let mut repeats = Sorter::new(REPEATS_MEMORY_BYTES, values.disk());

    // No key is empty, so the first entry starts a group.
    let mut kept_key: Vec<u8> = Vec::new();
    let mut kept_place: Vec<u8> = Vec::new();
    while let Some(entry) = sorted.peek() {
        let (key, tail) = entry.bytes.split_at(entry.bytes.len() - NUMBER_BYTES - PLACE_BYTES);
        let (sort_ordinal, place) = tail.split_at(NUMBER_BYTES);

        if key == kept_key.as_slice() {
            let ordinal = keep.sort_ordinal(decode_number(sort_ordinal));
            let repeat = [&key[..COLUMN_BYTES], kept_place.as_slice()].concat();
            repeats.push(ordinal, &repeat)?;
        } else {
            key.clone_into(&mut kept_key);
            place.clone_into(&mut kept_place);
        }
        sorted.advance()?;
    }
    Ok(repeats)
}

fn decode_repeat(bytes: &[u8]) -> Repeat {
    let (column, place) = bytes.split_at(COLUMN_BYTES);
    let (row, record) = place.split_at(NUMBER_BYTES);
    let record = match decode_number(record) {
        0 => None,
        number => Some(number),
    };
    Repeat {
        column: usize::from(u16::from_be_bytes([column[0], column[1]])),
        kept_row: Place { row: decode_number(row), record },
    }
}

fn decode_number(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |number| u64::from_be_bytes(*number))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes each repeat as "ordinal of the repeat>ordinal of the kept row".
    fn repeats_among(keys: &[i64], keep: Keep) -> String {
        let mut finder = RepeatFinder::new(keep, &DiskBudget::new(1 << 20));
        let mut buffer = KeyBuffer::default();
        for (ordinal, &key) in (1..).zip(keys) {
            buffer.start_primary_key();
            buffer.push(&Value::Integer(key));
            finder.collect(&mut buffer, ordinal, Place { row: ordinal, record: None }).unwrap();
        }
        finder.end_pass().unwrap();

        let mut repeats = Vec::new();
        for ordinal in 1..=keys.len() as u64 {
            while let Some(repeat) = finder.next_repeat_in(ordinal).unwrap() {
                repeats.push(format!("{ordinal}>{}", repeat.kept_row.row));
            }
        }
        repeats.join(" ")
    }

    #[test]
    fn every_row_with_a_key_but_the_kept_one_is_a_repeat() {
        let cases: [(&[i64], Keep, &str); 3] = [
            (&[1, 11, 2], Keep::First, ""),
            (&[7, 8, 7, 8, 7], Keep::First, "3>1 4>2 5>1"),
            (&[7, 8, 7, 8, 7], Keep::Last, "1>5 2>4 3>5"),
        ];
        for (keys, keep, expected) in cases {
            assert_eq!(repeats_among(keys, keep), expected, "{keys:?}");
        }
    }
}
