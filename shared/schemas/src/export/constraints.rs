//! The rules of a column that JSON Schema and the Open Data Contract Standard spell alike.
//!
//! A bound or a list that is written in the file's own spelling would be wrong of the published values, and so
//! is left out.

use fleet_model::contract::{Column, Type};
use serde_json::{Map, Value, json};

pub(super) fn constraints(column: &Column) -> Map<String, Value> {
    let published_bound =
        |bound: &Option<Value>| bound.clone().filter(|bound| is_published_number(column, bound));
    without_nulls(json!({
        "minimum": published_bound(&column.min),
        "maximum": published_bound(&column.max),
        "minLength": column.min_length,
        "maxLength": column.max_length,
        "pattern": column.pattern.as_ref().map(|pattern| format!("^(?:{pattern})$")),
    }))
}

pub(super) fn allowed_values(column: &Column) -> Option<Vec<Value>> {
    let is_as_published = |value: &Value| match column.kind {
        Type::String => value.is_string(),
        _ => is_published_number(column, value),
    };
    column.allowed_values.clone().filter(|values| values.iter().all(is_as_published))
}

fn is_published_number(column: &Column, value: &Value) -> bool {
    column.kind.is_numeric() && value.is_number()
}

/// The fields of a JSON object that are not null.
pub(super) fn without_nulls(object: Value) -> Map<String, Value> {
    let Value::Object(mut fields) = object else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}
