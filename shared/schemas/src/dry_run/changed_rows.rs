//! Counts the records that differ from those in raw, as they are written, since no disk may have room for them.

use std::cell::Cell;
use std::io::{self, BufRead, Write};
use std::rc::Rc;

use serde_json::Value;

pub(super) type SharedCount = Rc<Cell<u64>>;

/// Compares each line that is written to it with the next line of the published records.
pub(super) struct ChangeCounter<R> {
    published: R,
    /// The line that is being written, which may come in several pieces.
    line: Vec<u8>,
    changed: SharedCount,
}

impl<R> ChangeCounter<R> {
    /// Sets the count to zero, since each pass over the file writes all records again.
    pub fn new(published: R, changed: &SharedCount) -> Self {
        changed.set(0);
        Self { published, line: Vec::new(), changed: changed.clone() }
    }
}

impl<R: BufRead> Write for ChangeCounter<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut unread = bytes;
        let mut published_line = Vec::new();
        while unread.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            self.published.read_until(b'\n', &mut published_line)?;
            if !is_same_record(&published_line, &self.line) {
                self.changed.update(|count| count + 1);
            }
            published_line.clear();
            self.line.clear();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Two records are the same if only the order of their members differs. That leaves the sum of their bytes as it
/// was, so most records that differ are told apart without being parsed.
fn is_same_record(old: &[u8], new: &[u8]) -> bool {
    let byte_sum = |line: &[u8]| line.iter().map(|&byte| u64::from(byte)).sum::<u64>();
    let parse = |line: &[u8]| serde_json::from_slice::<Value>(line).ok();
    old == new || (byte_sum(old) == byte_sum(new) && parse(old) == parse(new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_compared_by_value_however_the_writes_fall() {
        let before = b"{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":4}\n{\"a\":5,\"b\":6}\n{\"a\":7}\n";
        let after = b"{\"b\":2,\"a\":1}\n{\"a\":4,\"b\":3}\n{\"a\":5,\"b\":6}\n{\"a\":null}\n";
        let changed = SharedCount::default();
        for size in 1..=after.len() {
            let mut counter = ChangeCounter::new(&before[..], &changed);
            for piece in after.chunks(size) {
                counter.write_all(piece).unwrap();
            }
            assert_eq!(changed.get(), 2, "in pieces of {size}");
        }
    }
}
