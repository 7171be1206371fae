//! Makes the bytes by which the rows of a part are compared with other rows.

use xxhash_rust::xxh3::xxh3_64;

use crate::plan::{RowPlan, TypedRows};
use crate::value::Value;

/// A key starts with the position of its unique column, or with `PRIMARY_KEY`.
pub(super) const COLUMN_BYTES: usize = 2;
const PRIMARY_KEY: u16 = u16::MAX;

/// The primary keys and the unique values of some of a chunk's rows, in their order.
#[derive(Default)]
pub struct PartKeys {
    bytes: Vec<u8>,
    spans: Vec<KeySpan>,
}

/// How many lines have been written to each of validation's two files.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub records: u64,
    pub rejected: u64,
}

struct KeySpan {
    hash: u64,
    start: u32,
    end: u32,
    row: u32,
    records_before: u32,
    rejected_before: u32,
}

pub(super) struct Key<'a> {
    pub hash: u64,
    pub bytes: &'a [u8],
    /// The row's index in its chunk.
    pub row: usize,
    /// What was written before this row, since the keys were last cleared.
    pub before: Written,
}

impl PartKeys {
    /// Adds the keys of a row that is good by itself.
    #[inline]
    pub fn add_row(&mut self, plan: &RowPlan, typed: &TypedRows, row: usize, before: Written) {
        if !plan.key_columns.is_empty() {
            let values = plan.key_columns.iter().map(|&column| typed.value(row, column));
            self.add(PRIMARY_KEY, values, row, before);
        }
        for &column in &plan.unique_columns {
            let value = typed.value(row, column);
            if !matches!(value, Value::Null) && !typed.is_delete(row) {
                self.add(column as u16, [value], row, before);
            }
        }
    }

    #[inline]
    fn add<'a>(
        &mut self,
        column: u16,
        values: impl IntoIterator<Item = &'a Value<'a>>,
        row: usize,
        before: Written,
    ) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&column.to_be_bytes());
        for value in values {
            value.write_key(&mut self.bytes);
            // A value's bytes never contain a zero, so a zero marks its end.
            self.bytes.push(0);
        }
        self.spans.push(KeySpan {
            hash: xxh3_64(&self.bytes[start..]),
            start: start as u32,
            end: self.bytes.len() as u32,
            row: row as u32,
            records_before: before.records as u32,
            rejected_before: before.rejected as u32,
        });
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = Key<'_>> {
        self.spans.iter().map(|span| Key {
            hash: span.hash,
            bytes: &self.bytes[span.start as usize..span.end as usize],
            row: span.row as usize,
            before: Written { records: span.records_before.into(), rejected: span.rejected_before.into() },
        })
    }
}

impl Key<'_> {
    #[inline]
    pub fn is_primary(&self) -> bool {
        unique_column(self.bytes).is_none()
    }
}

/// Returns the position of the unique column that a key is for, or `None` for a primary key.
#[inline]
pub(super) fn unique_column(key: &[u8]) -> Option<usize> {
    match u16::from_be_bytes([key[0], key[1]]) {
        PRIMARY_KEY => None,
        position => Some(position.into()),
    }
}
