//! Works out how many rows each partition has before an upload is loaded and after, from those of the live batches.
//!
//! A partition is known by the hash of its values.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

pub type RowsByPartition = BTreeMap<u64, u64>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SizeChange {
    pub partition: u64,
    pub before: u64,
    pub after: u64,
}

pub struct PartitionSizes {
    own: RowsByPartition,
    /// The partitions of batches that come after the upload, and that it therefore cannot change.
    of_later_batches: HashSet<u64>,
    before: RowsByPartition,
    /// What comes back from earlier batches, where a correction lacks a partition of the batch that it corrects.
    restored: RowsByPartition,
}

impl PartitionSizes {
    pub fn of_upload(own: RowsByPartition) -> Self {
        Self { own, of_later_batches: HashSet::new(), before: BTreeMap::new(), restored: BTreeMap::new() }
    }

    /// Takes the live batches from the last backwards. `place` compares a batch's place with the upload's.
    pub fn add_batch(&mut self, place: Ordering, batch: RowsByPartition) {
        for (partition, rows) in batch {
            if place == Ordering::Greater || self.of_later_batches.contains(&partition) {
                self.of_later_batches.insert(partition);
            } else if place == Ordering::Equal || self.own.contains_key(&partition) {
                self.before.entry(partition).or_insert(rows);
            } else if self.before.contains_key(&partition) {
                self.restored.entry(partition).or_insert(rows);
            }
        }
    }

    /// Whether batches before the upload's own place can change nothing more.
    pub fn is_complete(&self) -> bool {
        let is_met =
            |partition| self.before.contains_key(partition) || self.of_later_batches.contains(partition);
        let is_refilled =
            |partition| self.own.contains_key(partition) || self.restored.contains_key(partition);
        self.own.keys().all(is_met) && self.before.keys().all(is_refilled)
    }

    /// The partitions that the upload leaves with fewer rows.
    pub fn shrunk(&self) -> impl Iterator<Item = SizeChange> {
        let change = |(&partition, &before): (&u64, &u64)| {
            let after = self.own.get(&partition).or(self.restored.get(&partition)).copied().unwrap_or(0);
            SizeChange { partition, before, after }
        };
        self.before.iter().map(change).filter(|change| change.after < change.before)
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering::{Equal, Greater, Less};

    use super::*;

    #[test]
    fn a_partition_shrinks_from_what_the_table_has_to_what_it_will_have() {
        // The upload has five rows of partition 1. Each batch has one partition, and its number of rows.
        let cases = [
            (vec![(Less, 1, 9), (Less, 1, 20)], vec![(1, 9, 5)]),
            (vec![(Less, 1, 5), (Less, 2, 20)], vec![]),
            (vec![(Greater, 1, 9), (Less, 1, 20)], vec![]),
            (vec![(Equal, 1, 9), (Less, 1, 20)], vec![(1, 9, 5)]),
            (vec![(Equal, 2, 9)], vec![(2, 9, 0)]),
            (vec![(Equal, 2, 9), (Less, 2, 8), (Less, 2, 1)], vec![(2, 9, 8)]),
            (vec![(Greater, 2, 9), (Equal, 2, 9)], vec![]),
        ];
        for (batches, expected) in cases {
            let mut sizes = PartitionSizes::of_upload([(1, 5)].into());
            for &(place, partition, rows) in &batches {
                sizes.add_batch(place, [(partition, rows)].into());
            }
            let shrunk: Vec<_> = sizes.shrunk().map(|it| (it.partition, it.before, it.after)).collect();
            assert_eq!(shrunk, expected, "{batches:?}");
        }
    }
}
