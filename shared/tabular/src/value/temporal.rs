//! Writes dates and times in ISO 8601, and moves local times to UTC.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};

#[inline]
fn pair(value: i16) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

#[inline]
pub fn write_date(date: Date, out: &mut Vec<u8>) {
    let ([a, b], [c, d]) = (pair(date.year() / 100), pair(date.year() % 100));
    let ([e, f], [g, h]) = (pair(date.month().into()), pair(date.day().into()));
    out.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
}

#[inline]
pub fn write_time(time: Time, out: &mut Vec<u8>) {
    let [[a, b], [c, d], [e, f]] = [time.hour(), time.minute(), time.second()].map(|part| pair(part.into()));
    out.extend_from_slice(&[a, b, b':', c, d, b':', e, f]);
    match time.subsec_nanosecond() / 1000 {
        0 => {}
        micros if micros % 1000 == 0 => out.extend_from_slice(format!(".{:03}", micros / 1000).as_bytes()),
        micros => out.extend_from_slice(format!(".{micros:06}").as_bytes()),
    }
}

#[inline]
pub fn write_timestamp(at: DateTime, out: &mut Vec<u8>) {
    write_date(at.date(), out);
    out.push(b'T');
    write_time(at.time(), out);
    out.push(b'Z');
}

/// `local` in UTC, by its own offset in seconds or else by `zone`. The error says why it has none.
#[inline]
pub fn to_utc(
    local: DateTime,
    offset: Option<i32>,
    zone: Option<&TimeZone>,
) -> Result<DateTime, &'static str> {
    let offset = match (offset, zone.map(|zone| zone.to_ambiguous_timestamp(local).offset())) {
        (Some(0), _) | (None, None) => return Ok(local),
        (Some(offset), _) => offset,
        (None, Some(AmbiguousOffset::Unambiguous { offset })) => offset.seconds(),
        (None, Some(AmbiguousOffset::Gap { .. })) => {
            return Err("never occurs, since the clocks go forward then");
        }
        (None, Some(AmbiguousOffset::Fold { .. })) => {
            return Err("occurs twice, since the clocks go back then");
        }
    };
    let utc = local.checked_sub(jiff::SignedDuration::from_secs(offset.into())).ok();
    utc.filter(|utc| utc.year() > 0).ok_or("lies outside the years 1 to 9999 in UTC")
}
