//! The span of time that a file's rows cover.

use std::fmt;

use jiff::civil::{DateTime, Time};
use serde::{Deserialize, Serialize};

/// The first and the last value that a file has in one column of dates or timestamps. A date counts as its midnight.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DateRange {
    pub first: DateTime,
    pub last: DateTime,
}

impl DateRange {
    pub fn at(time: DateTime) -> Self {
        Self { first: time, last: time }
    }

    /// The least range that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self { first: self.first.max(other.first), last: self.last.min(other.last) };
        (shared.first <= shared.last).then_some(shared)
    }
}

impl fmt::Display for DateRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let has_only_dates = self.first.time() == Time::midnight() && self.last.time() == Time::midnight();
        let pattern = if has_only_dates { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S" };
        write!(formatter, "{}", self.first.strftime(pattern))?;
        if self.last != self.first {
            write!(formatter, " to {}", self.last.strftime(pattern))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(first: &str, last: &str) -> DateRange {
        DateRange { first: first.parse().unwrap(), last: last.parse().unwrap() }
    }

    #[test]
    fn ranges_overlap_where_both_have_rows() {
        let week = range("2026-03-02", "2026-03-08");
        let cases = [
            (range("2026-03-03", "2026-03-09"), Some("2026-03-03 to 2026-03-08")),
            (range("2026-03-08", "2026-03-14"), Some("2026-03-08")),
            (range("2026-03-09", "2026-03-15"), None),
            (range("2026-03-07T22:30", "2026-03-09"), Some("2026-03-07 22:30:00 to 2026-03-08 00:00:00")),
        ];
        for (other, expected) in cases {
            assert_eq!(week.overlap(other).map(|shared| shared.to_string()).as_deref(), expected);
        }
    }
}
