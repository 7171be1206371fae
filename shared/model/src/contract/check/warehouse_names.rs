//! Checks that the names which a contract gives its table and its columns can be used in the warehouse.

use crate::contract::Fault;
use crate::limits;
use crate::names::{is_plain_name, quoted};

const SYSTEM_NAMES: [&str; 10] =
    ["oid", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid", "insertxid", "deletexid", "rowid"];

/// Whether Redshift keeps the name for a column of its own. Such a name cannot be used even in quotes.
pub fn is_system_name(name: &str) -> bool {
    SYSTEM_NAMES.contains(&name)
}

pub(super) fn entity_faults(entity: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    if let Some(fault) = name_fault(entity) {
        faults.push(Fault::at("entity", format!("entity {fault}")));
    }

    // These spellings are kept for the tables and views that Fleet and SQLite make for themselves.
    if entity.contains("__") || entity.starts_with("sqlite_") || entity.ends_with("_current") {
        faults.push(Fault::at(
            "entity",
            "entity may not contain `__`, start with `sqlite_` or end with `_current`",
        ));
    }
    faults
}

/// Says why `name` cannot name a table or a column, if it cannot.
pub(super) fn name_fault(name: &str) -> Option<String> {
    if !is_plain_name(name) || name.len() > limits::NAME_BYTES {
        return Some(format!(
            "{} must be up to {} of a-z, 0-9 and `_`, starting with a letter",
            quoted(name),
            limits::NAME_BYTES
        ));
    }
    if is_system_name(name) {
        return Some(format!("{} is a system column in the warehouse", quoted(name)));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_has_a_plain_name_that_is_not_reserved() {
        let longest = "x".repeat(limits::NAME_BYTES);
        for entity in ["orders", "orders_2026", longest.as_str()] {
            assert!(entity_faults(entity).is_empty(), "{entity}");
        }

        let too_long = "x".repeat(limits::NAME_BYTES + 1);
        for entity in ["", "Orders", "2026", "a-b", "oid", "a__b", "sqlite_a", "a_current", too_long.as_str()]
        {
            assert_eq!(entity_faults(entity).len(), 1, "{entity}");
        }
    }
}
