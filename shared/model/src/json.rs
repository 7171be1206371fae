//! Writes the JSON that Fleet stores and publishes.

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The field by which a file tells an editor where its JSON Schema is. Fleet passes over it, and never stores it.
pub const SCHEMA_FIELD: &str = "$schema";

/// Lists that field in the JSON Schema of a document that people write.
pub fn allow_schema_field(schema: &mut Schema) {
    if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        let description = "Where an editor finds this JSON Schema. Fleet passes over it.";
        properties.insert(SCHEMA_FIELD.into(), json!({"description": description, "type": "string"}));
    }
}

/// Reads a JSON object that a person wrote, without that field.
pub fn read_written_object(bytes: &[u8]) -> Result<Map<String, Value>, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut fields: Map<String, Value> =
        serde_json::from_str(&text).map_err(|error| format!("it is not a JSON object: {error}"))?;
    fields.shift_remove(SCHEMA_FIELD);
    Ok(fields)
}

/// The JSON Schema of a manifest or a contract, generated from its type.
pub fn json_schema<T: JsonSchema>() -> Value {
    schemars::schema_for!(T).to_value()
}

/// The bytes of an artifact: indented JSON and a final newline. A contract's hash is taken over these bytes,
/// so their layout must not change.
pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("artifacts have only string keys");
    bytes.push(b'\n');
    bytes
}
