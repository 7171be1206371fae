//! Reads and shows a length of time as an operator writes it, such as `36h`, `1 week` or `1 month`.

use std::fmt;
use std::str::FromStr;

use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

/// A length of time that keeps its units, since a month has no fixed number of hours.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Period(Span);

impl Period {
    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// The time at which this period ends if it begins at `start`, by the calendar in UTC. A period that would
    /// run past the last possible time ends there.
    pub fn after(self, start: Timestamp) -> Timestamp {
        let Ok(end) = Offset::UTC.to_datetime(start).checked_add(self.0) else {
            return Timestamp::MAX;
        };
        Offset::UTC.to_timestamp(end).unwrap_or(Timestamp::MAX)
    }

    /// Does the same backwards: the time at which this period begins if it ends at `end`.
    pub fn before(self, end: Timestamp) -> Timestamp {
        let start = Offset::UTC.to_datetime(end).checked_sub(self.0);
        start.and_then(|start| Offset::UTC.to_timestamp(start)).unwrap_or(Timestamp::MIN)
    }
}

/// Periods are compared unit by unit, so `1d` differs from `24h`.
impl PartialEq for Period {
    fn eq(&self, other: &Self) -> bool {
        self.0.fieldwise() == other.0
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<Span>() {
            Ok(span) if !span.is_negative() => Ok(Self(span)),
            _ => Err("expected a period like 90m, 12h, 1d, 2w or 1mo"),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_counted_by_the_calendar() {
        let start: Timestamp = "2026-01-31T00:00:00Z".parse().unwrap();
        let cases = [
            ("36h", "2026-02-01T12:00:00Z"),
            ("1 week", "2026-02-07T00:00:00Z"),
            ("1mo", "2026-02-28T00:00:00Z"),
        ];
        for (text, end) in cases {
            let period: Period = text.parse().unwrap();
            assert_eq!(period.after(start).to_string(), end, "{text}");
        }
    }

    #[test]
    fn a_period_has_a_unit_and_is_not_negative() {
        for text in ["", "12", "-1d", "soon"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }
}
