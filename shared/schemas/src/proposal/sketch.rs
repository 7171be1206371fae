//! Describes what a column's values look like, without holding any of them.

use fleet_engine::profile::ColumnProfile;
use fleet_model::contract::Type;
use serde::{Deserialize, Serialize};

/// How many percentage points two columns may differ by, and still resemble each other.
const EMPTY_TOLERANCE: u8 = 35;
const DISTINCT_TOLERANCE: u8 = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    pub name: String,
    pub kind: Type,
    pub has_values: bool,
    /// The lengths of the shortest value and of the longest.
    pub lengths: (usize, usize),
    pub percent_empty: u8,
    pub percent_distinct: u8,
}

impl Sketch {
    pub fn of(column: &ColumnProfile) -> Self {
        Self {
            name: column.name.clone(),
            kind: column.inferred.kind,
            has_values: column.values > 0,
            lengths: (column.min_length, column.max_length),
            percent_empty: column.percent_empty(),
            percent_distinct: percent(column.distinct, column.values),
        }
    }

    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.has_values
            && other.has_values
            && self.kind == other.kind
            && are_near(self.lengths.0, other.lengths.0)
            && are_near(self.lengths.1, other.lengths.1)
            && self.percent_empty.abs_diff(other.percent_empty) <= EMPTY_TOLERANCE
            && self.percent_distinct.abs_diff(other.percent_distinct) <= DISTINCT_TOLERANCE
    }
}

fn percent(part: u64, whole: u64) -> u8 {
    (part * 100 / whole.max(1)) as u8
}

/// Two lengths are near if they differ by one, or by no more than half of the greater.
fn are_near(a: usize, b: usize) -> bool {
    a.abs_diff(b) <= (a.max(b) / 2).max(1)
}
