//! A Bloom filter of fixed size: a set of hashes that may claim to hold one that it does not, but never the reverse.

/// A hash sets one bit in each word of one block, so that a look-up costs one fetch from memory.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block([u64; 8]);

const BLOCKS_PER_PAGE: usize = 1024;
type Page = [Block; BLOCKS_PER_PAGE];

pub struct Filter {
    /// A page is made when it is first written to, so that a small file pays for little of the filter.
    pages: Vec<Option<Box<Page>>>,
}

impl Filter {
    pub fn new(bytes: usize) -> Self {
        Self { pages: vec![None; bytes / size_of::<Page>()] }
    }

    /// Brings the blocks of these hashes into the cache. In so short a loop, the processor fetches many at once.
    pub fn prefetch(&self, hashes: impl Iterator<Item = u64>) {
        let mut any_bits = 0;
        for hash in hashes {
            let (page, block) = self.block_of(hash);
            if let Some(page) = &self.pages[page] {
                any_bits |= page[block].0[0];
            }
        }
        std::hint::black_box(any_bits);
    }

    /// Adds the hash, and returns whether the filter may have held it already.
    #[inline]
    pub fn insert(&mut self, hash: u64) -> bool {
        let (page, block) = self.block_of(hash);
        let Block(words) = &mut self.pages[page].get_or_insert_with(empty_page)[block];
        let mut new_bits = 0;
        for (word, bit) in words.iter_mut().zip(bits_of(hash)) {
            new_bits |= bit & !*word;
            *word |= bit;
        }
        new_bits == 0
    }

    #[inline]
    pub fn contains(&self, hash: u64) -> bool {
        let (page, block) = self.block_of(hash);
        let Some(page) = &self.pages[page] else { return false };
        page[block].0.iter().zip(bits_of(hash)).all(|(word, bit)| word & bit != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.pages.iter().all(Option::is_none)
    }

    /// The block comes from the high bits of the hash.
    #[inline]
    fn block_of(&self, hash: u64) -> (usize, usize) {
        let blocks = (self.pages.len() * BLOCKS_PER_PAGE) as u64;
        let index = (((hash >> 32) * blocks) >> 32) as usize;
        (index / BLOCKS_PER_PAGE, index % BLOCKS_PER_PAGE)
    }
}

/// The bits come from the low 48 bits of the hash, six for each word.
#[inline]
fn bits_of(hash: u64) -> [u64; 8] {
    std::array::from_fn(|word| 1 << ((hash >> (6 * word)) & 63))
}

#[cold]
fn empty_page() -> Box<Page> {
    Box::new([Block::default(); BLOCKS_PER_PAGE])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_knows_all_its_hashes_and_claims_few_others() {
        let mut filter = Filter::new(128 << 10);
        let mut random = fastrand::Rng::with_seed(1);
        let hashes: Vec<u64> = (0..50_000).map(|_| random.u64(..)).collect();
        assert!(filter.is_empty());

        let claimed = hashes.iter().filter(|&&hash| filter.insert(hash)).count();
        assert!(claimed < 20, "{claimed}");
        assert!(hashes.iter().all(|&hash| filter.contains(hash) && filter.insert(hash)));
    }
}
