//! Draws the seeded cases, and collects what Fleet reads from a case's file.

use std::fmt::Debug;
use std::path::Path;
use std::{fs, thread};

use fastrand::Rng;
use fleet_formats::{Error, Kind, Parallelism, Place, SourceFile, Table, read};
use fleet_model::Parsing;
use proptest::test_runner::Config;

/// This is well beyond the rows that a grid holds back to find its header.
const MAX_ROWS: usize = 70;
/// So many rows make a file that is longer than a reader's buffers.
const LONG_FILE_ROWS: usize = 3000;

/// One generated file and the way in which it is read. All of it follows from the seed.
pub struct Case {
    pub random: Rng,
    seed: u32,
    is_long: bool,
    parallelism: Parallelism,
    /// The file that was last read, which is saved if the case fails.
    file: Vec<u8>,
}

/// A row as Fleet read it, or as it should have.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub place: Place,
    pub has_fault: bool,
    pub cells: Vec<Cell>,
}

#[derive(Debug, PartialEq)]
pub struct Cell {
    pub column: usize,
    pub kind: Kind,
    pub text: String,
}

/// All that Fleet read from a file.
pub struct Output {
    pub table: Table,
    /// The names that the chunks gave the columns, by their numbers.
    pub names: Vec<String>,
    pub records: Vec<Record>,
}

/// Returns the same cases every time. A `PROPTEST_CASES` above its default of 256 scales their number up.
///
/// The files start small and grow, so that the first failure is easy to read. The last one is long.
pub fn cases(count: u32) -> impl Iterator<Item = Case> {
    let count = count * Config::default().cases.max(256) / 256;
    (0..count).map(move |seed| Case::new(seed, seed + 1 == count))
}

impl Case {
    fn new(seed: u32, is_long: bool) -> Self {
        let mut random = Rng::with_seed(u64::from(seed));
        let parallelism = if is_long {
            Parallelism { workers: random.usize(2..=4), part_bytes: random.usize(4096..65_536) }
        } else {
            let part_bytes = match random.u8(..5) {
                0 => Parallelism::default().part_bytes,
                1 => random.usize(1..=4),
                2 => random.usize(5..=64),
                _ => random.usize(65..=400),
            };
            Parallelism { workers: random.usize(1..=4), part_bytes }
        };
        Self { random, seed, is_long, parallelism, file: Vec::new() }
    }

    pub fn row_count(&mut self) -> usize {
        if self.is_long {
            return LONG_FILE_ROWS;
        }
        let most = MAX_ROWS.min(2 + 3 * self.seed as usize);
        self.random.usize(1..=most)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.random.usize(..chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// Joins some of `pieces`. The text may be empty, and now and then it is longer than 64 bytes.
    pub fn text(&mut self, pieces: &[&str]) -> String {
        let min_bytes = if self.one_in(12) { self.random.usize(65..200) } else { self.random.usize(..12) };
        let mut text = String::new();
        while text.len() < min_bytes {
            text.push_str(self.pick(pieces));
        }
        text
    }

    pub fn read(&mut self, bytes: &[u8], parsing: &Parsing) -> Result<Output, Error> {
        self.file = bytes.to_vec();
        let mut names: Vec<String> = Vec::new();
        let mut records = Vec::new();

        let source = SourceFile { input: &bytes, parsing, contract: None };
        let table = read(source, self.parallelism, |chunk| {
            assert!(chunk.names().starts_with(&names), "a chunk changed the names of earlier columns");
            let known = names.len();
            names.extend_from_slice(&chunk.names()[known..]);

            for row in chunk.rows() {
                let mut cells = Vec::new();
                for (column, kind, text) in row.cells() {
                    assert!(column < names.len(), "a chunk has no name for its column {column}");
                    cells.push(Cell { column, kind, text: text.to_owned() });
                }
                records.push(Record { place: row.place, has_fault: row.fault.is_some(), cells });
            }
            Ok(())
        })?;

        assert_eq!(table.rows, records.len() as u64, "the table counts other rows than the chunks held");
        Ok(Output { table, names, records })
    }
}

/// Whichever assertion fails, the case says how it can be repeated.
impl Drop for Case {
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        let seed = self.seed;
        let Parallelism { workers, part_bytes } = self.parallelism;
        eprintln!(
            "The case with seed {seed} failed, on {workers} worker(s) with parts of {part_bytes} bytes."
        );

        let test = thread::current().name().unwrap_or("references").replace("::", "-");
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}-{seed}"));
        match fs::write(&path, &self.file) {
            Ok(()) => eprintln!("Its file is at {}.", path.display()),
            Err(error) => eprintln!("Its file could not be saved: {error}."),
        }
    }
}

/// Compares row by row, so that a failure shows only the first row that differs.
#[track_caller]
pub fn assert_same_rows<T: Debug + PartialEq>(fleet: &[T], reference: &[T]) {
    for (index, (found, expected)) in fleet.iter().zip(reference).enumerate() {
        assert_eq!(found, expected, "Fleet (left) and the reference (right) differ at index {index}");
    }
    assert_eq!(fleet.len(), reference.len(), "Fleet (left) and the reference (right) differ in their rows");
}

/// Returns the line of each of the rising `offsets`, none of which may lie within a CRLF.
pub fn lines_at(text: &str, offsets: &[usize]) -> Vec<u64> {
    let mut lines = Vec::new();
    let mut line = 1;
    let mut counted_to = 0;
    for &offset in offsets {
        let passed = text[counted_to..offset].replace("\r\n", "\n");
        line += passed.matches(['\r', '\n']).count() as u64;
        lines.push(line);
        counted_to = offset;
    }
    lines
}

/// Whether a value is too empty to keep its row of a CSV file or a worksheet from being skipped.
pub fn is_blank(text: &str) -> bool {
    text.trim_matches([' ', '\t']).is_empty()
}
