//! Proposes a contract from a profile: one that accepts the file and loses none of its values.

use std::collections::HashSet;

use fleet_model::contract::{Column, Contract, is_system_name};
use fleet_model::limits;

use crate::profile::Profile;
pub use crate::snake_case::snake_case;

/// Redshift allows longer names, but PostgreSQL's tools do not.
const MAX_NAME_BYTES: usize = 63;

/// The contract for a file, with a table that is named after `dataset`.
pub fn propose(profile: &Profile, dataset: &str) -> Contract {
    let mut target_names = TargetNames::new(profile.columns.len());
    let mut columns = Vec::new();
    for (index, column) in profile.columns.iter().enumerate() {
        columns.push(Column {
            source_name: column.name.clone(),
            target_name: target_names.claim(&column.name, index),
            sensitive: column.looks_personal.is_some(),
            ..column.inferred.clone()
        });
    }
    Contract {
        entity: entity_name(dataset),
        source: Some(profile.source.clone()),
        columns,
        ..Contract::default()
    }
}

/// Turns a dataset's name into a table name that every warehouse accepts.
fn entity_name(dataset: &str) -> String {
    let mut name = snake_case(dataset);
    let starts_with_letter = name.starts_with(|c: char| c.is_ascii_lowercase());
    let is_reserved = name.starts_with("sqlite_") || is_system_name(&name);
    if !starts_with_letter || is_reserved {
        name = format!("data_{name}");
    }

    let name = truncated(&name, MAX_NAME_BYTES);
    // The contract checker refuses an entity whose name ends in `_current`.
    if name.ends_with("_current") {
        return format!("{name}_data");
    }
    name.to_owned()
}

/// Hands out target names that are valid, distinct, and together within the limit on a contract's names.
pub struct TargetNames {
    taken: HashSet<String>,
    max_bytes: usize,
}

impl TargetNames {
    pub fn new(column_count: usize) -> Self {
        let share_of_limit = limits::ALL_NAMES_BYTES / column_count.max(1);
        Self { taken: HashSet::new(), max_bytes: share_of_limit.min(MAX_NAME_BYTES) }
    }

    /// Keeps `name` from being handed out.
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// Takes a free name for the file's column at `index`. A name that is taken gets `_2`, `_3` and so on.
    pub fn claim(&mut self, source_name: &str, index: usize) -> String {
        let stem = target_stem(source_name, index);
        let mut name = truncated(&stem, self.max_bytes).to_owned();
        let mut number = 1;
        while self.taken.contains(&name) {
            number += 1;
            let suffix = format!("_{number}");
            name = format!("{}{suffix}", truncated(&stem, self.max_bytes - suffix.len()));
        }
        self.reserve(&name);
        name
    }
}

/// A valid name for a column, which may still be too long or already taken.
fn target_stem(source_name: &str, index: usize) -> String {
    let name = snake_case(source_name);
    if name.is_empty() {
        return format!("column_{}", index + 1);
    }
    if name.starts_with(|c: char| c.is_ascii_digit()) || is_system_name(&name) {
        return format!("c_{name}");
    }
    name
}

/// Cuts an ASCII name to at most `max_bytes`, and leaves no underscore at its end.
fn truncated(name: &str, max_bytes: usize) -> &str {
    let end = name.len().min(max_bytes);
    name[..end].trim_end_matches('_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_header_gives_valid_and_distinct_names() {
        let cases = [
            ("Employee no.", "employee_no"),
            ("employeeNo", "employee_no_2"),
            ("Größe (%)", "grosse_pct"),
            ("2026", "c_2026"),
            ("xmin", "c_xmin"),
            ("?", "column_6"),
            ("Имя", "imia"),
        ];
        let mut names = TargetNames::new(10);
        for (index, (header, expected)) in cases.into_iter().enumerate() {
            assert_eq!(names.claim(header, index), expected);
        }
    }

    #[test]
    fn a_long_name_is_cut_to_make_room_for_its_number() {
        let mut names = TargetNames::new(2);
        let header = "a".repeat(100);
        assert_eq!(names.claim(&header, 0), "a".repeat(63));
        assert_eq!(names.claim(&header, 1), format!("{}_2", "a".repeat(61)));
    }

    #[test]
    fn any_dataset_gives_a_valid_table_name() {
        let cases = [
            ("Price-List", "price_list"),
            ("2026-sales", "data_2026_sales"),
            ("sqlite-master", "data_sqlite_master"),
            ("oid", "data_oid"),
            ("stock-current", "stock_current_data"),
            ("-", "data"),
        ];
        for (dataset, expected) in cases {
            assert_eq!(entity_name(dataset), expected);
        }
    }
}
