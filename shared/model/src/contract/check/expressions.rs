//! Checks the number, the names and the messages of a contract's checks.

use std::collections::HashSet;

use super::warehouse_names::name_fault;
use crate::contract::{Check, Fault, Part};
use crate::limits;
use crate::names::quoted;

/// `field` is the name of the list, `checks` or `file_checks`.
pub(super) fn faults(field: &str, part_at: fn(usize) -> Part, checks: &[Check]) -> Vec<Fault> {
    let mut faults = Vec::new();
    if checks.len() > limits::CHECKS {
        faults.push(Fault::new(format!(
            "there are {} `{field}`, and the limit is {}",
            checks.len(),
            limits::CHECKS
        )));
    }

    let mut names = HashSet::new();
    let lead_in = format!("`{field}`: ");
    for (index, check) in checks.iter().enumerate() {
        let mut add = |option: &str, problem: String| {
            faults.push(Fault::at(option, problem).in_part(part_at(index)).led_in_by(&lead_in));
        };
        if let Some(fault) = name_fault(&check.name) {
            add("name", format!("the name {fault}"));
        }
        let name = quoted(&check.name);
        if !names.insert(&check.name) {
            add("name", format!("two are called {name}"));
        }
        if check.message.as_ref().is_some_and(|text| text.chars().count() > limits::CHECK_MESSAGE_CHARS) {
            let limit = limits::CHECK_MESSAGE_CHARS;
            add("message", format!("the message of {name} has more than {limit} characters"));
        }
    }
    faults
}
