//! The share of a column's profile that a worker can gather from its own part, without waiting for the others.

use fleet_formats::{Kind, RowChunk};

use super::distinct::{DistinctCounter, Novelty, hash_of};
use super::infer::PartInference;
use super::range::LengthRange;

/// What one worker knows of one column. All of it has been merged by the time that the worker takes a new part.
pub struct ColumnScanner {
    distinct: DistinctCounter,
    /// The lengths are counted in characters.
    lengths: LengthRange,
    inference: PartInference,
}

/// What one part adds to a column.
pub struct ColumnScan<'s, 'c> {
    pub values: u64,
    pub broken: u64,
    /// The hash and the text of each value that this worker had not met, as far as it keeps track.
    pub new_values: Vec<(u64, &'c str)>,
    pub lengths: &'s LengthRange,
    pub inference: &'s mut PartInference,
}

impl ColumnScanner {
    pub fn new(column: usize) -> Self {
        Self {
            distinct: DistinctCounter::for_column(column),
            lengths: LengthRange::default(),
            inference: PartInference::default(),
        }
    }

    pub fn scan<'c>(&mut self, chunk: &'c RowChunk, column: usize) -> ColumnScan<'_, 'c> {
        let mut values = 0;
        let mut broken = 0;
        let mut new_values = Vec::new();
        for (row, kind, text) in chunk.column(column) {
            if kind == Kind::Broken {
                broken += 1;
                continue;
            }
            values += 1;

            let hash = hash_of(kind, text);
            match self.distinct.add(hash) {
                // A value says nothing new when it comes again.
                Novelty::Known => continue,
                Novelty::New => new_values.push((hash, text)),
                Novelty::Untracked => {}
            }
            self.lengths.add(if text.is_ascii() { text.len() } else { text.chars().count() });
            self.inference.add(kind, text, hash, || chunk.row(row).place);
        }
        ColumnScan { values, broken, new_values, lengths: &self.lengths, inference: &mut self.inference }
    }
}
