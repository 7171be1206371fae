//! The text by which timestamps are compared, however they are spelled.

use fleet_formats::iso::{write_time, write_timestamp};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;

/// A date stands for its midnight, and a time without an offset is in UTC.
pub fn parse(text: &str) -> Option<DateTime> {
    match text.strip_suffix('Z').unwrap_or(text).parse::<DateTime>() {
        Ok(in_utc) if text.ends_with('Z') => Some(in_utc),
        without_offset => {
            text.parse::<Timestamp>().map(|at| Offset::UTC.to_datetime(at)).or(without_offset).ok()
        }
    }
}

/// The timestamp as it is stored.
pub fn spell(at: DateTime) -> String {
    let mut text = Vec::new();
    write_timestamp(at, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

/// A text that is no timestamp, such as `2026-01`, is its own key.
pub fn order_key(text: &str) -> String {
    parse(text).map_or_else(|| text.to_owned(), |at| format!("{at:.9}"))
}

/// The stored spelling of a timestamp, or of the one that a key was made from. Any other text stays as it is.
pub fn respell(text: &str) -> String {
    parse(text).map_or_else(|| text.to_owned(), spell)
}

/// The stored spelling of a time of day.
pub fn respell_time(text: &str) -> Option<String> {
    let mut spelled = Vec::new();
    write_time(text.parse::<Time>().ok()?, &mut spelled);
    String::from_utf8(spelled).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_compare_as_the_times_do() {
        let midnight =
            ["2026-01-02", "2026-01-02 00:00", "2026-01-02T00:00:00.000Z", "2026-01-02T01:00:00+01:00"];
        for spelling in midnight {
            assert_eq!(respell(&order_key(spelling)), "2026-01-02T00:00:00Z", "{spelling}");
        }
        let ascending =
            ["2026-01", "2026-01-02T10:00:00Z", "2026-01-02T10:00:00.250Z", "2026-01-02T10:00:00.250001Z"];
        assert!(ascending.map(order_key).is_sorted_by(|earlier, later| earlier < later));
    }
}
