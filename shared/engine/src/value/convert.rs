//! Compiles a contract's column into a converter, which turns cells into checked values.

use std::collections::HashMap;

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType, Fault};

use super::hints::Hints;
use super::number::Number;
use super::reader::{TypeReader, check_storable};
use super::rules::Rules;
use super::typed::Value;
use super::violation::{Converted, Violation};

/// Converts and checks the cells of one column.
pub struct Converter {
    hints: Option<Hints>,
    reader: TypeReader,
    rules: Option<Rules>,
    default: Value<'static>,
}

impl Converter {
    /// Returns a converter for the options of `column` that are sound, and a fault for each of the others.
    /// `marks_text` says that the cells come from JSON or Parquet, where a string is a string even in a `json` column.
    pub fn compile(column: &Column, marks_text: bool) -> (Self, Vec<Fault>) {
        let mut faults = Vec::new();
        let reader = TypeReader::compile(column, marks_text, &mut faults);
        let rules = Rules::compile(column, &reader, &mut faults);
        let mut converter = Self { hints: None, reader, rules, default: Value::Null };

        let mut value_map = HashMap::new();
        for (text, json) in &column.value_map {
            let value = converter.read_substitute("value_map", json, &mut faults);
            value_map.insert(text.clone(), value);
        }
        converter.hints = Hints::new(column, value_map);

        if let Some(json) = &column.default {
            converter.default = converter.read_substitute("default", json, &mut faults);
        }
        (converter, faults)
    }

    /// Returns a converter for values in their standard spellings, as raw and the warehouse hold them.
    pub fn for_stored(data_type: DataType) -> Self {
        let column = Column::new("", "", data_type);
        let marks_text = true;
        let (converter, _faults) = Self::compile(&column, marks_text);
        converter
    }

