//! Matches the column names in a file to the columns of a contract.

use std::collections::HashMap;

use crate::contract::Contract;
use crate::names::comparable;

/// Finds the index of the contract's column for a name in a file.
///
/// The exact spelling is tried first, since JSON and XML may have two fields that differ only in case. Where
/// several columns match equally well, the first of them is taken.
pub struct Binding {
    by_exact_name: HashMap<String, usize>,
    by_comparable_name: HashMap<String, usize>,
}

impl Binding {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut by_exact_name = HashMap::new();
        let mut by_comparable_name = HashMap::new();
        for (index, name) in names.enumerate() {
            by_exact_name.entry(name.to_owned()).or_insert(index);
            by_comparable_name.entry(comparable(name)).or_insert(index);
        }
        Self { by_exact_name, by_comparable_name }
    }

    /// The binding to all of a contract's columns, the ignored ones included.
    pub fn of(contract: &Contract) -> Self {
        Self::new(contract.columns.iter().map(|column| column.source_name.as_str()))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        if let Some(&index) = self.by_exact_name.get(name) {
            return Some(index);
        }
        self.by_comparable_name.get(&comparable(name)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exact_spelling_wins_and_then_the_first_column_that_is_alike() {
        let binding = Binding::new(["id", "ID", "First name"].into_iter());
        let cases = [("id", Some(0)), ("ID", Some(1)), ("Id", Some(0)), ("firstname", Some(2)), ("x", None)];
        for (name, index) in cases {
            assert_eq!(binding.find(name), index, "{name}");
        }
    }
}
