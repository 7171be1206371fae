//! Turns the rows of a header into column names that differ from each other.

use std::collections::{HashMap, HashSet};

use fleet_model::names::{comparable, listed, quoted};
use fleet_model::structure::Binding;

use super::head::HeldRow;
use super::kind::GridKind;
use crate::chunk::Kind;
use crate::error::{Error, ErrorKind, Result};
use crate::issue::Issue;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns a name for each column up to the last that has one. It is empty where the header gives none.
pub fn column_names(header: &[HeldRow], issues: &mut Vec<Issue>) -> Vec<String> {
    let (names, repeats) = distinct_names(joined_names(header));
    if !repeats.is_empty() {
        let repeats = listed(repeats.iter().map(|name| quoted(name)), 20, ", ");
        let message = format!("The header repeats names. The repeats are called {repeats}.");
        issues.push(Issue::new("duplicate_columns", message));
    }
    names
}

/// Refuses a header that has a cell from which no name can be read, unless the contract has taken it for one.
pub fn check(header: &[HeldRow], kind: GridKind, binding: Option<&Binding>) -> Result<()> {
    for row in header {
        if let Some(field) = &row.form.malformed {
            let message = format!("The header in row {} is malformed: {}.", row.number, field.problem);
            let position = kind.cell_position(row.number, field.column);
            return Err(Error::unreadable(ErrorKind::Syntax, position, message));
        }
        for cell in row.cells.iter().filter(|cell| cell.kind == Kind::Broken) {
            if binding.is_none_or(|binding| binding.find(&cell.text).is_none()) {
                let message = format!(
                    "The header in row {} has no name in {}, but {}. Type the column's name there.",
                    row.number,
                    kind.column_label(cell.column),
                    quoted(&cell.text)
                );
                let position = kind.cell_position(row.number, cell.column);
                return Err(Error::unreadable(ErrorKind::Syntax, position, message));
            }
        }
    }
    Ok(())
}

/// Joins each column's names from the top down, with a space.
///
/// An upper name is carried to the right over blank cells, as far as there are names below it, and no further than
/// a name above it is.
pub fn joined_names(header: &[HeldRow]) -> Vec<String> {
    let rows: Vec<Vec<&str>> = header.iter().map(names_by_column).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let name_at = |row: usize, column: usize| rows[row].get(column).copied().filter(|name| !name.is_empty());

    let mut carried: Vec<Option<&str>> = vec![None; rows.len()];
    let mut names = Vec::new();
    for column in 0..width {
        let lowest = (0..rows.len()).rfind(|&row| name_at(row, column).is_some());
        let mut parts = Vec::new();
        for row in 0..lowest.map_or(0, |lowest| lowest + 1) {
            if let Some(name) = name_at(row, column) {
                carried[row..].fill(None);
                carried[row] = Some(name);
            }
            parts.extend(carried[row]);
        }
        carried[lowest.unwrap_or(0)..].fill(None);

        // Some exports write a merged cell's text in each of its rows.
        parts.dedup();
        names.push(parts.join(" "));
    }
    names
}

fn names_by_column(row: &HeldRow) -> Vec<&str> {
    let mut names = Vec::new();
    for cell in row.cells.iter().filter(|cell| !comparable(&cell.text).is_empty()) {
        names.resize(cell.column, "");
        names.push(trimmed_name(&cell.text));
    }
    names
}

#[inline]
pub fn trimmed_name(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK)
}

/// Gives each repeat of a name the next free suffix, from `_2` on. Returns all the names, and those that it made.
pub fn distinct_names(mut names: Vec<String>) -> (Vec<String>, Vec<String>) {
    let mut taken: HashSet<String> = names.iter().map(|name| comparable(name)).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    let mut new_names = Vec::new();
    for name in &mut names {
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
    (names, new_names)
}

/// Whether `name` is such as a column gets where the header gives it none.
pub fn is_generated_name(name: &str) -> bool {
    let position = name.strip_prefix("column_").map(|position| position.trim_end_matches('_'));
    position.is_some_and(|position| position.parse::<u16>().is_ok()) || name.starts_with("unnamed column ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_trimmed_and_repeats_get_a_free_number() {
        let cases = [(" a ,,b, ", "a,,b"), ("a,A,a", "a,A_2,a_3"), ("a,a,a_2", "a,a_3,a_2")];
        for (line, expected) in cases {
            assert_eq!(column_names(&HeldRow::from_lines(line), &mut Vec::new()).join(","), expected);
        }
    }

    #[test]
    fn an_upper_name_is_carried_only_over_the_names_below_it() {
        let cases = [
            ("Id,,A,\n,Code,x,y", "Id,Code,A x,A y"),
            ("A,,,\nx,y,,z", "A x,A y,,z"),
            ("A,,B,\nx,,,\nn,m,n,m", "A x n,A x m,B n,B m"),
            ("Id,A\nId,x", "Id,A x"),
        ];
        for (lines, expected) in cases {
            assert_eq!(joined_names(&HeldRow::from_lines(lines)).join(","), expected);
        }
    }
}