    /// Reads a value that the contract puts in place of a cell. Such a value must keep the column's rules.
    fn read_substitute(
        &self,
        option: &str,
        json: &serde_json::Value,
        faults: &mut Vec<Fault>,
    ) -> Value<'static> {
        let value = self.reader.read_literal(option, json, faults);
        if let Err(violation) = self.check(&value) {
            faults.push(Fault::at(option, format!("`{option}`: {json} {}", violation.problem)));
        }
        value
    }

    /// The value that an empty cell stands for.
    pub fn default(&self) -> &Value<'static> {
        &self.default
    }

    /// Returns the cell's value, after the column's hints and before its rules.
    pub fn convert<'a>(&'a self, kind: Kind, text: &'a str) -> Converted<'a> {
        self.convert_into(kind, text, |value| value)
    }

    /// Does as `convert`, and hands the value to `take`. This is faster where `take` is inlined.
    #[inline(always)]
    pub fn convert_into<'a, T>(
        &'a self,
        kind: Kind,
        text: &'a str,
        take: impl FnOnce(Value<'a>) -> T,
    ) -> Result<T, Box<Violation>> {
        match &self.hints {
            Some(hints) => hints.convert(&self.reader, kind, text).map(take),
            None => self.reader.read_into(kind, text, take),
        }
    }

    /// Converts a value from raw or from the warehouse. JSON there was accepted once, so it is only checked
    /// to fit the warehouse.
    #[inline(always)]
    pub fn convert_stored_into<'a, T>(
        &self,
        kind: Kind,
        text: &'a str,
        take: impl FnOnce(Value<'a>) -> T,
    ) -> Result<T, Box<Violation>> {
        if self.reader.data_type == DataType::Json && kind != Kind::Text {
            check_storable(text)?;
            return Ok(take(Value::Json(text.into())));
        }
        self.reader.read_into(kind, text, take)
    }

    /// Returns the number in a cell of a numeric column, before it is rounded or held to the column's size.
    pub fn number_as_sent(&self, kind: Kind, text: &str) -> Option<Number> {
        let text = self.hints.as_ref().map_or(text, |hints| hints.unwrapped(text));
        self.reader.numbers.parse(kind, text.trim()).ok().filter(|_| kind != Kind::Broken)
    }

    /// Whether the column's `round` changes the number.
    pub fn rounds(&self, number: Number) -> bool {
        self.reader.numbers.rounds(number)
    }

    pub fn has_rules(&self) -> bool {
        self.rules.is_some()
    }

    /// Checks a converted value against the column's rules.
    #[inline]
    pub fn check(&self, value: &Value) -> Result<(), Box<Violation>> {
        match &self.rules {
            Some(rules) => rules.check(value),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn compile(mut options: serde_json::Value) -> (Converter, Vec<String>) {
        options["source_name"] = json!("v");
        let column: Column = serde_json::from_value(options).unwrap();
        let (converter, faults) = Converter::compile(&column, false);
        (converter, Fault::texts(&faults))
    }

    /// The value of a text cell as a message shows it, or else the rule that the cell breaks.
    fn outcome(converter: &Converter, text: &str) -> Result<String, &'static str> {
        let value = converter.convert(Kind::Text, text).map_err(|violation| violation.rule)?;
        converter.check(&value).map_err(|violation| violation.rule)?;
        Ok(value.shown())
    }

    #[test]
    fn a_cell_passes_the_hints_then_the_type_then_the_rules() {
        let cases = [
            (json!({"type": "string"}), " a ", Ok(r#"" a ""#)),
            (json!({"type": "string", "trim": true, "case": "upper"}), " a ", Ok(r#""A""#)),
            (json!({"type": "string", "case": "upper", "null_values": ["n/a"]}), "n/a", Ok("null")),
            (json!({"type": "string", "case": "upper", "null_values": ["N/A"]}), "n/a", Ok("null")),
            (json!({"type": "integer", "value_map": {"none": 0}}), " none ", Ok("0")),
            (json!({"type": "integer", "min": 1, "max": 9}), "9", Ok("9")),
            (json!({"type": "integer", "min": 1, "max": 9}), "0", Err("min")),
            (json!({"type": "integer", "min": 1, "max": 9}), "10", Err("max")),
            (json!({"type": "integer", "min": 1, "max": 9}), " ", Ok("null")),
            (json!({"type": "integer"}), "007", Err("type")),
            (json!({"type": "decimal", "precision": 4, "scale": 2}), "1.005", Err("scale")),
            (json!({"type": "decimal", "precision": 4, "scale": 2}), "100", Err("precision")),
            (json!({"type": "boolean", "true_values": ["ja"]}), "JA", Ok("true")),
            (json!({"type": "boolean", "true_values": ["ja"]}), "true", Err("type")),
            (json!({"type": "boolean", "true_values": ["ja"]}), "False", Ok("false")),
            (json!({"type": "date"}), "2026-01-02T10:00:00", Err("type")),
            (json!({"type": "string", "max_length": 2}), "øø", Ok(r#""øø""#)),
            (json!({"type": "string", "min_length": 3}), "øø", Err("min_length")),
            (json!({"type": "string", "allowed_values": ["a"]}), "a ", Err("allowed_values")),
        ];
        for (options, text, expected) in cases {
            let (converter, faults) = compile(options.clone());
            assert!(faults.is_empty(), "{options}: {faults:?}");
            assert_eq!(outcome(&converter, text), expected.map(String::from), "{text} in {options}");
        }
    }

    #[test]
    fn an_unsound_option_is_a_fault_of_the_column() {
        let cases = [
            (json!({"type": "integer", "min": 2, "max": 1}), "`min` is above `max`"),
            (json!({"type": "integer", "min": 1, "default": 0}), "`default`: 0 is too low"),
            (
                json!({"type": "integer", "max": "many"}),
                r#"`max`: "many" is not a number (expected a whole number like 1234)"#,
            ),
            (json!({"type": "date", "formats": ["HH:mm"]}), r#"the format "HH:mm" does not describe a date"#),
            (
                json!({"type": "timestamp", "time_zone": "Mars/Base"}),
                r#"`time_zone` "Mars/Base" is not a zone like Europe/Oslo"#,
            ),
        ];
        for (options, expected) in cases {
            let (_, faults) = compile(options);
            assert_eq!(faults, [expected]);
        }
    }
}
