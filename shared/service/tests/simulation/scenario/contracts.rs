//! Writes the contracts that the operator approves. Each version but the first has an added column, `note`.

use fleet_model::to_json;
use serde_json::{Value, json};

use super::names::{entity_of, model_name};

const TEXT_COLUMN: usize = 2;
const NOTE_COLUMN: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Strategy {
    Append,
    Replace,
    Merge,
    /// This is a merge in which the row with the latest `day` wins.
    MergeByDay,
    /// A file replaces the rows of the days that it has.
    ReplaceDays,
    /// This is `Merge` with history, in which a row of `DELETING_DAY` deletes its key.
    Changes,
    /// This is `MergeByDay` with the same history and deletes.
    ChangesByDay,
    /// This is `Replace` with a key and history.
    Exports,
    /// This is `ReplaceDays` with a key and history.
    ExportsOfDays,
}

/// A delete on the middle day beats some rows by its event time, and loses to others.
pub const DELETING_DAY: u8 = 2;

impl Strategy {
    pub const PLAIN: [Self; 4] = [Self::Append, Self::Replace, Self::Merge, Self::MergeByDay];
    pub const WITH_OPTIONS: [Self; 5] =
        [Self::ReplaceDays, Self::Changes, Self::ChangesByDay, Self::Exports, Self::ExportsOfDays];

    pub fn all() -> Vec<Self> {
        [&Self::PLAIN[..], &Self::WITH_OPTIONS].concat()
    }

    pub fn merges(self) -> bool {
        matches!(self, Self::Merge | Self::MergeByDay) || self.has_deletes()
    }

    pub fn has_key(self) -> bool {
        self.merges() || self.has_history()
    }

    pub fn has_event_time(self) -> bool {
        matches!(self, Self::MergeByDay | Self::ChangesByDay)
    }

    pub fn has_partitions(self) -> bool {
        matches!(self, Self::ReplaceDays | Self::ExportsOfDays)
    }

    pub fn has_deletes(self) -> bool {
        matches!(self, Self::Changes | Self::ChangesByDay)
    }

    pub fn has_history(self) -> bool {
        self.has_deletes() || matches!(self, Self::Exports | Self::ExportsOfDays)
    }

    fn stored_name(self) -> &'static str {
        match self {
            Self::Append => "append",
            _ if self.merges() => "merge",
            _ => "replace",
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

/// The contract with the derived column `next`, which the model has.
pub fn with_next_key(contract: &[u8]) -> Vec<u8> {
    let mut contract: Value = serde_json::from_slice(contract).unwrap();
    contract["derived"] = json!([{"target_name": "next", "type": "integer", "expression": "key + 1"}]);
    to_json(&contract)
}

/// Under a strategy with a key, `next` references the model itself.
pub fn model_document(strategy: Strategy, tenant: usize, is_extended: bool) -> Vec<u8> {
    let name = model_name(tenant);
    let mut columns = vec![
        json!({"name": "key", "type": "integer", "required": true}),
        json!({"name": "day", "type": "date"}),
        json!({"name": "text", "type": "string"}),
        json!({"name": "next", "type": "integer", "references": strategy.has_key().then_some(&name)}),
    ];
    if is_extended {
        columns.push(json!({"name": "extra", "type": "boolean"}));
    }
    let mut model = document(strategy, 0);
    model.as_object_mut().unwrap().shift_remove("entity");
    model["name"] = json!(name);
    model["columns"] = json!(columns);
    to_json(&model)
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
    if strategy.has_key() {
        contract["primary_key"] = json!(["key"]);
    }
    if strategy.has_event_time() {
        contract["event_time_column"] = json!("day");
    }
    if strategy.has_partitions() {
        contract["partition_by"] = json!(["day"]);
    }
    if strategy.has_deletes() {
        contract["delete_when"] = json!(format!("day = DATE '2026-04-{DELETING_DAY:02}'"));
    }
    if strategy.has_history() {
        contract["history"] = json!(true);
    }
    contract
}

fn column(name: &str, column_type: &str) -> Value {
    json!({"source_name": name, "target_name": name, "type": column_type, "required": name == "key"})
}
