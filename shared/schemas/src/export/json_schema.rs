//! Writes the JSON Schema of one line of `records.jsonl`.

use fleet_model::contract::{Column, Contract, DELETED, Type};
use serde_json::{Map, Value, json};

use super::constraints::{allowed_values, constraints, without_nulls};

pub fn json_schema(contract: &Contract) -> Value {
    let mut properties = Map::new();
    for column in contract.published() {
        properties.insert(column.target_name.clone(), property(contract, column));
    }
    if let Some(condition) = &contract.delete_when {
        let description = format!("Whether the record deletes its key: {condition}");
        properties.insert(DELETED.into(), json!({"description": description, "type": "boolean"}));
    }
    let names: Vec<&String> = properties.keys().collect();
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": contract.entity,
        "type": "object",
        "properties": properties,
        "required": names,
        "additionalProperties": false,
    });
    // JSON Schema cannot relate two properties, so the conditions are only told of.
    let mut lines: Vec<String> = contract.description.iter().cloned().collect();
    lines.extend(contract.filter.iter().map(|filter| format!("Only rows where {filter}")));
    for check in contract.checks.iter().chain(&contract.file_checks) {
        lines.push(format!("Check {} ({}): {}", check.name, check.severity, check.expression));
    }
    if !lines.is_empty() {
        schema["description"] = json!(lines.join("\n"));
    }
    schema
}

fn property(contract: &Contract, column: &Column) -> Value {
    let (type_name, format) = match column.kind {
        Type::String => (Some("string"), None),
        Type::Integer => (Some("integer"), None),
        Type::Decimal | Type::Float => (Some("number"), None),
        Type::Boolean => (Some("boolean"), None),
        Type::Date => (Some("string"), Some("date")),
        // The `time` format demands an offset, which a time of day does not have.
        Type::Time => (Some("string"), None),
        Type::Timestamp => (Some("string"), Some("date-time")),
        Type::Json => (None, None),
    };
    let is_nullable = !contract.always_fills(column);
    let types = type_name.map(|name| if is_nullable { json!([name, "null"]) } else { json!(name) });
    let mut allowed = allowed_values(column);
    if let Some(allowed) = &mut allowed
        && is_nullable
    {
        allowed.push(Value::Null);
    }
    let derivation = contract.expression_of(column).map(|expression| format!("Derived as {expression}"));
    let mut property = without_nulls(
        json!({"title": column.source_name, "description": derivation, "type": types, "format": format, "enum": allowed}),
    );
    property.extend(constraints(column));
    Value::Object(property)
}
