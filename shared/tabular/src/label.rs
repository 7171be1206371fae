//! A short text that is compared or written millions of times, at the cost of a few machine words.

const WIDTH: usize = 32;

#[derive(Default)]
pub struct Label {
    bytes: Vec<u8>,
    /// The first bytes, filled up with zeros, and ones in the place of each.
    padded: [u8; WIDTH],
    mask: [u8; WIDTH],
}

impl Label {
    pub fn set(&mut self, bytes: &[u8]) {
        let length = bytes.len().min(WIDTH);
        (self.padded, self.mask) = Default::default();
        self.padded[..length].copy_from_slice(&bytes[..length]);
        self.mask[..length].fill(0xff);
        bytes.clone_into(&mut self.bytes);
    }

    /// What precedes each value in a normalized record: `{"name":` or `,"name":`.
    pub fn of_record<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let label = |(index, name)| {
            let (mut label, mut bytes) = (Self::default(), vec![if index == 0 { b'{' } else { b',' }]);
            crate::value::write_string(name, &mut bytes);
            bytes.push(b':');
            label.set(&bytes);
            label
        };
        names.enumerate().map(label).collect()
    }

    /// Its length, if `text` starts with it.
    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> Option<usize> {
        let is_found = match text.first_chunk::<WIDTH>().filter(|_| self.bytes.len() <= WIDTH) {
            Some(head) => std::array::from_fn(|at| head[at] & self.mask[at]) == self.padded,
            None => text.starts_with(&self.bytes),
        };
        is_found.then_some(self.bytes.len())
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.bytes.len();
        if self.bytes.len() > WIDTH {
            return out.extend_from_slice(&self.bytes);
        }
        out.extend_from_slice(&self.padded);
        out.truncate(end);
    }
}
