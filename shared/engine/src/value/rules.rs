//! The rules that one value must keep: its range, its length, its pattern and its list of allowed values.

use std::collections::HashSet;

use fleet_formats::TextPattern;
use fleet_model::contract::{Column, Fault};
use fleet_model::names::{listed, quoted};

use super::reader::TypeReader;
use super::typed::Value;
use super::violation::{Violation, violation};

/// The most allowed values that a message lists.
const MAX_LISTED_VALUES: usize = 10;

pub struct Rules {
    min: Option<Value<'static>>,
    max: Option<Value<'static>>,
    min_length: Option<usize>,
    max_length: Option<usize>,
    pattern: Option<PatternRule>,
    allowed_values: Option<AllowedValues>,
}

impl Rules {
    /// Compiles the rules of `column` that are sound, and adds a fault for each of the others. Returns `None`
    /// if the column has no rule.
    pub fn compile(column: &Column, reader: &TypeReader, faults: &mut Vec<Fault>) -> Option<Self> {
        let min = read_bound("min", column.min.as_ref(), reader, faults);
        let max = read_bound("max", column.max.as_ref(), reader, faults);
        if let Some(min) = &min
            && let Some(max) = &max
            && min > max
        {
            faults.push(Fault::at("min", "`min` is above `max`"));
        }
        let pattern = PatternRule::compile(column, faults);
        let allowed_values = AllowedValues::compile(column, reader, faults);

        let has_rules = column.min.is_some()
            || column.max.is_some()
            || column.min_length.is_some()
            || column.max_length.is_some()
            || pattern.is_some()
            || allowed_values.is_some();
        if !has_rules {
            return None;
        }
        Some(Self {
            min,
            max,
            min_length: column.min_length,
            max_length: column.max_length,
            pattern,
            allowed_values,
        })
    }

    /// Fails with the first rule that `value` breaks. Null breaks none of these rules.
    pub fn check(&self, value: &Value) -> Result<(), Box<Violation>> {
        if matches!(value, Value::Null) {
            return Ok(());
        }
        self.check_range(value)?;
        if let Value::Text(text) = value {
            self.check_text(text)?;
        }
        if let Some(allowed) = &self.allowed_values
            && !allowed.keys.contains(&lookup_key(value))
        {
            return violation("allowed_values", "is not allowed", &allowed.expected);
        }
        Ok(())
    }

    fn check_range(&self, value: &Value) -> Result<(), Box<Violation>> {
        if let Some(min) = &self.min
            && value < min
        {
            return violation("min", "is too low", format!("at least {}", min.shown()));
        }
        if let Some(max) = &self.max
            && value > max
        {
            return violation("max", "is too high", format!("at most {}", max.shown()));
        }
        Ok(())
    }

    fn check_text(&self, text: &str) -> Result<(), Box<Violation>> {
        if let Some(min_length) = self.min_length
            && text.chars().count() < min_length
        {
            return violation("min_length", "is too short", format!("at least {min_length} characters"));
        }
        if let Some(max_length) = self.max_length
            && text.chars().count() > max_length
        {
            return violation("max_length", "is too long", format!("at most {max_length} characters"));
        }
        if let Some(rule) = &self.pattern
            && !rule.pattern.is_match(text)
        {
            return violation("pattern", "does not have the right form", &rule.expected);
        }
        Ok(())
    }
}

/// Reads the column's `min` or `max`. A bound that is empty or cannot be read sets no limit.
fn read_bound(
    option: &str,
    json: Option<&serde_json::Value>,
    reader: &TypeReader,
    faults: &mut Vec<Fault>,
) -> Option<Value<'static>> {
    match reader.read_literal(option, json?, faults) {
        Value::Null => None,
        bound => Some(bound),
    }
}

struct PatternRule {
    pattern: TextPattern,
    /// What a message says was expected.
    expected: String,
}

impl PatternRule {
    fn compile(column: &Column, faults: &mut Vec<Fault>) -> Option<Self> {
        let expression = column.pattern.as_deref()?;
        match TextPattern::compile(expression) {
            Ok(pattern) => Some(Self { pattern, expected: format!("the pattern {expression}") }),
            Err(problem) => {
                faults.push(Fault::at("pattern", format!("`pattern` {} {problem}", quoted(expression))));
                None
            }
        }
    }
}

struct AllowedValues {
    /// The `lookup_key` of each allowed value.
    keys: HashSet<Vec<u8>>,
    /// What a message says was expected.
    expected: String,
}

impl AllowedValues {
    fn compile(column: &Column, reader: &TypeReader, faults: &mut Vec<Fault>) -> Option<Self> {
        let literals = column.allowed_values.as_ref()?;

        let mut keys = HashSet::new();
        let mut shown = Vec::new();
        for json in literals {
            let value = reader.read_literal("allowed_values", json, faults);
            keys.insert(lookup_key(&value));
            shown.push(value.shown());
        }

        let expected = format!("one of {}", listed(shown, MAX_LISTED_VALUES, ", "));
        Some(Self { keys, expected })
    }
}

/// The bytes by which a value is found among the allowed ones. Unlike in a row's key, trailing spaces count.
fn lookup_key(value: &Value) -> Vec<u8> {
    let mut key = Vec::new();
    match value {
        Value::Text(text) => key.extend_from_slice(text.as_bytes()),
        other => other.write_key(&mut key),
    }
    key
}
