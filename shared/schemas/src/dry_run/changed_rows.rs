//! Counts the records that differ from those in raw. It keeps a short hash of each, since no disk may have room
//! for the records themselves.

use std::io::{self, BufRead, BufReader, Read, Write};

use fleet_engine::validate::{RowFile, ScratchFile};
use fleet_formats::json::scan::{Scan, Scanner};
use fleet_model::contract::DELETED;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Takes the place of the file of records, and holds one line with a hash for each of them.
pub(super) struct RecordHashes {
    file: ScratchFile,
    /// The line that is being written, which may come in several pieces.
    line: Vec<u8>,
    /// After `start_over`, the lines that are written are some of those that it returned, and so hashes already.
    is_given_hashes: bool,
}

impl RecordHashes {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: ScratchFile::new()?, line: Vec::new(), is_given_hashes: false })
    }

    /// Compares each record with the one on the same line of `published`.
    pub fn count_changed(mut self, mut published: impl BufRead) -> io::Result<u64> {
        let mut changed = 0;
        let mut published_line = Vec::new();
        for hash in BufReader::new(self.file.start_over()?).lines() {
            published_line.clear();
            published.read_until(b'\n', &mut published_line)?;
            changed += u64::from(hash? != hash_of(&published_line));
        }
        Ok(changed)
    }
}

impl Write for RecordHashes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_given_hashes {
            return self.file.write(bytes);
        }

        let mut unread = bytes;
        let mut hashes = Vec::new();
        while unread.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            writeln!(hashes, "{}", hash_of(&self.line))?;
            self.line.clear();
        }
        self.file.write_all(&hashes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RowFile for RecordHashes {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        self.is_given_hashes = true;
        self.file.start_over()
    }
}

/// Two records are the same if they differ only in the order of their members, or in saying that they are no deletes.
fn hash_of(record: &[u8]) -> String {
    let hash = sum_of_members(&String::from_utf8_lossy(record)).unwrap_or_else(|_| xxh3_64(record));
    format!("{hash:016x}")
}

fn sum_of_members(record: &str) -> Scan<u64> {
    let is_complete = true;
    let mut scanner = Scanner::new(record, is_complete);
    let mut sum = 0_u64;
    let mut has_member = scanner.take(b'{')?;
    while has_member {
        let name = scanner.key()?;
        let json = scanner.value(fleet_engine::MAX_RECORD_NESTING)?;
        if name != DELETED || json == "true" {
            sum = sum.wrapping_add(xxh3_64_with_seed(json.as_bytes(), xxh3_64(name.as_bytes())));
        }
        has_member = scanner.take_separator(b'}')?;
    }
    Ok(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &[u8] = b"{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":4}\n{\"a\":5,\"b\":6}\n{\"a\":7}\n";

    #[test]
    fn records_are_compared_by_value_however_the_writes_fall() {
        let after = b"{\"b\":2,\"a\":1}\n{\"a\":4,\"b\":3}\n{\"a\":5,\"b\":6}\n{\"a\":null}\n";
        for size in 1..=after.len() {
            let mut hashes = RecordHashes::new().unwrap();
            for piece in after.chunks(size) {
                hashes.write_all(piece).unwrap();
            }
            assert_eq!(hashes.count_changed(BEFORE).unwrap(), 2, "in pieces of {size}");
        }
    }

    #[test]
    fn a_record_that_is_taken_out_again_is_not_compared() {
        let mut hashes = RecordHashes::new().unwrap();
        hashes.write_all(b"{\"a\":0}\n").unwrap();
        hashes.write_all(BEFORE).unwrap();

        let mut written = BufReader::new(hashes.start_over().unwrap());
        written.skip_until(b'\n').unwrap();
        io::copy(&mut written, &mut hashes).unwrap();
        assert_eq!(hashes.count_changed(BEFORE).unwrap(), 0);
    }
}
