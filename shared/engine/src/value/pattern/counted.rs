//! The formats that give a moment as a count from a fixed day.

use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use super::matcher::Moment;
use crate::value::number::{Number, NumberStyle};

/// Excel counts a 29 February 1900 that never was, so its serials mean what they should only from this one on.
const FIRST_SOUND_SERIAL: i128 = 61;
const SECONDS_PER_DAY: i128 = 86_400;
/// A serial's fraction of a day is read to this many places.
const SERIAL_PLACES: u8 = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CountedFormat {
    EpochSeconds,
    EpochMillis,
    ExcelSerial,
}

impl CountedFormat {
    pub fn named(format: &str) -> Option<Self> {
        [Self::EpochSeconds, Self::EpochMillis, Self::ExcelSerial].into_iter().find(|it| it.name() == format)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::EpochSeconds => "epoch_seconds",
            Self::EpochMillis => "epoch_millis",
            Self::ExcelSerial => "excel_serial",
        }
    }

    /// An epoch is in UTC. A serial is a local time, and is read to the second.
    pub fn parse(self, text: &str) -> Option<Moment> {
        let number = Number::parse(text, NumberStyle::PLAIN)?;
        let (first_day, micros, offset) = match self {
            Self::EpochSeconds => (date(1970, 1, 1), number.units(6)?, Some(0)),
            Self::EpochMillis => (date(1970, 1, 1), number.units(3)?, Some(0)),
            Self::ExcelSerial => (date(1899, 12, 30), serial_seconds(number)? * 1_000_000, None),
        };
        let elapsed = SignedDuration::from_micros(micros.try_into().ok()?);
        let moment = first_day.to_datetime(Time::midnight()).checked_add(elapsed).ok()?;
        let day: Date = moment.date();
        (day.year() > 0).then_some(Moment { date: Some(day), time: Some(moment.time()), offset })
    }
}

fn serial_seconds(serial: Number) -> Option<i128> {
    let one_day = 10_i128.pow(SERIAL_PLACES.into());
    let units = serial.units(SERIAL_PLACES).filter(|&units| units >= FIRST_SOUND_SERIAL * one_day)?;
    Some(units.checked_mul(SECONDS_PER_DAY)?.checked_add(one_day / 2)? / one_day)
}

#[cfg(test)]
mod tests {
    use super::CountedFormat::{EpochMillis, EpochSeconds, ExcelSerial};

    #[test]
    fn a_count_gives_its_moment_or_nothing() {
        let cases = [
            (EpochSeconds, "86400.25", Some("1970-01-02T00:00:00.25")),
            (EpochSeconds, "-1", Some("1969-12-31T23:59:59")),
            (EpochSeconds, "1700000000000", None),
            (EpochMillis, "1700000000123", Some("2023-11-14T22:13:20.123")),
            (ExcelSerial, "45000.3333333333", Some("2023-03-15T08:00:00")),
            (ExcelSerial, "60", None),
            (ExcelSerial, "1e30", None),
        ];
        for (format, text, expected) in cases {
            let moment =
                format.parse(text).map(|it| it.date.unwrap().to_datetime(it.time.unwrap()).to_string());
            assert_eq!(moment.as_deref(), expected, "{text}");
        }
    }
}
