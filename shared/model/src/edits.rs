//! Defines the edits that a sender makes to a file's cells without changing the file.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::{comparable, quoted};

/// The content of a package's edits file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edits {
    pub edits: Vec<Edit>,
}

/// Another value for one cell of the sender's file. It is read as if it had been typed there as text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    /// The record's number, where the file's errors give one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// The column's name in the file.
    pub column: String,
    /// What the file has in the cell. The file is refused if it has anything else.
    pub was: String,
    pub value: String,
}

impl Edit {
    fn cell(&self) -> (u64, Option<u64>, String) {
        (self.row, self.record, comparable(&self.column))
    }
}

impl Edits {
    /// The error says what is wrong with the bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let parsed: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        let mut cells = HashSet::new();
        for edit in &parsed.edits {
            if !cells.insert(edit.cell()) {
                return Err(format!("row {}, column {} is edited twice", edit.row, quoted(&edit.column)));
            }
        }
        Ok(parsed)
    }

    pub fn has_cell_of(&self, edit: &Edit) -> bool {
        let cell = edit.cell();
        self.edits.iter().any(|earlier| earlier.cell() == cell)
    }

    /// A cell that has been edited before keeps its `was`, which is what the file itself has.
    pub fn add(&mut self, edit: Edit) {
        let cell = edit.cell();
        match self.edits.iter_mut().find(|earlier| earlier.cell() == cell) {
            Some(earlier) => earlier.value = edit.value,
            None => self.edits.push(edit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(row: u64, column: &str, was: &str, value: &str) -> Edit {
        Edit { row, record: None, column: column.into(), was: was.into(), value: value.into() }
    }

    #[test]
    fn a_second_edit_of_a_cell_keeps_what_the_file_has() {
        let mut edits = Edits::default();
        edits.add(edit(2, "Cost", "x", "y"));
        edits.add(edit(3, "Cost", "", "1"));
        edits.add(edit(2, "cost", "y", "7"));
        assert_eq!(edits.edits, [edit(2, "Cost", "x", "7"), edit(3, "Cost", "", "1")]);
    }

    #[test]
    fn a_file_that_edits_a_cell_twice_is_refused() {
        let twice = Edits { edits: vec![edit(2, "Cost", "x", "1"), edit(2, "COST", "x", "2")] };
        let problem = Edits::parse(&crate::to_json(&twice)).unwrap_err();
        assert_eq!(problem, r#"row 2, column "COST" is edited twice"#);
    }
}
