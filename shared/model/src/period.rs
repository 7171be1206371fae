//! A length of time as an operator writes it: `36h`, `1 week`, `1 month`.

use std::fmt;
use std::str::FromStr;

use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Period(Span);

impl Period {
    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// By the calendar in UTC.
    pub fn after(self, start: Timestamp) -> Timestamp {
        let end = Offset::UTC.to_datetime(start).checked_add(self.0);
        end.and_then(|end| Offset::UTC.to_timestamp(end)).unwrap_or(Timestamp::MAX)
    }
}

impl PartialEq for Period {
    fn eq(&self, other: &Self) -> bool {
        self.0.fieldwise() == other.0
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.parse().ok().filter(|span: &Span| !span.is_negative());
        span.map(Self).ok_or("expected a period like 90m, 12h, 1d, 2w or 1mo")
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}
