//! The contract that a profile suggests: it accepts the file, and loses none of its values.

use std::collections::HashSet;

use fleet_model::contract::{Column, Contract, is_system_name};
use fleet_model::limits;

use crate::profile::Profile;

/// Fits PostgreSQL's tools as well as Redshift.
const NAME_BYTES: usize = 63;

pub fn propose(profile: &Profile, dataset: &str) -> Contract {
    let mut names = TargetNames::new(profile.columns.len());
    let column = |(index, column): (usize, &crate::profile::ColumnProfile)| Column {
        source_name: column.name.clone(),
        target_name: names.claim(&column.name, index),
        sensitive: column.looks_personal.is_some(),
        ..column.inferred.clone()
    };
    Contract {
        entity: entity_name(dataset),
        source: Some(profile.source.clone()),
        columns: profile.columns.iter().enumerate().map(column).collect(),
        ..Contract::default()
    }
}

fn entity_name(dataset: &str) -> String {
    let name = snake_case(dataset);
    let is_usable = name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.starts_with("sqlite_")
        && !is_system_name(&name);
    let name = if is_usable { name } else { format!("data_{name}") };
    let name = name[..name.len().min(NAME_BYTES)].trim_end_matches('_');
    if name.ends_with("_current") { format!("{name}_data") } else { name.into() }
}

/// Hands out target names that are valid, distinct, and together short enough.
pub struct TargetNames {
    taken: HashSet<String>,
    most_bytes: usize,
}

impl TargetNames {
    pub fn new(columns: usize) -> Self {
        Self { taken: HashSet::new(), most_bytes: (limits::ALL_NAMES_BYTES / columns.max(1)).min(NAME_BYTES) }
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    pub fn claim(&mut self, source_name: &str, index: usize) -> String {
        let stem = match snake_case(source_name) {
            name if name.is_empty() => format!("column_{}", index + 1),
            name if name.starts_with(|c: char| c.is_ascii_digit()) || is_system_name(&name) => {
                format!("c_{name}")
            }
            name => name,
        };
        let candidates = (1..).map(|number| {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            format!(
                "{}{suffix}",
                stem[..stem.len().min(self.most_bytes - suffix.len())].trim_end_matches('_')
            )
        });
        candidates.into_iter().find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }
}

pub fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    for (c, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        match c {
            '%' => spaced.push_str(" pct "),
            '#' => spaced.push_str(" no "),
            _ if c.is_uppercase() && before.is_lowercase() => spaced.extend([' ', c]),
            _ => spaced.push(c),
        }
    }
    let ascii = deunicode::deunicode(&spaced).to_ascii_lowercase();
    ascii
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_header_gives_valid_and_distinct_names() {
        let mut names = TargetNames::new(10);
        let headers = ["Employee no.", "employeeNo", "Größe (%)", "2026", "xmin", "?", "Имя"];
        let claimed: Vec<_> =
            headers.iter().enumerate().map(|(index, name)| names.claim(name, index)).collect();
        assert_eq!(
            claimed,
            ["employee_no", "employee_no_2", "grosse_pct", "c_2026", "c_xmin", "column_6", "imia"]
        );
    }
}
