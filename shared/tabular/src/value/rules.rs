//! The rules that one value must keep: its range, its length, its pattern and its list.

use std::collections::HashSet;

use fleet_model::contract::Column;
use fleet_model::names::{listed, quoted};

use super::Value;
use super::convert::{Breach, Converter, breach};
use super::text_pattern::TextPattern;

pub struct Rules {
    min: Value<'static>,
    max: Value<'static>,
    min_length: Option<usize>,
    max_length: Option<usize>,
    pattern: Option<(TextPattern, String)>,
    allowed: Option<(HashSet<Vec<u8>>, String)>,
}

fn identity(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    match value {
        Value::Text(text) => bytes.extend_from_slice(text.as_bytes()),
        other => other.write_key(&mut bytes),
    }
    bytes
}

impl Rules {
    /// None if the column has no rule.
    pub fn compile(column: &Column, converter: &Converter, faults: &mut Vec<String>) -> Option<Self> {
        let mut bound = |name, json: &Option<_>| {
            json.as_ref().map_or(Value::Null, |json| converter.literal(name, json, faults))
        };
        let (min, max) = (bound("min", &column.min), bound("max", &column.max));
        if max != Value::Null && min > max {
            faults.push("`min` is above `max`".into());
        }
        let pattern = column.pattern.as_ref().and_then(|pattern| match TextPattern::compile(pattern) {
            Ok(compiled) => Some((compiled, format!("the pattern {pattern}"))),
            Err(problem) => {
                faults.push(format!("`pattern` {} {problem}", quoted(pattern)));
                None
            }
        });
        let allowed = column.allowed_values.as_ref().map(|list| {
            let values: Vec<_> =
                list.iter().map(|json| converter.literal("allowed_values", json, faults)).collect();
            (
                values.iter().map(identity).collect(),
                format!("one of {}", listed(values.iter().map(Value::shown), 10, ", ")),
            )
        });
        let Column { min_length, max_length, .. } = *column;
        let has_any = [&column.min, &column.max].iter().any(|bound| bound.is_some())
            || min_length.or(max_length).is_some()
            || pattern.is_some()
            || allowed.is_some();
        has_any.then_some(Self { min, max, min_length, max_length, pattern, allowed })
    }

    pub fn check(&self, value: &Value) -> Result<(), Box<Breach>> {
        if *value == Value::Null {
            return Ok(());
        }
        if *value < self.min {
            return breach("min", "is too low", format!("at least {}", self.min.shown()));
        }
        if self.max != Value::Null && *value > self.max {
            return breach("max", "is too high", format!("at most {}", self.max.shown()));
        }
        if let Value::Text(text) = value {
            if let Some(least) = self.min_length.filter(|&least| text.chars().count() < least) {
                return breach("min_length", "is too short", format!("at least {least} characters"));
            }
            if let Some(most) = self.max_length.filter(|&most| text.chars().count() > most) {
                return breach("max_length", "is too long", format!("at most {most} characters"));
            }
            if let Some((_, expected)) = self.pattern.as_ref().filter(|(regex, _)| !regex.is_match(text)) {
                return breach("pattern", "does not have the right form", expected);
            }
        }
        match &self.allowed {
            Some((values, expected)) if !values.contains(&identity(value)) => {
                breach("allowed_values", "is not allowed", expected)
            }
            _ => Ok(()),
        }
    }
}
