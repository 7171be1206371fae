//! Counts distinct values in fixed memory: exactly up to a point, and by a sample of hashes beyond.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub struct Distinct {
    hashes: HashTable<u64>,
    capacity: usize,
    /// Only hashes without these bits are kept. Each bit halves the sample.
    mask: u64,
}

/// The table takes its buckets from the low bits, which the mask zeroes.
fn spread(hash: &u64) -> u64 {
    hash.rotate_left(32)
}

impl Distinct {
    pub fn new(capacity: usize) -> Self {
        Self { hashes: HashTable::new(), capacity, mask: 0 }
    }

    /// Returns false only for a value that has certainly been added before.
    #[inline]
    pub fn add(&mut self, text: &str, kind: u64) -> bool {
        let hash = xxh3_64_with_seed(text.as_bytes(), kind);
        if hash & self.mask != 0 {
            return true;
        }
        if self.hashes.find(spread(&hash), |known| *known == hash).is_some() {
            return false;
        }
        self.hashes.insert_unique(spread(&hash), hash, spread);
        while self.hashes.len() > self.capacity {
            self.mask = self.mask << 1 | 1;
            let mask = self.mask;
            self.hashes.retain(|hash| *hash & mask == 0);
        }
        true
    }

    pub fn count(&self) -> u64 {
        self.hashes.len() as u64 * (self.mask + 1)
    }

    pub fn is_exact(&self) -> bool {
        self.mask == 0
    }
}
