//! A short text that is compared or written millions of times, at the cost of a few machine words.

/// A label up to this long is handled as one block of fixed size, which needs no call to `memcmp` or `memcpy`.
const BLOCK_BYTES: usize = 32;

/// A text that recurs in every record, such as the `,"name":` before a JSON value.
#[derive(Clone, Default)]
pub struct Label {
    bytes: Vec<u8>,
    /// The label's first bytes, filled up with zeros.
    padded: [u8; BLOCK_BYTES],
    /// `0xff` wherever `padded` holds a byte of the label, and zero elsewhere.
    mask: [u8; BLOCK_BYTES],
}

impl Label {
    /// Replaces the label's text.
    pub fn set(&mut self, bytes: &[u8]) {
        let length = bytes.len().min(BLOCK_BYTES);

        self.padded.fill(0);
        self.padded[..length].copy_from_slice(&bytes[..length]);

        self.mask.fill(0);
        self.mask[..length].fill(0xff);

        bytes.clone_into(&mut self.bytes);
    }

    /// Returns the label's length, if `text` starts with the label.
    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> Option<usize> {
        let is_found = match text.first_chunk::<BLOCK_BYTES>() {
            Some(block) if self.bytes.len() <= BLOCK_BYTES => {
                let masked: [u8; BLOCK_BYTES] = std::array::from_fn(|at| block[at] & self.mask[at]);
                masked == self.padded
            }
            _ => text.starts_with(&self.bytes),
        };
        if is_found { Some(self.bytes.len()) } else { None }
    }

    /// Appends the label to `out`.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        if self.bytes.len() > BLOCK_BYTES {
            out.extend_from_slice(&self.bytes);
            return;
        }
        let end = out.len() + self.bytes.len();
        out.extend_from_slice(&self.padded);
        out.truncate(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_behaves_like_its_bytes_at_any_length() {
        let text: Vec<u8> = (1..=80).collect();
        let mut label = Label::default();
        for length in [40, 33, 32, 31, 1] {
            label.set(&text[..length]);
            assert_eq!(label.starts(&text), Some(length));
            assert_eq!(label.starts(&text[..length]), Some(length));
            assert_eq!(label.starts(&text[..length - 1]), None);
            assert_eq!(label.starts(&text[1..]), None);

            let mut written = Vec::new();
            label.write(&mut written);
            assert_eq!(written, &text[..length]);
        }
    }
}
