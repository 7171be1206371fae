//! The date and time formats that inference tries, in the order in which it tries them.

use std::sync::LazyLock;

use crate::value::pattern::{ISO_DATE, ISO_TIME, Moment, Pattern, TWELVE_HOUR_TIME, parse_padded_iso};

/// The order of day and month that a format implies for its column.
#[derive(Clone, Copy, PartialEq)]
pub enum DateOrder {
    /// The format reads the same whichever order the column has.
    Either,
    DayFirst,
    MonthFirst,
}

const DATES: [(&str, DateOrder); 14] = [
    (ISO_DATE, DateOrder::Either),
    ("yyyy/MM/dd", DateOrder::Either),
    ("yyyy.MM.dd", DateOrder::Either),
    ("dd.MM.yyyy", DateOrder::Either),
    ("dd/MM/yyyy", DateOrder::DayFirst),
    ("dd-MM-yyyy", DateOrder::DayFirst),
    ("MM/dd/yyyy", DateOrder::MonthFirst),
    ("MM-dd-yyyy", DateOrder::MonthFirst),
    ("d MMM yyyy", DateOrder::Either),
    ("d-MMM-yyyy", DateOrder::Either),
    ("d/MMM/yyyy", DateOrder::Either),
    ("MMM[.] d[,] yyyy", DateOrder::Either),
    ("EEE[,] d MMM yyyy", DateOrder::Either),
    ("EEE[,] MMM d[,] yyyy", DateOrder::Either),
];

/// These are only ever offered to the operator.
const DATES_WITH_SHORT_YEAR: [(&str, DateOrder); 5] = [
    ("dd.MM.yy", DateOrder::Either),
    ("d-MMM-yy", DateOrder::Either),
    ("d MMM yy", DateOrder::Either),
    ("dd/MM/yy", DateOrder::DayFirst),
    ("MM/dd/yy", DateOrder::MonthFirst),
];

/// There must be no more than 128 formats, because a set of them is kept as the bits of a `u128`.
pub static DATE_FORMATS: LazyLock<Vec<DateFormat>> = LazyLock::new(all_formats);

pub struct DateFormat {
    /// The format as a contract spells it.
    pub spelling: String,
    pub order: DateOrder,
    /// The format is one of ISO 8601, which a column reads without naming any `formats`.
    pub is_iso: bool,
    pattern: Pattern,
    /// For an ISO timestamp, the byte between its date and its time.
    time_separator: Option<u8>,
}

impl DateFormat {
    fn new(spelling: &str, order: DateOrder) -> Option<Self> {
        let pattern = Pattern::compile(spelling).ok()?;
        Some(Self { spelling: spelling.to_owned(), order, is_iso: false, pattern, time_separator: None })
    }

    fn iso(spelling: &str, time_separator: Option<u8>) -> Option<Self> {
        let format = Self::new(spelling, DateOrder::Either)?;
        Some(Self { is_iso: true, time_separator, ..format })
    }

    pub fn has_short_year(&self) -> bool {
        self.spelling.contains("yy") && !self.spelling.contains("yyyy")
    }

    #[inline(always)]
    pub fn parse(&self, text: &str) -> Option<Moment> {
        // ISO timestamps are common enough to have a parser that is faster than their pattern.
        if let Some(separator) = self.time_separator
            && text.as_bytes().get(ISO_DATE.len()) == Some(&separator)
            && let Some(moment) = parse_padded_iso(text.as_bytes())
        {
            return Some(moment);
        }
        self.pattern.parse(text)
    }
}

/// The two formats of a bare time, and then each date by itself and with each way to add a time.
fn all_formats() -> Vec<DateFormat> {
    let mut formats =
        vec![DateFormat::iso(ISO_TIME, None), DateFormat::new(TWELVE_HOUR_TIME, DateOrder::Either)];

    for (date, order) in DATES {
        let joined_by_t = format!("{date}'T'{ISO_TIME}[XXX]");
        let joined_by_space = format!("{date} {ISO_TIME}[XXX]");
        if date == ISO_DATE {
            formats.push(DateFormat::iso(date, None));
            formats.push(DateFormat::iso(&joined_by_t, Some(b'T')));
            formats.push(DateFormat::iso(&joined_by_space, Some(b' ')));
        } else {
            formats.push(DateFormat::new(date, order));
            formats.push(DateFormat::new(&joined_by_t, order));
            formats.push(DateFormat::new(&joined_by_space, order));
        }
        formats.push(DateFormat::new(&format!("{date}[,] {TWELVE_HOUR_TIME}"), order));
        formats.push(DateFormat::new(&format!("{date}, {ISO_TIME}"), order));
        formats.push(DateFormat::new(&format!("{date}[,] {ISO_TIME} z"), order));
        formats.push(DateFormat::new(&format!("{date}[,] {TWELVE_HOUR_TIME} z"), order));
    }
    for (date, order) in DATES_WITH_SHORT_YEAR {
        formats.push(DateFormat::new(date, order));
        formats.push(DateFormat::new(&format!("{date} {ISO_TIME}"), order));
        formats.push(DateFormat::new(&format!("{date} {TWELVE_HOUR_TIME}"), order));
    }
    formats.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_compiles_and_has_a_bit_of_its_own() {
        assert_eq!(DATE_FORMATS.len(), 2 + 7 * DATES.len() + 3 * DATES_WITH_SHORT_YEAR.len());
        assert!(DATE_FORMATS.len() <= 128);
    }
}
