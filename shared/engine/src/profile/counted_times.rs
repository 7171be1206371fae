//! Points out a column of whole numbers that may be times. No value can show that, so it is left to the operator.

use std::ops::RangeInclusive;

use fleet_formats::Issue;
use fleet_model::contract::{Column, DataType, Type};

use super::infer::{Inferred, type_and_options};
use crate::snake_case::snake_case;
use crate::value::pattern::CountedFormat;

/// The words of a column's name that hint at a time.
const TIME_WORDS: [&str; 9] =
    ["time", "timestamp", "datetime", "date", "epoch", "ts", "at", "created", "updated"];

/// Each format's counts from about 1990 to 2050.
const LIKELY_COUNTS: [(CountedFormat, RangeInclusive<i64>, DataType); 3] = [
    (CountedFormat::EpochSeconds, 630_000_000..=2_530_000_000, DataType::Timestamp),
    (CountedFormat::EpochMillis, 630_000_000_000..=2_530_000_000_000, DataType::Timestamp),
    (CountedFormat::ExcelSerial, 32_800..=54_800, DataType::Date),
];

pub fn issue(name: &str, inferred: &Inferred) -> Option<Issue> {
    let range = inferred.range.as_ref().filter(|_| inferred.column.kind == Type::Integer)?;
    let min: i64 = range.min.parse().ok()?;
    let max: i64 = range.max.parse().ok()?;
    let (format, _, data_type) =
        LIKELY_COUNTS.into_iter().find(|(_, counts, _)| counts.contains(&min) && counts.contains(&max))?;
    if !snake_case(name).split('_').any(|word| TIME_WORDS.contains(&word)) {
        return None;
    }

    let reading = Column { formats: vec![format.name().to_owned()], ..Column::new("", "", data_type) };
    let mut issue =
        Issue::new("may_be_times", "The numbers may be dates or times, which these options would read:");
    issue.choices = vec![type_and_options(&reading)];
    Some(issue)
}
