//! Checks the options of a contract that say how its rows are loaded.

use crate::contract::{Contract, Duplicates, Fault, Type};
use crate::names::quoted;

const NOT_PUBLISHED: &str = "is not the target_name of a published column";

/// In the embedded warehouse, these begin the names of Fleet's own tables for an entity or a model called `history`.
const PREFIXES_OF_OWN_TABLES: [&str; 5] = ["batches", "columns", "deletes", "loads", "serving"];

pub(super) fn faults(contract: &Contract) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (field, names) in [("primary_key", &contract.primary_key), ("partition_by", &contract.partition_by)] {
        for (index, name) in names.iter().enumerate() {
            if let Some(fault) = compared_column_fault(contract, name, &names[..index]) {
                faults.push(Fault::at(field, format!("{field}: {} {fault}", quoted(name))));
            }
        }
    }

    faults.extend(contract.table_rule().faults());
    if contract.primary_key.is_empty() && contract.duplicates != Duplicates::Reject {
        faults.push(Fault::at("duplicates", "`duplicates` needs a primary_key"));
    }
    if contract.delete_when.is_some() && !contract.load_strategy.can_delete() {
        faults.push(Fault::at(
            "delete_when",
            format!("`delete_when` needs load_strategy `merge`, and this is `{}`", contract.load_strategy),
        ));
    }
    if contract.history && PREFIXES_OF_OWN_TABLES.contains(&contract.entity.as_str()) {
        faults.push(Fault::at(
            "history",
            format!("`history` needs another entity than {}, whose history's name is taken", contract.entity),
        ));
    }

    if let Some(name) = &contract.event_time_column
        && let Some(fault) = event_time_fault(contract, name)
    {
        faults.push(Fault::at("event_time_column", format!("event_time_column: {} {fault}", quoted(name))));
    }
    faults
}

fn compared_column_fault(contract: &Contract, name: &str, earlier_names: &[String]) -> Option<&'static str> {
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
            (json!({"load_strategy": "replace", "partition_by": ["id"]}), None),
            (json!({"load_strategy": "replace", "partition_by": ["id", "id"]}), Some("is listed twice")),
            (json!({"load_strategy": "replace", "partition_by": ["extra"]}), Some("is json")),
            (json!({"partition_by": ["id"]}), Some("needs load_strategy `replace`")),
            (json!({"delete_when": "id = 0"}), Some("needs load_strategy `merge`")),
            (json!({"history": true}), Some("`history` needs a primary_key")),
            (json!({"history": true, "primary_key": ["id"]}), None),
            (json!({"history": true, "primary_key": ["id"], "entity": "batches"}), Some("another entity")),
            (json!({"event_time_column": "note"}), Some("is not the target_name")),
            (json!({"event_time_column": "extra"}), Some("must be a timestamp")),
        ];
        for (mut json, expected) in cases {
            json["entity"] = json.get("entity").cloned().unwrap_or(json!("things"));
            json["columns"] = json!([
                {"source_name": "Id", "target_name": "id", "type": "integer"},
                {"source_name": "Extra", "target_name": "extra", "type": "json"},
                {"source_name": "Note", "target_name": "note", "type": "string", "ignore": true},
            ]);
            let contract: Contract = serde_json::from_value(json).unwrap();

            let found = Fault::texts(&faults(&contract));
            let Some(expected) = expected else {
                assert!(found.is_empty(), "{found:?}");
                continue;
            };
            assert_eq!(found.len(), 1, "{expected} in {found:?}");
            assert!(found[0].contains(expected), "{expected} in {found:?}");
        }
    }
}
