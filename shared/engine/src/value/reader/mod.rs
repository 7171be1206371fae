//! Reads a cell's text as its column's type, either exactly or not at all.

mod booleans;
mod dates;
mod numbers;
mod text;

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType};
use serde_json::Value as Json;

use super::pattern::parse_iso;
use super::typed::Value;
use super::violation::{Converted, violation};
use booleans::BooleanReader;
use dates::DateReader;
use numbers::NumberReader;
pub use text::{check_storable, trimmed};

/// Reads cells by one column's type and spelling options. It applies no hints and no rules.
pub struct TypeReader {
    pub data_type: DataType,
    /// The cells come from a JSON file, where a string is a string even in a `json` column.
    from_json: bool,
    booleans: BooleanReader,
    numbers: NumberReader,
    dates: DateReader,
}

impl TypeReader {
    /// Makes a reader from the options of `column` that are sound, and adds a fault for each of the others.
    pub fn compile(column: &Column, from_json: bool, faults: &mut Vec<String>) -> Self {
        Self {
            data_type: column.data_type(),
            from_json,
            booleans: BooleanReader::new(column),
            numbers: NumberReader::new(column),
            dates: DateReader::compile(column, faults),
        }
    }

    #[inline]
    pub fn read<'a>(&self, kind: Kind, cell: &'a str) -> Converted<'a> {
        if kind == Kind::Broken {
            return violation("type", "is not a value", "a value, or an empty cell");
        }
        match self.data_type {
            DataType::String => text::read_string(cell),
            DataType::Json if kind == Kind::Text && !self.from_json => text::parse_json(cell),
            DataType::Json => text::read_as_json(kind, cell),
            _ => self.read_scalar(kind, cell),
        }
    }

    /// Reads a boolean, a date, a time or a number. White space around such a value means nothing.
    #[inline]
    fn read_scalar(&self, kind: Kind, cell: &str) -> Converted<'static> {
        let cell = trimmed(cell);
        if cell.is_empty() {
            return Ok(Value::Null);
        }
        match self.data_type {
            DataType::Boolean => self.booleans.read(kind, cell),
            DataType::Date | DataType::Time | DataType::Timestamp => self.dates.read(kind, cell),
            _ => self.numbers.read(kind, cell),
        }
    }

    /// Reads a value that the contract itself gives for `option`, in the standard spelling or in the column's
    /// own. A value that cannot be read adds a fault and gives null.
    pub fn read_literal(&self, option: &str, json: &Json, faults: &mut Vec<String>) -> Value<'static> {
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
                faults.push(format!("`{option}`: {json} {problem} (expected {expected})"));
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
