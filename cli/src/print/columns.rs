//! Prints the columns and the expressions of a contract.

use fleet_model::contract::{Check, Column, Contract};
use fleet_model::names::{printable, shortened};
use serde_json::{Value, json};

use crate::terminal;

/// These options of a column have a place of their own in its row.
const SHOWN_APART: [&str; 6] = ["source_name", "target_name", "type", "precision", "scale", "required"];
const MAX_OPTION_CHARACTERS: usize = 60;

pub fn table(contract: &Contract) {
    let row = |source: String, column: &Column| {
        [source, column.target_name.clone(), column.data_type().to_string(), options(contract, column)]
    };
    let read = contract.columns.iter().map(|column| row(column.source_name.clone(), column));
    let derived = contract.derived.iter().map(|derived| {
        row(format!("= {}", shortened(&derived.expression, MAX_OPTION_CHARACTERS)), &derived.column)
    });
    terminal::table(&["IN THE FILE", "IN THE WAREHOUSE", "TYPE", "OPTIONS"], read.chain(derived));
}

pub fn options(contract: &Contract, column: &Column) -> String {
    let mut options = Vec::new();
    if contract.primary_key.contains(&column.target_name) {
        options.push("key".to_owned());
    } else if column.required {
        options.push("required".to_owned());
    }
    if contract.partition_by.contains(&column.target_name) {
        options.push("partition".to_owned());
    }
    for (name, value) in json!(column).as_object().into_iter().flatten() {
        match value {
            _ if SHOWN_APART.contains(&name.as_str()) => {}
            Value::Bool(true) => options.push(name.clone()),
            _ => options.push(format!("{name}={}", shortened(&value.to_string(), MAX_OPTION_CHARACTERS))),
        }
    }
    options.join(" ")
}

/// Prints what the contract says of history, deletes, the filter and the checks, if it says anything.
pub fn conditions(contract: &Contract) {
    if contract.history {
        say!("\nKeeps the history of each key");
    }
    if let Some(condition) = &contract.delete_when {
        say!("\nA row deletes its key when {}", printable(condition));
    }
    if let Some(filter) = &contract.filter {
        say!("\nKeeps the rows where {}", printable(filter));
    }
    let line = |check: &Check| format!("{} ({}): {}", check.name, check.severity, check.expression);
    terminal::list("Checks of each row", contract.checks.iter().map(line));
    terminal::list("Checks of each file", contract.file_checks.iter().map(line));
}
