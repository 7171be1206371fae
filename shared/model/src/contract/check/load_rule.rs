//! Checks a contract's primary key and event time column, and the options that need a key.

use crate::contract::{Contract, Duplicates, Type};
use crate::names::quoted;

const NOT_PUBLISHED: &str = "is not the target_name of a published column";

pub(super) fn faults(contract: &Contract) -> Vec<String> {
    let mut faults = Vec::new();
    for (index, name) in contract.primary_key.iter().enumerate() {
        let earlier_names = &contract.primary_key[..index];
        if let Some(fault) = key_column_fault(contract, name, earlier_names) {
            faults.push(format!("primary_key: {} {fault}", quoted(name)));
        }
    }

    if contract.primary_key.is_empty() {
        if contract.load_strategy.needs_key() {
            faults.push(format!("load_strategy `{}` needs a primary_key", contract.load_strategy));
        }
        if contract.duplicates != Duplicates::Reject {
            faults.push("`duplicates` needs a primary_key".into());
        }
    }

    if let Some(name) = &contract.event_time_column
        && let Some(fault) = event_time_fault(contract, name)
    {
        faults.push(format!("event_time_column: {} {fault}", quoted(name)));
    }
    faults
}

fn key_column_fault(contract: &Contract, name: &str, earlier_names: &[String]) -> Option<&'static str> {
    match published_type(contract, name) {
        None => Some(NOT_PUBLISHED),
        Some(Type::Json) => Some("is json, which cannot be compared"),
        Some(_) if earlier_names.iter().any(|earlier| earlier == name) => Some("is listed twice"),
        Some(_) => None,
    }
}

fn event_time_fault(contract: &Contract, name: &str) -> Option<&'static str> {
    match published_type(contract, name) {
        None => Some(NOT_PUBLISHED),
        Some(Type::Date | Type::Timestamp | Type::Integer | Type::Decimal) => None,
        Some(_) => Some("must be a timestamp, date, integer or decimal"),
    }
}

fn published_type(contract: &Contract, target_name: &str) -> Option<Type> {
    let column = contract.published().find(|column| column.target_name == target_name)?;
    Some(column.kind)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_and_an_event_time_name_published_columns_that_can_be_compared() {
        let cases = [
            (json!({"load_strategy": "merge", "primary_key": ["id"], "event_time_column": "id"}), None),
            (json!({"primary_key": ["note"]}), Some("is not the target_name")),
            (json!({"primary_key": ["extra"]}), Some("is json")),
            (json!({"primary_key": ["id", "id"]}), Some("is listed twice")),
            (json!({"load_strategy": "merge"}), Some("`merge` needs a primary_key")),
            (json!({"duplicates": "keep_last"}), Some("`duplicates` needs a primary_key")),
            (json!({"event_time_column": "note"}), Some("is not the target_name")),
            (json!({"event_time_column": "extra"}), Some("must be a timestamp")),
        ];
        for (mut json, expected) in cases {
            json["entity"] = json!("things");
            json["columns"] = json!([
                {"source_name": "Id", "target_name": "id", "type": "integer"},
                {"source_name": "Extra", "target_name": "extra", "type": "json"},
                {"source_name": "Note", "target_name": "note", "type": "string", "ignore": true},
            ]);
            let contract: Contract = serde_json::from_value(json).unwrap();

            let found = faults(&contract);
            let Some(expected) = expected else {
                assert!(found.is_empty(), "{found:?}");
                continue;
            };
            assert_eq!(found.len(), 1, "{expected} in {found:?}");
            assert!(found[0].contains(expected), "{expected} in {found:?}");
        }
    }
}
