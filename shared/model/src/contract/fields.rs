//! Reads the fields of a JSON object that a person wrote, and finds every fault in them.
//!
//! Serde gives up at its first error. So each field is tried alone, on top of placeholders for the fields that
//! serde requires, and only the fields that pass are kept.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::fault::Fault;
use super::part::Part;
use crate::names::quoted;

pub(crate) fn parse(bytes: &[u8]) -> Result<Map<String, Value>, Fault> {
    crate::read_written_object(bytes).map_err(Fault::new)
}

/// Returns the value that the valid fields make, and a fault for each field that is missing, unknown or wrong.
pub(crate) fn read_fields<T: DeserializeOwned + Default>(
    fields: Map<String, Value>,
    known_names: &[&str],
    placeholders: &Value,
) -> (T, Vec<Fault>) {
    let mut faults = Vec::new();
    for &name in known_names {
        let is_required = placeholders.get(name).is_some();
        if is_required && !fields.contains_key(name) {
            faults.push(Fault::at(name, format!("`{name}` is missing")));
        }
    }

    let mut valid_fields = placeholders.clone();
    for (name, value) in fields {
        if !known_names.contains(&name.as_str()) {
            faults.push(Fault::new(format!("unknown field {}", quoted(&name))));
            continue;
        }

        let mut field_alone = placeholders.clone();
        field_alone[&name] = value.clone();
        match serde_json::from_value::<T>(field_alone) {
            Ok(_) => valid_fields[&name] = value,
            Err(error) => faults.push(Fault::at(&name, format!("`{name}`: {error}"))),
        }
    }

    let value = serde_json::from_value::<T>(valid_fields).unwrap_or_default();
    (value, faults)
}

/// Empties the list in the field `name`, so that its items can be read one by one. A fault in one then does not
/// hide those in the others.
pub(crate) fn take_list(fields: &mut Map<String, Value>, name: &str) -> Vec<Value> {
    match fields.get_mut(name) {
        Some(Value::Array(items)) => std::mem::take(items),
        _ => Vec::new(),
    }
}

/// Reads each item by `read_item`, which is given its number from 1. An item's faults start with `kind`, and with
/// the item's `name_field` or else its number.
pub(crate) fn read_list<T>(
    items: Vec<Value>,
    kind: &str,
    part_at: fn(usize) -> Part,
    name_field: &str,
    faults: &mut Vec<Fault>,
    read_item: impl Fn(usize, Map<String, Value>) -> (T, Vec<Fault>),
) -> Vec<T> {
    let mut list = Vec::new();
    for (number, item) in (1..).zip(items) {
        let label = match item[name_field].as_str() {
            Some(name) => quoted(name),
            None => number.to_string(),
        };
        let Value::Object(fields) = item else {
            faults.push(Fault::new(format!("{kind} {label}: expected an object")));
            continue;
        };

        let (value, item_faults) = read_item(number, fields);
        list.push(value);
        for fault in item_faults {
            faults.push(fault.in_part(part_at(number - 1)).led_in_by(&format!("{kind} {label}: ")));
        }
    }
    list
}

/// Takes a field out of `fields`. One that is absent or wrong gives the default, and a wrong one adds a fault.
pub(crate) fn take_optional<T: DeserializeOwned + Default>(
    fields: &mut Map<String, Value>,
    name: &str,
    faults: &mut Vec<Fault>,
) -> T {
    let Some(value) = fields.shift_remove(name) else { return T::default() };
    serde_json::from_value(value).unwrap_or_else(|error| {
        faults.push(Fault::at(name, format!("`{name}`: {error}")));
        T::default()
    })
}

pub(crate) fn take_required<T: DeserializeOwned + Default>(
    fields: &mut Map<String, Value>,
    name: &str,
    faults: &mut Vec<Fault>,
) -> T {
    if !fields.contains_key(name) {
        faults.push(Fault::at(name, format!("`{name}` is missing")));
    }
    take_optional(fields, name, faults)
}
