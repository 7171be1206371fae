//! Turns a header row into column names that differ from each other.

use std::collections::{HashMap, HashSet};

use fleet_model::names::{comparable, listed, quoted};

use super::head::HeadRow;
use crate::issue::Issue;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns a name for each column up to the last that has one. It is empty where the header gives none.
pub fn column_names(header: &HeadRow, issues: &mut Vec<Issue>) -> Vec<String> {
    let mut names = Vec::new();
    for cell in &header.cells {
        if comparable(&cell.text).is_empty() {
            continue;
        }
        if names.len() <= cell.column {
            names.resize(cell.column + 1, String::new());
        }
        let name = cell.text.trim_matches(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK);
        names[cell.column] = name.to_owned();
    }

    let new_names = number_repeats(&mut names);
    if !new_names.is_empty() {
        let repeats = listed(new_names.iter().map(|name| quoted(name)), 20, ", ");
        let message = format!("The header repeats names. The repeats are called {repeats}.");
        issues.push(Issue::new("duplicate_columns", message));
    }
    names
}

/// Gives each repeat of a name the next free suffix, from `_2` on. Returns the names that it made.
fn number_repeats(names: &mut [String]) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().map(|name| comparable(name)).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    let mut new_names = Vec::new();
    for name in names {
        if name.is_empty() {
            continue;
        }
        let number = last_numbers.entry(comparable(name)).or_insert(0);
        *number += 1;
        if *number == 1 {
            continue;
        }

        while !taken.insert(comparable(&format!("{name}_{number}"))) {
            *number += 1;
        }
        *name = format!("{name}_{number}");
        new_names.push(name.clone());
    }
    new_names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_trimmed_and_repeats_get_a_free_number() {
        let cases = [(" a ,,b, ", "a,,b"), ("a,A,a", "a,A_2,a_3"), ("a,a,a_2", "a,a_3,a_2")];
        for (line, expected) in cases {
            let rows = HeadRow::from_lines(line);
            assert_eq!(column_names(&rows[0], &mut Vec::new()).join(","), expected);
        }
    }
}
