//! A value in its column's type, and the ways in which it is written out.

use std::borrow::Cow;
use std::io::Write;

use fleet_formats::iso;
use fleet_formats::json::write_string;
use fleet_model::names::shortened;
use jiff::civil::{Date, DateTime, Time};

use super::decimal::Decimal;

/// The most characters of a value that a message shows.
const MAX_SHOWN_CHARS: usize = 60;

/// A cell's value after conversion. Values of one type compare by what they mean, not by their spelling.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    Decimal(Decimal),
    Float(f64),
    Boolean(bool),
    Date(Date),
    Time(Time),
    /// A date and time in UTC.
    Timestamp(DateTime),
    Json(Cow<'a, str>),
}

impl Value<'_> {
    /// The value as a record spells it, without JSON's quotes and escapes.
    pub fn to_text(&self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Text(text) | Self::Json(text) => Some(text.to_string()),
            _ => {
                let mut json = Vec::new();
                self.write_json(&mut json);
                Some(String::from_utf8_lossy(&json).trim_matches('"').to_owned())
            }
        }
    }

    pub(super) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Json(text) => Value::Json(text.into_owned().into()),
            Self::Null => Value::Null,
            Self::Integer(value) => Value::Integer(value),
            Self::Decimal(value) => Value::Decimal(value),
            Self::Float(value) => Value::Float(value),
            Self::Boolean(value) => Value::Boolean(value),
            Self::Date(value) => Value::Date(value),
            Self::Time(value) => Value::Time(value),
            Self::Timestamp(value) => Value::Timestamp(value),
        }
    }

    /// Returns the same value, without a copy of its text.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            Self::Json(json) => Value::Json(Cow::Borrowed(json)),
            other => other.clone(),
        }
    }

    /// Writes the value as `records.jsonl` spells it.
    #[inline(always)]
    pub fn write_json(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Text(text) => write_string(text, out),
            Self::Json(json) => out.extend_from_slice(json.as_bytes()),
            Self::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes()),
            Self::Decimal(value) => value.write(out),
            Self::Float(value) => write_float(*value, out),
            Self::Boolean(true) => out.extend_from_slice(b"true"),
            Self::Boolean(false) => out.extend_from_slice(b"false"),
            Self::Date(date) => {
                out.push(b'"');
                iso::write_date(*date, out);
                out.push(b'"');
            }
            Self::Time(time) => {
                out.push(b'"');
                iso::write_time(*time, out);
                out.push(b'"');
            }
            Self::Timestamp(timestamp) => {
                out.push(b'"');
                iso::write_timestamp(*timestamp, out);
                out.push(b'"');
            }
        }
    }

    /// Writes bytes that are equal exactly when Redshift holds two values equal. They never contain a zero.
    pub fn write_key(&self, out: &mut Vec<u8>) {
        match self {
            // Redshift ignores trailing spaces when it compares text.
            Self::Text(text) => out.extend_from_slice(text.trim_end_matches(' ').as_bytes()),
            Self::Decimal(value) => out.extend_from_slice(itoa::Buffer::new().format(value.units).as_bytes()),
            // Adding zero turns -0.0 into 0.0.
            Self::Float(value) => write_float(value + 0.0, out),
            other => other.write_json(out),
        }
    }

    /// The value as a message shows it.
    pub(super) fn shown(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json);
        shortened(&String::from_utf8_lossy(&json), MAX_SHOWN_CHARS)
    }
}

/// Writes the shortest digits that read back as `value`. Unlike `Display`, `Debug` gives a very large or
/// very small float an exponent.
fn write_float(value: f64, out: &mut Vec<u8>) {
    write!(out, "{value:?}").expect("writing to a Vec cannot fail");
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    fn key(value: &Value) -> Vec<u8> {
        let mut key = Vec::new();
        value.write_key(&mut key);
        key
    }

    #[test]
    fn each_type_has_one_spelling_in_records() {
        let cases = [
            (Value::Null, "null"),
            (Value::Text("a\"b".into()), r#""a\"b""#),
            (Value::Json("[1]".into()), "[1]"),
            (Value::Integer(-7), "-7"),
            (Value::Float(1.0), "1.0"),
            (Value::Float(1e300), "1e300"),
            (Value::Boolean(false), "false"),
            (Value::Date(date(2026, 1, 2)), r#""2026-01-02""#),
            (Value::Time(time(3, 4, 5, 0)), r#""03:04:05""#),
            (Value::Timestamp(date(2026, 1, 2).at(3, 4, 5, 0)), r#""2026-01-02T03:04:05Z""#),
        ];
        for (value, expected) in cases {
            let mut json = Vec::new();
            value.write_json(&mut json);
            assert_eq!(String::from_utf8(json).unwrap(), expected);
        }
    }

    #[test]
    fn keys_are_equal_when_the_warehouse_holds_the_values_equal() {
        let cases = [
            (Value::Text("a".into()), Value::Text("a  ".into()), true),
            (Value::Text("a".into()), Value::Text(" a".into()), false),
            (Value::Text("a".into()), Value::Text("A".into()), false),
            (Value::Float(0.0), Value::Float(-0.0), true),
            (Value::Float(1.0), Value::Float(-1.0), false),
        ];
        for (left, right, are_equal) in cases {
            assert_eq!(key(&left) == key(&right), are_equal, "{left:?} and {right:?}");
        }
    }
}
