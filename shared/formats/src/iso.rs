//! Writes dates and times in ISO 8601, which is how a cell of such a kind is spelled.

use jiff::civil::{Date, DateTime, Time};

#[inline]
fn two_digits(value: i16) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// Writes `2024-01-31`. The year must not be negative.
#[inline]
pub fn write_date(date: Date, out: &mut Vec<u8>) {
    let century = two_digits(date.year() / 100);
    let year = two_digits(date.year() % 100);
    let month = two_digits(date.month().into());
    let day = two_digits(date.day().into());
    let text = [century[0], century[1], year[0], year[1], b'-', month[0], month[1], b'-', day[0], day[1]];
    out.extend_from_slice(&text);
}

/// Writes `23:59:59`, with three or six decimals if the time needs them.
#[inline]
pub fn write_time(time: Time, out: &mut Vec<u8>) {
    let hour = two_digits(time.hour().into());
    let minute = two_digits(time.minute().into());
    let second = two_digits(time.second().into());
    out.extend_from_slice(&[hour[0], hour[1], b':', minute[0], minute[1], b':', second[0], second[1]]);

    let micros = time.subsec_nanosecond() / 1000;
    if micros == 0 {
        return;
    }
    let decimals =
        if micros % 1000 == 0 { format!(".{:03}", micros / 1000) } else { format!(".{micros:06}") };
    out.extend_from_slice(decimals.as_bytes());
}

/// Writes `2024-01-31T23:59:59Z`, for a date and time in UTC.
#[inline]
pub fn write_timestamp(at: DateTime, out: &mut Vec<u8>) {
    write_date(at.date(), out);
    out.push(b'T');
    write_time(at.time(), out);
    out.push(b'Z');
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_timestamp_has_no_more_decimals_than_it_needs() {
        let cases = [
            (999, "0987-06-05T04:03:02Z"),
            (120_000_000, "0987-06-05T04:03:02.120Z"),
            (1_500_000, "0987-06-05T04:03:02.001500Z"),
        ];
        for (nanoseconds, expected) in cases {
            let mut out = Vec::new();
            write_timestamp(date(987, 6, 5).at(4, 3, 2, nanoseconds), &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
