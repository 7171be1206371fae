//! Reads a cell's text as its column's type, either exactly or not at all.

mod booleans;
mod dates;
mod numbers;
mod text;

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType, Fault};
use serde_json::Value as Json;

use super::pattern::parse_iso;
use super::typed::Value;
use super::violation::{Converted, Violation, violation};
use booleans::BooleanReader;
use dates::DateReader;
use numbers::NumberReader;
pub use text::{check_storable, trimmed};

/// Reads cells by one column's type and spelling options. It applies no hints and no rules.
pub struct TypeReader {
    pub data_type: DataType,
    /// The cells come from a JSON file, where a string is a string even in a `json` column.
    marks_text: bool,
    booleans: BooleanReader,
    pub numbers: NumberReader,
    dates: DateReader,
}

impl TypeReader {
    /// Makes a reader from the options of `column` that are sound, and adds a fault for each of the others.
    pub fn compile(column: &Column, marks_text: bool, faults: &mut Vec<Fault>) -> Self {
        Self {
            data_type: column.data_type(),
            marks_text,
            booleans: BooleanReader::new(column),
            numbers: NumberReader::new(column),
            dates: DateReader::compile(column, faults),
        }
    }

    pub fn read<'a>(&self, kind: Kind, cell: &'a str) -> Converted<'a> {
        self.read_into(kind, cell, |value| value)
    }

    /// Reads a cell, and hands its value to `take`.
    ///
    /// Each type has its own call of `take`, so that once it is inlined, a value goes from its parser straight to
    /// its place. Returning a `Value` instead costs about as much as parsing it.
    #[inline(always)]
    pub fn read_into<'a, T>(
        &self,
        kind: Kind,
        cell: &'a str,
        take: impl FnOnce(Value<'a>) -> T,
    ) -> Result<T, Box<Violation>> {
        if kind == Kind::Broken {
            return violation("type", "is not a value", "a value, or an empty cell");
        }
        if self.data_type == DataType::String {
            check_storable(cell)?;
            return Ok(take(Value::Text(cell.into())));
        }

        // White space around a boolean, a date, a time or a number means nothing.
        let text = trimmed(cell);
        Ok(match self.data_type {
            DataType::String | DataType::Json => take(self.read_json(kind, cell)?),
            _ if text.is_empty() => take(Value::Null),
            DataType::Boolean => take(Value::Boolean(self.booleans.read(kind, text)?)),
            DataType::Integer => take(Value::Integer(self.numbers.read_integer(kind, text)?)),
            DataType::Decimal { scale, .. } => {
                take(Value::Decimal(self.numbers.read_decimal(kind, text, scale)?))
            }
            DataType::Float => take(Value::Float(self.numbers.read_float(kind, text)?)),
            DataType::Date => take(Value::Date(self.dates.read_date(kind, text)?)),
            DataType::Time => take(Value::Time(self.dates.read_time(kind, text)?)),
            DataType::Timestamp => take(Value::Timestamp(self.dates.read_timestamp(kind, text)?)),
        })
    }

    fn read_json<'a>(&self, kind: Kind, cell: &'a str) -> Converted<'a> {
        if kind == Kind::Text && !self.marks_text {
            text::parse_json(cell)
        } else {
            text::read_as_json(kind, cell)
        }
    }

    /// Reads a value that the contract itself gives for `option`, in the standard spelling or in the column's
    /// own. A value that cannot be read adds a fault and gives null.
    pub fn read_literal(&self, option: &str, json: &Json, faults: &mut Vec<Fault>) -> Value<'static> {
        if json.is_null() {
            return Value::Null;
        }
        let kind = self.kind_of_literal(json);
        let cell = match json {
            Json::String(string) if self.data_type != DataType::Json => string.clone(),
            _ => json.to_string(),
        };

        match self.read(kind, &cell) {
            Ok(value) => value.into_owned(),
            Err(violation) => {
                let problem = &violation.problem;
                let expected = &violation.expected;
                faults.push(Fault::at(option, format!("`{option}`: {json} {problem} (expected {expected})")));
                Value::Null
            }
        }
    }

    fn kind_of_literal(&self, json: &Json) -> Kind {
        if self.data_type == DataType::Json {
            return Kind::Json;
        }
        let is_temporal = matches!(self.data_type, DataType::Date | DataType::Time | DataType::Timestamp);
        match json {
            // A native timestamp is read as ISO 8601, whatever `formats` the column has.
            Json::String(string) if is_temporal && parse_iso(string).is_some() => Kind::Timestamp,
            Json::String(_) => Kind::Text,
            Json::Number(_) => Kind::Number,
            Json::Bool(_) => Kind::Boolean,
            _ => Kind::Json,
        }
    }
}
