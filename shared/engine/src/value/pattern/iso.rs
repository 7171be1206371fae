//! Reads dates and times in ISO 8601, which is what a column without `formats` accepts.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};

use super::compile::Pattern;
use super::matcher::Moment;

pub const ISO_DATE: &str = "yyyy-MM-dd";
pub const ISO_TIME: &str = "HH:mm[:ss[.S]]";
/// The counterpart of `ISO_TIME` with AM or PM. A column reads it only if its `formats` list it.
pub const TWELVE_HOUR_TIME: &str = "hh:mm[:ss[.S]][ ]a";

static ISO_PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let patterns = [
        format!("{ISO_DATE}'T'{ISO_TIME}[XXX]"),
        ISO_DATE.to_owned(),
        format!("{ISO_DATE} {ISO_TIME}[XXX]"),
        ISO_TIME.to_owned(),
    ];
    patterns.iter().filter_map(|pattern| Pattern::compile(pattern).ok()).collect()
});

/// Reads what a column without `formats` accepts, and every native date or time.
#[inline(always)]
pub fn parse_iso(text: &str) -> Option<Moment> {
    if let Some(moment) = parse_padded_iso(text.as_bytes()) {
        return Some(moment);
    }
    parse_by_patterns(text)
}

fn parse_by_patterns(text: &str) -> Option<Moment> {
    ISO_PATTERNS.iter().find_map(|pattern| pattern.parse(text))
}

/// Reads the two spellings that `records.jsonl` and most exports use, without interpreting a pattern:
/// `2026-01-31`, and `2026-01-31T10:00:00Z`. The `T` may be a space, and the `Z` may be absent.
#[inline(always)]
pub fn parse_padded_iso(text: &[u8]) -> Option<Moment> {
    let (date, after_date) = text.split_at_checked(ISO_DATE.len())?;

    let mut time = None;
    let mut offset = None;
    match after_date {
        [] => {}
        [b'T' | b' ', clock @ .., b'Z'] => {
            time = Some(parse_padded_time(clock)?);
            offset = Some(0);
        }
        [b'T' | b' ', clock @ ..] => time = Some(parse_padded_time(clock)?),
        _ => return None,
    }

    let date = parse_padded_date(date)?;
    Some(Moment { date: Some(date), time, offset })
}

#[inline(always)]
fn parse_padded_date(text: &[u8]) -> Option<Date> {
    if !matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _]) {
        return None;
    }
    let year = i16::from(two_digits_at(text, 0)?) * 100 + i16::from(two_digits_at(text, 2)?);
    if year == 0 {
        return None;
    }
    let month = two_digits_at(text, 5)?;
    let day = two_digits_at(text, 8)?;
    Date::new(year, month, day).ok()
}

#[inline(always)]
fn parse_padded_time(text: &[u8]) -> Option<Time> {
    if !matches!(text, [_, _, b':', _, _, b':', _, _]) {
        return None;
    }
    let hour = two_digits_at(text, 0)?;
    let minute = two_digits_at(text, 3)?;
    let second = two_digits_at(text, 6)?;
    Time::new(hour, minute, second, 0).ok()
}

#[inline(always)]
fn two_digits_at(text: &[u8], index: usize) -> Option<i8> {
    let tens = text[index].wrapping_sub(b'0');
    let ones = text[index + 1].wrapping_sub(b'0');
    if tens > 9 || ones > 9 {
        return None;
    }
    Some((tens * 10 + ones) as i8)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_fast_iso_path_agrees_with_the_patterns(
            text in "[0-2][0-9]{3}-[01][0-9]-[0-3][0-9](T[0-2][0-9]:[0-6][0-9]:[0-6][0-9]Z?)?",
        ) {
            let slow = Pattern::compile("yyyy-MM-dd['T'HH:mm:ss[XXX]]").unwrap().parse(&text);
            prop_assert_eq!(parse_padded_iso(text.as_bytes()), slow);
        }
    }
}
