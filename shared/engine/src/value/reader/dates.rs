//! Reads the cells of `date`, `time` and `timestamp` columns.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType, Fault};
use fleet_model::names::quoted;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use crate::value::pattern::{CountedFormat, Moment, Pattern, parse_iso};
use crate::value::temporal::{LocalZone, to_utc};
use crate::value::violation::Violation;

pub struct DateReader {
    data_type: DataType,
    /// The column's `formats` as the contract spells them, for messages.
    formats: Vec<String>,
    /// The formats that are sound, compiled.
    patterns: Vec<Pattern>,
    /// A count is tried after the patterns.
    counted: Option<CountedFormat>,
    zone: Option<LocalZone>,
}

impl DateReader {
    /// Makes a reader from the time zone and formats that are sound, and adds a fault for each of the others.
    pub fn compile(column: &Column, faults: &mut Vec<Fault>) -> Self {
        let zone = find_zone(column, faults);

        let mut patterns = Vec::new();
        let mut counted = None;
        for format in &column.formats {
            if let Some(count) = CountedFormat::named(format) {
                if counted.replace(count).is_some() {
                    faults.push(Fault::at(
                        "formats",
                        format!("the format {} reads the same numbers as an earlier one", quoted(format)),
                    ));
                } else if column.data_type() == DataType::Time {
                    faults.push(Fault::at(
                        "formats",
                        format!("the format {} does not describe a time", quoted(format)),
                    ));
                }
                continue;
            }
            match compile_format(format, column, &patterns) {
                Ok(pattern) => patterns.push(pattern),
                Err(problem) => {
                    faults.push(Fault::at("formats", format!("the format {} {problem}", quoted(format))))
                }
            }
        }

        Self { data_type: column.data_type(), formats: column.formats.clone(), patterns, counted, zone }
    }

    /// A column without `formats` reads ISO 8601, which is also how a native date or time is spelled.
    #[inline(always)]
    fn parse(&self, kind: Kind, text: &str) -> Option<Moment> {
        if !self.has_formats() || !matches!(kind, Kind::Text | Kind::Number) {
            return parse_iso(text);
        }
        for pattern in &self.patterns {
            if let Some(moment) = pattern.parse(text) {
                return Some(moment);
            }
        }
        self.counted?.parse(text)
    }

    #[inline(always)]
    fn has_formats(&self) -> bool {
        !self.patterns.is_empty() || self.counted.is_some()
    }

    #[inline]
    pub fn read_date(&self, kind: Kind, text: &str) -> Result<Date, Box<Violation>> {
        let Some(Moment { date: Some(date), time, offset }) = self.parse(kind, text) else {
            return Err(self.mismatch());
        };
        let has_time = time.is_some_and(|time| time != Time::midnight());
        let has_offset = offset.is_some_and(|offset| offset != 0);
        if has_time || has_offset {
            let problem = "has a time or a zone, which a date would lose";
            return Err(Violation::new("type", problem, self.expected_formats()));
        }
        Ok(date)
    }

    pub fn read_time(&self, kind: Kind, text: &str) -> Result<Time, Box<Violation>> {
        match self.parse(kind, text) {
            Some(Moment { date: None, time: Some(time), offset: None | Some(0) }) => Ok(time),
            _ => Err(self.mismatch()),
        }
    }

    /// Returns the date and time in UTC.
    #[inline(always)]
    pub fn read_timestamp(&self, kind: Kind, text: &str) -> Result<DateTime, Box<Violation>> {
        let Some(Moment { date: Some(date), time, offset }) = self.parse(kind, text) else {
            return Err(self.mismatch());
        };
        let local = date.to_datetime(time.unwrap_or(Time::midnight()));
        to_utc(local, offset, self.zone.as_ref())
            .map_err(|problem| {
            let expected = "a time with its offset, such as +01:00 (`ambiguous_time` in the contract settles a \
                            repeated hour)";
            Violation::new("time_zone", problem, expected)
        })
    }

    #[cold]
    fn mismatch(&self) -> Box<Violation> {
        Violation::new("type", format!("is not a {}", self.data_type), self.expected_formats())
    }

    fn expected_formats(&self) -> String {
        if self.has_formats() {
            return self.formats.join(" or ");
        }
        match self.data_type {
            DataType::Date => "yyyy-MM-dd".into(),
            DataType::Time => "HH:mm:ss, with up to six decimals".into(),
            _ => "yyyy-MM-ddTHH:mm:ss, with up to six decimals and an optional offset".into(),
        }
    }
}

fn find_zone(column: &Column, faults: &mut Vec<Fault>) -> Option<LocalZone> {
    let name = column.time_zone.as_deref()?;
    let Ok(zone) = TimeZone::get(name) else {
        faults.push(Fault::at(
            "time_zone",
            format!("`time_zone` {} is not a zone like Europe/Oslo", quoted(name)),
        ));
        return None;
    };
    Some(LocalZone { zone, ambiguous_time: column.ambiguous_time })
}

/// Compiles one of the column's formats, which must suit the column's type and the `earlier` formats.
fn compile_format(format: &str, column: &Column, earlier: &[Pattern]) -> Result<Pattern, String> {
    let pattern = Pattern::compile(format)?;

    let data_type = column.data_type();
    let needs_date = data_type != DataType::Time;
    if column.kind.is_temporal() && pattern.has_date != needs_date {
        return Err(format!("does not describe a {data_type}"));
    }
    if earlier.iter().any(|other| other.conflicts_with(&pattern)) {
        return Err("reads the same text as an earlier format, with the parts swapped".into());
    }
    Ok(pattern)
}
