//! Writes the JSON that Fleet stores and publishes.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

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
