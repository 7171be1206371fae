//! Counts distinct values in fixed memory: exactly up to a limit, and from a sample of hashes beyond it.

use fleet_formats::Kind;
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Columns after this many keep fewer hashes, so that the tables of a very wide file stay in the cache.
const LEADING_COLUMNS: usize = 100;
const LEADING_COLUMN_HASHES: usize = 1700;
const LATER_COLUMN_HASHES: usize = 200;

/// The kind is the seed, so that the number 1 and the text "1" count as two values.
#[inline]
pub fn hash_of(kind: Kind, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), kind as u64)
}

/// Whether a counter had been given a value before.
#[derive(PartialEq)]
pub enum Novelty {
    Known,
    New,
    /// The counter is past its limit, and the value is not in its sample.
    Untracked,
}

/// The count depends only on which values were added, and not on their order.
pub struct DistinctCounter {
    hashes: HashTable<u64>,
    max_hashes: usize,
    /// Only hashes that have none of these low bits set are kept, so each bit halves the sample.
    sampling_mask: u64,
}

impl DistinctCounter {
    pub fn for_column(column: usize) -> Self {
        Self::new(if column < LEADING_COLUMNS { LEADING_COLUMN_HASHES } else { LATER_COLUMN_HASHES })
    }

    pub fn new(max_hashes: usize) -> Self {
        Self { hashes: HashTable::new(), max_hashes, sampling_mask: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, hash: u64) -> Novelty {
        if hash & self.sampling_mask != 0 {
            return Novelty::Untracked;
        }
        if self.hashes.find(bucket_hash(&hash), |known| *known == hash).is_some() {
            return Novelty::Known;
        }
        self.insert(hash);
        Novelty::New
    }

    #[cold]
    fn insert(&mut self, hash: u64) {
        self.hashes.insert_unique(bucket_hash(&hash), hash, bucket_hash);
        while self.hashes.len() > self.max_hashes {
            self.halve_sample();
        }
    }

    fn halve_sample(&mut self) {
        let mask = (self.sampling_mask << 1) | 1;
        self.sampling_mask = mask;
        self.hashes.retain(|hash| *hash & mask == 0);
    }

    pub fn count(&self) -> u64 {
        self.hashes.len() as u64 * (self.sampling_mask + 1)
    }

    pub fn is_exact(&self) -> bool {
        self.sampling_mask == 0
    }
}

/// The table picks a bucket by the low bits, which are zero in every sampled hash, so the halves are swapped.
fn bucket_hash(hash: &u64) -> u64 {
    hash.rotate_left(32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_is_exact_up_to_the_limit_and_an_estimate_beyond_it() {
        let cases = [(0, true, 0..=0), (1000, true, 1000..=1000), (20_000, false, 15_000..=25_000)];
        for (values, is_exact, expected) in cases {
            let mut counter = DistinctCounter::new(1000);
            for value in 0..values {
                counter.add(hash_of(Kind::Text, &format!("value {value}")));
                counter.add(hash_of(Kind::Text, &format!("value {value}")));
            }
            assert_eq!(counter.is_exact(), is_exact, "{values} values");
            assert!(expected.contains(&counter.count()), "{values} values gave {}", counter.count());
        }
    }
}
