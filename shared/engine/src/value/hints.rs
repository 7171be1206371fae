//! Applies a column's hints to a cell before it is read: `formula_text`, `trim`, `case`,
//! `null_values` and `value_map`.

use std::borrow::Cow;
use std::collections::HashMap;

use fleet_formats::Kind;
use fleet_model::contract::{Case, Column, DataType};

use super::reader::TypeReader;
use super::typed::Value;
use super::violation::Converted;

pub struct Hints {
    unwraps_formula: bool,
    trims: bool,
    case: Option<Case>,
    null_values: Vec<String>,
    value_map: HashMap<String, Value<'static>>,
}

impl Hints {
    /// Returns `None` if the column has no hint. `value_map` is the column's own, with its values converted.
    pub fn new(column: &Column, value_map: HashMap<String, Value<'static>>) -> Option<Self> {
        let has_hints =
            column.trim || column.case.is_some() || !column.null_values.is_empty() || !value_map.is_empty();
        if !has_hints && !column.formula_text {
            return None;
        }
        Some(Self {
            unwraps_formula: column.formula_text,
            // White space around a value has a meaning only in a string.
            trims: column.trim || column.data_type() != DataType::String,
            case: column.case,
            null_values: column.null_values.clone(),
            value_map,
        })
    }

    /// Returns the cell's text without the formula around it, if the column has those.
    pub fn unwrapped<'a>(&self, text: &'a str) -> &'a str {
        if self.unwraps_formula { formula_text(text).unwrap_or(text) } else { text }
    }

    /// Applies the hints to a cell, and has `reader` read it unless a hint settles its value.
    pub fn convert<'a>(&'a self, reader: &TypeReader, kind: Kind, text: &'a str) -> Converted<'a> {
        let text = self.unwrapped(text);
        let text = if self.trims { text.trim() } else { text };
        let cased: Cow<'a, str> = match self.case {
            Some(Case::Upper) if kind == Kind::Text => text.to_uppercase().into(),
            Some(Case::Lower) if kind == Kind::Text => text.to_lowercase().into(),
            _ => text.into(),
        };

        // A contract may spell a null value or a mapped value as it is before or after the change of case.
        if text.is_empty() || self.null_values.iter().any(|null| null == text || *null == cased) {
            return Ok(Value::Null);
        }
        if let Some(mapped) = self.value_map.get(&*cased) {
            return Ok(mapped.borrowed());
        }
        if let Some(mapped) = self.value_map.get(text) {
            return Ok(mapped.borrowed());
        }

        match cased {
            Cow::Borrowed(text) => reader.read(kind, text),
            Cow::Owned(text) => reader.read(kind, &text).map(Value::into_owned),
        }
    }
}

/// Returns the text of a formula that is nothing but a text, such as `="007"`.
#[inline]
pub fn formula_text(cell: &str) -> Option<&str> {
    cell.strip_prefix("=\"")?.strip_suffix('"').filter(|text| !text.contains('"'))
}
