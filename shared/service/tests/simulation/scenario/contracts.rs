//! Writes the contracts that the operator approves. Each version but the first has an added column, `note`.

use fleet_model::to_json;
use serde_json::{Value, json};

use super::names::entity_of;

const TEXT_COLUMN: usize = 2;
const NOTE_COLUMN: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Strategy {
    Append,
    Replace,
    Merge,
    /// This is a merge in which the row with the latest `day` wins.
    MergeByDay,
}

impl Strategy {
    pub const ALL: [Self; 4] = [Self::Append, Self::Replace, Self::Merge, Self::MergeByDay];

    fn stored_name(self) -> &'static str {
        match self {
            Self::Append => "append",
            Self::Replace => "replace",
            Self::Merge | Self::MergeByDay => "merge",
        }
    }
}

pub fn first_contract(strategy: Strategy, version: usize) -> Vec<u8> {
    to_json(&document(strategy, version))
}

/// The amendment puts the text in upper case, and makes the note an integer.
pub fn amended_contract(strategy: Strategy, version: usize) -> Vec<u8> {
    let mut contract = document(strategy, version);
    contract["columns"][TEXT_COLUMN]["case"] = json!("upper");
    if version > 0 {
        contract["columns"][NOTE_COLUMN]["type"] = json!("integer");
    }
    to_json(&contract)
}

fn document(strategy: Strategy, version: usize) -> Value {
    let mut columns = vec![column("key", "integer"), column("day", "date"), column("text", "string")];
    if version > 0 {
        columns.push(column("note", "string"));
    }

    let mut contract = json!({
        "entity": entity_of(version),
        "columns": columns,
        "load_strategy": strategy.stored_name(),
    });
    if matches!(strategy, Strategy::Merge | Strategy::MergeByDay) {
        contract["primary_key"] = json!(["key"]);
    }
    if strategy == Strategy::MergeByDay {
        contract["event_time_column"] = json!("day");
    }
    contract
}

fn column(name: &str, column_type: &str) -> Value {
    json!({"source_name": name, "target_name": name, "type": column_type, "required": name == "key"})
}
