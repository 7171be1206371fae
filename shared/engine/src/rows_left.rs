//! Counts how many of some files' rows a load strategy would leave in their table, in bounded memory.
//!
//! It is a forecast: deletes, and the rows that one file drops as duplicates under `replace`, are counted as rows.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};

use fleet_model::contract::LoadStrategy;
use fleet_model::entity::TableRule;
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::profile::DistinctCounter;
use crate::validate::RowFile;

/// Beyond this many keys or partitions, the count is an estimate.
const MAX_HASHES: usize = 1 << 20;

/// It is written to as a file of records is, for one file after another, the latest first. A record that lacks a column
/// of the key or the partition is not counted.
pub struct RowsLeft<'a> {
    rule: &'a TableRule,
    /// The line that is being written, which may come in several pieces.
    line: Vec<u8>,
    rows: u64,
    keys: DistinctCounter,
    /// The partitions that a later file has, and those of the file that is being written.
    replaced_partitions: HashSet<u64>,
    own_partitions: HashSet<u64>,
    replaced_rows: u64,
}

impl<'a> RowsLeft<'a> {
    pub fn new(rule: &'a TableRule) -> Self {
        Self {
            rule,
            line: Vec::new(),
            rows: 0,
            keys: DistinctCounter::new(MAX_HASHES),
            replaced_partitions: HashSet::new(),
            own_partitions: HashSet::new(),
            replaced_rows: 0,
        }
    }

    pub fn end_file(&mut self) {
        self.replaced_partitions.extend(self.own_partitions.drain());
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn left(&self) -> u64 {
        match self.rule.strategy {
            LoadStrategy::Append => self.rows,
            LoadStrategy::Merge => self.keys.count().min(self.rows),
            LoadStrategy::Replace => self.rows - self.replaced_rows,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.keys.is_exact() && self.has_room_for_partitions()
    }

    fn has_room_for_partitions(&self) -> bool {
        self.replaced_partitions.len() + self.own_partitions.len() < MAX_HASHES
    }

    fn count_line(&mut self) -> io::Result<()> {
        let is_replacing = self.rule.strategy.replaces_table();
        let names = if is_replacing { &self.rule.partition_by } else { &self.rule.primary_key };
        let record: Map<String, Value> = serde_json::from_slice(&self.line)?;
        let values: Option<Vec<&Value>> = names.iter().map(|name| record.get(name)).collect();
        let Some(values) = values else { return Ok(()) };

        self.rows += 1;
        let hash = xxh3_64(&serde_json::to_vec(&values)?);
        if !is_replacing {
            self.keys.add(hash);
        } else if self.replaced_partitions.contains(&hash) {
            self.replaced_rows += 1;
        } else if self.has_room_for_partitions() {
            self.own_partitions.insert(hash);
        }
        Ok(())
    }
}

impl Write for RowsLeft<'_> {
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
impl RowFile for RowsLeft<'_> {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(io::empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_strategy_leaves_its_own_rows_however_the_writes_fall() {
        let later = "{\"id\":1,\"day\":1}\n{\"day\":1,\"id\":2}\n";
        let earlier = "{\"id\":1,\"day\":1}\n{\"id\":3,\"day\":2}\n{\"id\":2,\"day\":2}\n";
        let cases = [
            (LoadStrategy::Merge, vec![], 3),
            (LoadStrategy::Replace, vec![], 2),
            (LoadStrategy::Replace, vec!["day".to_owned()], 4),
        ];
        for (strategy, partition_by, left) in cases {
            let rule =
                TableRule { strategy, primary_key: vec!["id".into()], partition_by, ..TableRule::default() };
            for size in 1..=earlier.len() {
                let mut counter = RowsLeft::new(&rule);
                for file in [later, earlier] {
                    for piece in file.as_bytes().chunks(size) {
                        counter.write_all(piece).unwrap();
                    }
                    counter.end_file();
                }
                assert_eq!((counter.rows(), counter.left()), (5, left), "{rule:?} in pieces of {size}");
            }
        }
    }
}
