//! Counts how many different keys some records have, in fixed memory.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::profile::DistinctCounter;
use crate::validate::RowFile;

/// Beyond this many keys, their number is estimated.
const MAX_EXACT_KEYS: usize = 1 << 20;

/// It is written to as a file of records is. A record that lacks a column of the key is not counted.
pub struct KeyCounter<'a> {
    key: &'a [String],
    /// The line that is being written, which may come in several pieces.
    line: Vec<u8>,
    records: u64,
    keys: DistinctCounter,
}

impl<'a> KeyCounter<'a> {
    pub fn new(key: &'a [String]) -> Self {
        Self { key, line: Vec::new(), records: 0, keys: DistinctCounter::new(MAX_EXACT_KEYS) }
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    pub fn keys(&self) -> u64 {
        self.keys.count().min(self.records)
    }

    pub fn is_exact(&self) -> bool {
        self.keys.is_exact()
    }

    fn count_line(&mut self) -> io::Result<()> {
        let record: Map<String, Value> = serde_json::from_slice(&self.line)?;
        let values: Option<Vec<&Value>> = self.key.iter().map(|name| record.get(name)).collect();
        if let Some(values) = values {
            self.records += 1;
            self.keys.add(xxh3_64(&serde_json::to_vec(&values)?));
        }
        Ok(())
    }
}

impl Write for KeyCounter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut unread = bytes;
        while unread.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            self.count_line()?;
            self.line.clear();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The rows that are taken out as repeats stay counted, since they are the ones that a key makes one.
impl RowFile for KeyCounter<'_> {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(io::empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_counted_however_the_writes_fall() {
        let records = b"{\"a\":1,\"b\":2}\n{\"b\":2,\"a\":1,\"c\":0}\n{\"a\":2,\"b\":1}\n{\"a\":3}\n";
        let key = ["a".to_owned(), "b".to_owned()];
        for size in 1..=records.len() {
            let mut counter = KeyCounter::new(&key);
            for piece in records.chunks(size) {
                counter.write_all(piece).unwrap();
            }
            assert_eq!((counter.records(), counter.keys()), (3, 2), "in pieces of {size}");
        }
    }
}
