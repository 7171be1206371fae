//! Moves local times to UTC.

use fleet_model::contract::AmbiguousTime;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};

/// The zone of the times that carry no offset.
pub struct LocalZone {
    pub zone: TimeZone,
    /// Which of the two is meant by a time in the hour that repeats.
    pub ambiguous_time: Option<AmbiguousTime>,
}

/// Moves `local` to UTC by its own `offset`, in seconds, or else by `zone`. With neither, it is taken to be
/// in UTC already. The error says why it has no time in UTC, in words that follow the value in a message.
#[inline(always)]
pub fn to_utc(
    local: DateTime,
    offset: Option<i32>,
    zone: Option<&LocalZone>,
) -> Result<DateTime, &'static str> {
    let offset = match (offset, zone) {
        (Some(0), _) | (None, None) => return Ok(local),
        (Some(offset), _) => offset,
        (None, Some(zone)) => offset_in_zone(local, zone)?,
    };

    match local.checked_sub(SignedDuration::from_secs(offset.into())) {
        Ok(utc) if utc.year() > 0 => Ok(utc),
        _ => Err("lies outside the years 1 to 9999 in UTC"),
    }
}

#[inline]
fn offset_in_zone(local: DateTime, zone: &LocalZone) -> Result<i32, &'static str> {
    match zone.zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset.seconds()),
        AmbiguousOffset::Gap { .. } => Err("never occurs, since the clocks go forward then"),
        AmbiguousOffset::Fold { before, after } => match zone.ambiguous_time {
            Some(AmbiguousTime::Earlier) => Ok(before.seconds()),
            Some(AmbiguousTime::Later) => Ok(after.seconds()),
            None => Err("occurs twice, since the clocks go back then"),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_time_moves_to_utc_only_if_it_has_one_meaning() {
        let oslo_with =
            |ambiguous_time| LocalZone { zone: TimeZone::get("Europe/Oslo").unwrap(), ambiguous_time };
        let oslo = oslo_with(None);
        let earlier = oslo_with(Some(AmbiguousTime::Earlier));
        let later = oslo_with(Some(AmbiguousTime::Later));
        let cases = [
            ("2026-01-15T12:00:00", None, None, Ok("2026-01-15T12:00:00")),
            ("2026-01-15T12:00:00", None, Some(&oslo), Ok("2026-01-15T11:00:00")),
            ("2026-01-15T12:00:00", Some(0), Some(&oslo), Ok("2026-01-15T12:00:00")),
            ("2026-10-25T02:30:00", Some(7200), Some(&oslo), Ok("2026-10-25T00:30:00")),
            ("2026-10-25T02:30:00", None, Some(&oslo), Err("occurs twice, since the clocks go back then")),
            ("2026-03-29T02:30:00", None, Some(&oslo), Err("never occurs, since the clocks go forward then")),
            ("2026-10-25T02:30:00", None, Some(&earlier), Ok("2026-10-25T00:30:00")),
            ("2026-10-25T02:30:00", None, Some(&later), Ok("2026-10-25T01:30:00")),
            ("0001-01-01T00:00:00", Some(3600), None, Err("lies outside the years 1 to 9999 in UTC")),
        ];
        for (local, offset, zone, expected) in cases {
            let expected = expected.map(|utc| utc.parse::<DateTime>().unwrap());
            assert_eq!(to_utc(local.parse().unwrap(), offset, zone), expected, "{local}");
        }
    }
}
