//! Writes Excel's serial numbers, which count days, as dates, times and durations.

use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use super::number_format::DateTimeParts;
use crate::chunk::Kind;
use crate::iso::{write_date, write_time};

const SECONDS_PER_DAY: i64 = 86_400;
const MILLIS_PER_DAY: i64 = 86_400_000;
const MILLIS_PER_HOUR: u64 = 3_600_000;

/// The year from which a workbook counts its days.
#[derive(Clone, Copy, PartialEq)]
pub enum DateSystem {
    From1900,
    From1904,
}

/// Appends a duration: as a time of day if it can be one, and otherwise as text such as `36:00:00`.
pub fn write_elapsed(serial: f64, shows_fractions: bool, out: &mut String) -> Kind {
    let millis = to_millis(serial, shows_fractions);
    if (0..MILLIS_PER_DAY).contains(&millis) {
        push_ascii(out, |bytes| write_time(time_of_day(millis), bytes));
        return Kind::Time;
    }

    let hours = millis.unsigned_abs() / MILLIS_PER_HOUR;
    let millis_past_hour = millis.unsigned_abs() % MILLIS_PER_HOUR;
    let mut clock = String::new();
    push_ascii(&mut clock, |bytes| write_time(time_of_day(millis_past_hour as i64), bytes));

    if millis < 0 {
        out.push('-');
    }
    out.push_str(&hours.to_string());
    // The clock reads `00:mm:ss`, and the hours take the place of its zeros.
    out.push_str(&clock[2..]);
    Kind::Text
}

/// Appends a date, a time or both. It writes nothing, and returns `None`, if no date has this number.
pub fn write_date_time(
    serial: f64,
    parts: DateTimeParts,
    date_system: DateSystem,
    out: &mut String,
) -> Option<Kind> {
    let millis = to_millis(serial, parts.shows_fractions);
    let days = millis.div_euclid(MILLIS_PER_DAY);
    let millis_of_day = millis.rem_euclid(MILLIS_PER_DAY);

    // Day 0 is a real date only in the 1904 system.
    let shows_day_zero = parts.shows_date && date_system == DateSystem::From1904;
    if days == 0 && parts.shows_time && !shows_day_zero {
        push_ascii(out, |bytes| write_time(time_of_day(millis_of_day), bytes));
        return Some(Kind::Time);
    }

    let day = date_of(days, date_system)?;
    // A time that the format hides is still in the cell, and is not dropped.
    let has_time = parts.shows_time || millis_of_day > 0;
    push_ascii(out, |bytes| {
        write_date(day, bytes);
        if has_time {
            bytes.push(b'T');
            write_time(time_of_day(millis_of_day), bytes);
        }
    });
    Some(if has_time { Kind::Timestamp } else { Kind::Date })
}

fn date_of(days: i64, date_system: DateSystem) -> Option<Date> {
    // Excel gives the number 60 to 29 February 1900, which did not exist, so the days before it count from
    // another start. Negative numbers come from LibreOffice, which counts on backwards for earlier dates.
    let day_zero = match days {
        _ if date_system == DateSystem::From1904 => date(1904, 1, 1),
        0 | 60 => return None,
        1..60 => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let elapsed = SignedDuration::from_secs(days.checked_mul(SECONDS_PER_DAY)?);
    let day = day_zero.checked_add(elapsed).ok()?;
    if day.year() > 0 { Some(day) } else { None }
}

/// Rounds a serial number to the millisecond if its format shows fractions, and otherwise to the second.
fn to_millis(serial: f64, shows_fractions: bool) -> i64 {
    if shows_fractions {
        return (serial * MILLIS_PER_DAY as f64).round() as i64;
    }
    let seconds = (serial * SECONDS_PER_DAY as f64).round();
    (seconds * 1000.0) as i64
}

fn time_of_day(millis: i64) -> Time {
    Time::midnight().wrapping_add(SignedDuration::from_millis(millis))
}

/// Appends to a string what one of the ISO writers, which work on bytes, writes.
fn push_ascii(out: &mut String, write: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = Vec::with_capacity(32);
    write(&mut bytes);
    out.push_str(std::str::from_utf8(&bytes).unwrap_or(""));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_are_counted_as_the_workbooks_date_system_counts_them() {
        let cases = [
            (DateSystem::From1900, -1, Some(date(1899, 12, 29))),
            (DateSystem::From1900, 0, None),
            (DateSystem::From1900, 1, Some(date(1900, 1, 1))),
            (DateSystem::From1900, 60, None),
            (DateSystem::From1900, 61, Some(date(1900, 3, 1))),
            (DateSystem::From1900, -700_000, None),
            (DateSystem::From1904, 0, Some(date(1904, 1, 1))),
            (DateSystem::From1904, 60, Some(date(1904, 3, 1))),
        ];
        for (date_system, days, expected) in cases {
            assert_eq!(date_of(days, date_system), expected, "{days}");
        }
    }
}
