//! The fast path for the values that nearly every cell holds: those that are spelled in the plainest way.
//!
//! Each function here gives the value that `TypeReader::read` would give, or else `None`. `None` does not
//! mean that the cell is bad, only that the full reader must decide.

use fleet_formats::Kind;
use fleet_formats::json::scan::first_special;
use fleet_model::contract::DataType;
use fleet_model::limits;

use super::decimal::Decimal;
use super::pattern::{Moment, parse_padded_iso};
use super::reader::{BooleanReader, DateReader, NumberReader, TypeReader, trimmed};
use super::typed::Value;

/// Any 18 digits fit in an `i64`.
const MAX_NUMBER_BYTES: usize = 18;

#[inline(always)]
pub fn read_plain<'a>(reader: &TypeReader, kind: Kind, text: &'a str) -> Option<Value<'a>> {
    if kind == Kind::Broken {
        return None;
    }
    match reader.data_type {
        DataType::String => read_string(text),
        DataType::Integer => read_integer(text),
        DataType::Decimal { scale, .. } => read_decimal(&reader.numbers, scale, kind, text),
        DataType::Boolean => read_boolean(&reader.booleans, text),
        DataType::Date | DataType::Timestamp => read_moment(&reader.dates, reader.data_type, kind, text),
        DataType::Float | DataType::Time | DataType::Json => None,
    }
}

/// Takes only text that needs no escaping in JSON.
#[inline(always)]
fn read_string(text: &str) -> Option<Value<'_>> {
    if text.len() > limits::TEXT_BYTES || first_special(text.as_bytes()).is_some() {
        return None;
    }
    Some(Value::Text(text.into()))
}

#[inline(always)]
fn read_integer(text: &str) -> Option<Value<'static>> {
    let number = PlainNumber::parse(text.as_bytes(), b'.')?;
    if number.places > 0 {
        return None;
    }
    Some(Value::Integer(number.digits))
}

#[inline(always)]
fn read_decimal(reader: &NumberReader, scale: u8, kind: Kind, text: &str) -> Option<Value<'static>> {
    let number = PlainNumber::parse(text.as_bytes(), reader.style_for(kind).mark)?;
    let decimal = Decimal::from_digits(number.digits, number.places, scale)?;
    if !reader.fits_precision(decimal) {
        return None;
    }
    Some(Value::Decimal(decimal))
}

#[inline(always)]
fn read_boolean(reader: &BooleanReader, text: &str) -> Option<Value<'static>> {
    if reader.has_listed_words() {
        return None;
    }
    match text.as_bytes() {
        b"true" => Some(Value::Boolean(true)),
        b"false" => Some(Value::Boolean(false)),
        _ => None,
    }
}

/// Takes a date, or a timestamp that is in UTC already, in the column's first format.
#[inline(always)]
fn read_moment(reader: &DateReader, data_type: DataType, kind: Kind, text: &str) -> Option<Value<'static>> {
    let moment = match reader.patterns_for(kind).first() {
        // The full reader trims a cell before it tries a pattern.
        Some(_) if trimmed(text).len() < text.len() => return None,
        Some(pattern) => pattern.parse(text)?,
        None => parse_padded_iso(text.as_bytes())?,
    };

    match (data_type, moment) {
        (DataType::Date, Moment { date: Some(date), time: None, offset: None }) => Some(Value::Date(date)),
        (DataType::Timestamp, Moment { date: Some(date), time: Some(time), offset }) => {
            let is_utc = match offset {
                Some(seconds) => seconds == 0,
                None => !reader.has_zone(),
            };
            if !is_utc {
                return None;
            }
            Some(Value::Timestamp(date.to_datetime(time)))
        }
        _ => None,
    }
}

/// A number with no leading zero, `+`, thousands separator or exponent. `-12.50` has the digits -1250 and
/// two places.
struct PlainNumber {
    digits: i64,
    places: u8,
}

impl PlainNumber {
    #[inline(always)]
    fn parse(text: &[u8], mark: u8) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let starts_plainly = match unsigned {
            [b'1'..=b'9', ..] | [b'0'] => true,
            [b'0', next, ..] => *next == mark,
            _ => false,
        };
        if !starts_plainly || unsigned.len() > MAX_NUMBER_BYTES {
            return None;
        }

        let mut magnitude = 0;
        let mut places = 0;
        for (index, &byte) in unsigned.iter().enumerate() {
            let digit = byte.wrapping_sub(b'0');
            if digit <= 9 {
                magnitude = magnitude * 10 + i64::from(digit);
                continue;
            }
            // Only one mark may stand among the digits, and a digit must follow it.
            let bytes_after = unsigned.len() - index - 1;
            if byte != mark || places > 0 || bytes_after == 0 {
                return None;
            }
            places = bytes_after;
        }

        let is_negative = unsigned.len() < text.len();
        let digits = if is_negative { -magnitude } else { magnitude };
        Some(Self { digits, places: places as u8 })
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::Column;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::value::Converter;

    fn column_options() -> Vec<serde_json::Value> {
        vec![
            json!({"type": "string"}),
            json!({"type": "integer", "thousands_separator": "."}),
            json!({"type": "boolean"}),
            json!({"type": "decimal", "precision": 4, "scale": 2}),
            json!({"type": "decimal", "precision": 38, "scale": 25}),
            json!({"type": "decimal", "precision": 9, "scale": 3, "thousands_separator": "."}),
            json!({"type": "date"}),
            json!({"type": "date", "formats": ["dd.MM.yyyy"]}),
            json!({"type": "timestamp"}),
            json!({"type": "timestamp", "time_zone": "Asia/Tokyo"}),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            cases: 2000,
            ..Default::default()
        })]

        #[test]
        fn the_fast_path_gives_what_the_full_reader_does(
            text in "[-+ ]?[0-9]{0,3}[.,]?[0-9]{0,3}|-?[0-9]{16,20}|true|false|TRUE|[a\"\\\\\u{0}é]{1,12}|\
                     202[0-9]-0[1-9]-[0-3][0-9]([T ][0-2][0-9]:00:00Z?)?| ?[0-3]?[0-9]\\.0[1-9]\\.2026",
            kind in prop::sample::select(vec![Kind::Text, Kind::Number, Kind::Timestamp, Kind::Broken]),
        ) {
            for mut options in column_options() {
                options["source_name"] = json!("v");
                let column: Column = serde_json::from_value(options.clone()).unwrap();
                let (converter, _) = Converter::compile(&column, false);
                if let Some(fast) = converter.plain(kind, &text) {
                    let slow = converter.convert(kind, &text).unwrap();
                    prop_assert_eq!(fast.shown(), slow.shown(), "{}", options);
                    prop_assert_eq!(fast, slow, "{}", options);
                }
            }
        }
    }
}
