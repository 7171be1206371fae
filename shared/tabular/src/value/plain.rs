//! A short cut for the values that nearly every cell holds: those that are spelled in the plainest way.

use fleet_model::contract::DataType;
use fleet_model::limits;

use super::number::Decimal;
use super::pattern::{Moment, parse_padded_iso};
use super::{Converter, Value};
use crate::Kind;
use crate::read::first_special;

/// The digits of `-12.50` as one number, and how many follow the mark.
#[inline(always)]
fn number(text: &[u8], mark: u8) -> Option<(i64, u8)> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_plain = match digits {
        [b'1'..=b'9', ..] | [b'0'] => digits.len() <= 18,
        [b'0', next, ..] => *next == mark && digits.len() <= 18,
        _ => false,
    };
    let (mut value, mut places) = (0, 0);
    for (at, byte) in digits.iter().enumerate().take_while(|_| is_plain) {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => value = value * 10 + i64::from(digit),
            _ if *byte == mark && places == 0 && at + 1 < digits.len() => places = digits.len() - at - 1,
            _ => return None,
        }
    }
    is_plain.then_some((if digits.len() < text.len() { -value } else { value }, places as u8))
}

impl Converter {
    /// What `convert` would give, or else None. Text that comes back needs no escaping in JSON.
    #[inline(always)]
    pub fn plain<'a>(&self, kind: Kind, text: &'a str) -> Option<Value<'a>> {
        if self.has_hints || kind == Kind::Broken {
            return None;
        }
        let bytes = text.as_bytes();
        match self.data_type {
            DataType::String => (bytes.len() <= limits::TEXT_BYTES && first_special(bytes).is_none())
                .then(|| Value::Text(text.into())),
            DataType::Integer => {
                number(bytes, b'.').filter(|(_, places)| *places == 0).map(|(value, _)| Value::Integer(value))
            }
            DataType::Decimal { scale, .. } => {
                let (digits, places) =
                    number(bytes, if kind == Kind::Number { b'.' } else { self.style.mark })?;
                let value = Decimal::of_digits(digits, places, scale)?;
                (value.units.unsigned_abs() < self.too_many_units).then_some(Value::Decimal(value))
            }
            DataType::Boolean
                if self.column.true_values.is_empty() && self.column.false_values.is_empty() =>
            {
                match bytes {
                    b"true" => Some(Value::Boolean(true)),
                    b"false" => Some(Value::Boolean(false)),
                    _ => None,
                }
            }
            DataType::Date | DataType::Timestamp => {
                let moment = match self.formats.first().filter(|_| matches!(kind, Kind::Text | Kind::Number))
                {
                    Some(_) if super::trimmed(text).len() < text.len() => return None,
                    Some(format) => format.parse(text),
                    None => parse_padded_iso(bytes),
                };
                match (self.data_type, moment?) {
                    (DataType::Date, Moment { date: Some(date), time: None, offset: None }) => {
                        Some(Value::Date(date))
                    }
                    (DataType::Timestamp, Moment { date: Some(date), time: Some(time), offset })
                        if offset.map_or(self.zone.is_none(), |seconds| seconds == 0) =>
                    {
                        Some(Value::Timestamp(date.to_datetime(time)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn the_short_cut_gives_what_the_long_way_does(
            text in "[-+ ]?[0-9]{0,3}[.,]?[0-9]{0,3}|-?[0-9]{16,20}|true|false|TRUE|[a\"\\\\\u{0}é]{1,12}|\
                     202[0-9]-0[1-9]-[0-3][0-9]([T ][0-2][0-9]:00:00Z?)?| ?[0-3]?[0-9]\\.0[1-9]\\.2026",
            kind in prop::sample::select(vec![Kind::Text, Kind::Number, Kind::Timestamp, Kind::Broken]),
        ) {
            let settings = [
                json!({"type": "string"}), json!({"type": "integer", "thousands_separator": "."}), json!({"type": "boolean"}),
                json!({"type": "decimal", "precision": 4, "scale": 2}), json!({"type": "decimal", "precision": 38, "scale": 25}),
                json!({"type": "decimal", "precision": 9, "scale": 3, "thousands_separator": "."}),
                json!({"type": "date"}), json!({"type": "date", "formats": ["dd.MM.yyyy"]}),
                json!({"type": "timestamp"}), json!({"type": "timestamp", "time_zone": "Asia/Tokyo"}),
            ];
            for mut column in settings {
                column["source_name"] = json!("v");
                let converter = Converter::compile(&serde_json::from_value(column.clone()).unwrap(), false).0;
                if let Some(quick) = converter.plain(kind, &text) {
                    let slow = converter.convert(kind, &text).unwrap();
                    prop_assert_eq!((quick.shown(), quick), (slow.shown(), slow), "{}", column);
                }
            }
        }
    }
}
