//! Typed values, and the one set of parsers that serves inference, validation and Parquet.

mod convert;
pub mod number;
pub mod pattern;
mod plain;
mod rules;
pub mod temporal;
mod text_pattern;

use std::borrow::Cow;
use std::io::Write;

use fleet_model::contract::Contract;
use fleet_model::names::quoted;
use jiff::civil::{Date, DateTime, Time};

pub use convert::{Breach, Converter, trimmed};

use crate::read::first_special;
use number::Decimal;

/// Values of one type compare by what they mean.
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
    /// In UTC.
    Timestamp(DateTime),
    Json(Cow<'a, str>),
}

impl Value<'_> {
    fn into_owned(self) -> Value<'static> {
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

    /// The value as `records.jsonl` spells it.
    #[inline(always)]
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let is_temporal = matches!(self, Self::Date(_) | Self::Time(_) | Self::Timestamp(_));
        out.extend(is_temporal.then_some(b'"'));
        match self {
            Self::Date(date) => temporal::write_date(*date, out),
            Self::Time(time) => temporal::write_time(*time, out),
            Self::Timestamp(at) => temporal::write_timestamp(*at, out),
            Self::Null => out.extend_from_slice(b"null"),
            Self::Text(text) => write_string(text, out),
            Self::Json(json) => out.extend_from_slice(json.as_bytes()),
            Self::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes()),
            Self::Decimal(value) => value.write(out),
            Self::Float(value) => drop(write!(out, "{value:?}")),
            Self::Boolean(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
        }
        out.extend(is_temporal.then_some(b'"'));
    }

    /// Bytes that are equal exactly when Redshift holds two values equal. They never contain a zero.
    pub fn write_key(&self, out: &mut Vec<u8>) {
        match self {
            Self::Text(text) => out.extend_from_slice(text.trim_end_matches(' ').as_bytes()),
            Self::Decimal(value) => out.extend_from_slice(itoa::Buffer::new().format(value.units).as_bytes()),
            Self::Float(value) => Self::Float(value + 0.0).write_json(out),
            other => other.write_json(out),
        }
    }

    /// The value as a message shows it.
    fn shown(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json);
        fleet_model::names::shortened(&String::from_utf8_lossy(&json), 60)
    }
}

/// Writes `text` as a JSON string.
#[inline]
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(at) = first_special(rest) {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte => drop(write!(out, "\\u{byte:04x}")),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// Every fault of a contract: in its form, and in the formats, patterns and values that it gives.
pub fn contract_faults(contract: &Contract) -> Vec<String> {
    let mut faults = contract.form_faults();
    for column in &contract.columns {
        let (_, own) = Converter::compile(column, false);
        faults.extend(own.iter().map(|fault| format!("column {}: {fault}", quoted(&column.source_name))));
    }
    faults
}
