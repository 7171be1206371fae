//! Finds the bytes that give delimited text its structure, 64 at a time, with vector instructions.

use wide::u8x16;

const BLOCK_BYTES: usize = 64;
const VECTOR_BYTES: usize = 16;

/// Searches one text. It remembers the block that it looked at last, where the next search nearly always ends.
pub struct Marks<'t> {
    bytes: &'t [u8],
    delimiter: u8,
    block_start: usize,
    /// Bit `n` is set if the byte at `block_start + n` is the delimiter, a CR or an LF.
    separators: u64,
    quotes: u64,
}

impl<'t> Marks<'t> {
    pub fn new(bytes: &'t [u8], delimiter: u8) -> Self {
        let mut marks = Self { bytes, delimiter, block_start: 0, separators: 0, quotes: 0 };
        marks.load(0);
        marks
    }

    /// Returns the index of the first delimiter, CR or LF at or after `at`.
    #[inline(always)]
    pub fn separator_from(&mut self, at: usize) -> Option<usize> {
        self.first_from(at, |marks| marks.separators)
    }

    /// Returns the index of the first quote at or after `at`.
    #[inline(always)]
    pub fn quote_from(&mut self, at: usize) -> Option<usize> {
        self.first_from(at, |marks| marks.quotes)
    }

    #[inline(always)]
    fn first_from(&mut self, mut at: usize, bits_of: impl Fn(&Self) -> u64) -> Option<usize> {
        loop {
            let offset = at.wrapping_sub(self.block_start);
            if offset < BLOCK_BYTES {
                let bits = bits_of(self) >> offset;
                if bits != 0 {
                    return Some(at + bits.trailing_zeros() as usize);
                }
                at = self.block_start + BLOCK_BYTES;
            }
            if at >= self.bytes.len() {
                return None;
            }
            self.load(at);
        }
    }

    #[inline]
    fn load(&mut self, start: usize) {
        self.block_start = start;
        let rest = &self.bytes[start..];
        if let Some(block) = rest.first_chunk() {
            self.classify(block);
            return;
        }

        let mut block = [0; BLOCK_BYTES];
        block[..rest.len()].copy_from_slice(rest);
        self.classify(&block);
        // The delimiter may be the zero that the block was filled up with.
        self.separators &= (1 << rest.len()) - 1;
    }

    #[inline(always)]
    fn classify(&mut self, block: &[u8; BLOCK_BYTES]) {
        let mut separators = 0;
        let mut quotes = 0;
        for (index, vector) in block.as_chunks::<VECTOR_BYTES>().0.iter().enumerate() {
            let vector = u8x16::from_array(*vector);
            let is = |byte| vector.simd_eq(u8x16::splat(byte));
            let is_separator = is(self.delimiter) | is(b'\n') | is(b'\r');
            separators |= u64::from(is_separator.to_bitmask()) << (index * VECTOR_BYTES);
            quotes |= u64::from(is(b'"').to_bitmask()) << (index * VECTOR_BYTES);
        }
        self.separators = separators;
        self.quotes = quotes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_from_any_place_finds_what_a_plain_one_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 1, 63, 64, 65, 128, 500] {
            let bytes: Vec<u8> =
                (0..length).map(|_| b";\"\r\n".get(random.usize(..90)).map_or(b'x', |&b| b)).collect();
            let plain = |at: usize, wanted: &[u8]| (at..length).find(|&index| wanted.contains(&bytes[index]));

            let mut marks = Marks::new(&bytes, b';');
            for _ in 0..300 {
                let at = random.usize(..=length);
                assert_eq!(marks.separator_from(at), plain(at, b";\r\n"));
                assert_eq!(marks.quote_from(at), plain(at, b"\""));
            }
        }
    }
}
