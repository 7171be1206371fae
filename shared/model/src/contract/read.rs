//! Reads a contract that a person wrote, without stopping at the first fault.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Column, Contract};
use crate::names::quoted;

/// All of the contract that can be read, and a fault for each field that cannot.
pub fn read(bytes: &[u8]) -> (Contract, Vec<String>) {
    let mut faults = Vec::new();
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut fields = match serde_json::from_str::<Map<String, Value>>(&text) {
        Ok(fields) => fields,
        Err(error) => return (Contract::default(), vec![format!("it is not a JSON object: {error}")]),
    };
    let columns = match fields.get_mut("columns") {
        Some(Value::Array(columns)) => std::mem::take(columns),
        _ => Vec::new(),
    };
    let mut contract: Contract = read_fields(fields, json!({"entity": "", "columns": []}), "", &mut faults);
    for (index, column) in columns.into_iter().enumerate() {
        let place = match column["source_name"].as_str() {
            Some(name) => format!("column {}: ", quoted(name)),
            None => format!("column {}: ", index + 1),
        };
        let Value::Object(fields) = column else {
            faults.push(format!("{place}expected an object"));
            continue;
        };
        let required = json!({"source_name": format!("column {}", index + 1), "type": "string"});
        contract.columns.push(read_fields::<Column>(fields, required, &place, &mut faults));
    }
    (contract, faults)
}

/// Tries each field alone on top of `required`, so that one fault does not hide the next.
fn read_fields<T: DeserializeOwned + Default>(
    fields: Map<String, Value>,
    required: Value,
    place: &str,
    faults: &mut Vec<String>,
) -> T {
    for name in required.as_object().into_iter().flat_map(Map::keys) {
        if !fields.contains_key(name) {
            faults.push(format!("{place}`{name}` is missing"));
        }
    }
    let mut sound = required.clone();
    for (name, value) in fields {
        let mut alone = required.clone();
        alone[&name] = value.clone();
        match serde_json::from_value::<T>(alone) {
            Ok(_) => sound[&name] = value,
            Err(error) if error.to_string().starts_with(&format!("unknown field `{name}`")) => {
                faults.push(format!("{place}unknown field {}", quoted(&name)));
            }
            Err(error) => faults.push(format!("{place}`{name}`: {error}")),
        }
    }
    serde_json::from_value(sound).unwrap_or_default()
}
