//! Something about a file that the operator should know, though it does not stop the reading.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How many rows an issue names before it only counts the rest.
const MAX_LISTED_ROWS: usize = 5;

/// A remark for the operator about a file, or about one of its columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    /// The stored name of this sort of issue, such as `blank_rows`.
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub message: String,
    /// Settings for the contract's column, of which the operator may pick one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<serde_json::Value>,
}

impl Issue {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), column: None, message: message.into(), choices: Vec::new() }
    }

    /// Ties the issue to one column.
    pub fn about(self, column: &str) -> Self {
        Self { column: Some(column.into()), ..self }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(column) = &self.column {
            write!(f, "{column}: ")?;
        }
        f.write_str(&self.message)?;
        for (index, choice) in self.choices.iter().enumerate() {
            let separator = if index == 0 { " " } else { " or " };
            write!(f, "{separator}{choice}")?;
        }
        Ok(())
    }
}

/// Counts the rows of one sort, and remembers the numbers of the first few.
#[derive(Debug, Clone, Default)]
pub struct RowTally {
    count: u64,
    first_rows: Vec<u64>,
}

impl RowTally {
    pub fn add(&mut self, row: u64) {
        self.count += 1;
        if self.first_rows.len() < MAX_LISTED_ROWS {
            self.first_rows.push(row);
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds the rows of a tally that was kept further on in the file.
    pub fn append(&mut self, later: RowTally) {
        self.count += later.count;
        self.first_rows.extend(later.first_rows);
        self.first_rows.truncate(MAX_LISTED_ROWS);
    }

    /// Adds an issue that says `what` and names the rows, unless there were none.
    pub fn report(&self, kind: &str, what: &str, issues: &mut Vec<Issue>) {
        if self.count == 0 {
            return;
        }
        let numbers: Vec<String> = self.first_rows.iter().map(u64::to_string).collect();
        let rows = numbers.join(", ");
        let more = self.count - self.first_rows.len() as u64;

        let message = if self.count == 1 {
            format!("{what}: row {rows}.")
        } else if more == 0 {
            format!("{what}: rows {rows}.")
        } else {
            format!("{what}: rows {rows} and {more} more.")
        };
        issues.push(Issue::new(kind, message));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_names_its_first_rows_and_counts_the_rest() {
        let cases = [
            (0, None),
            (1, Some("Skipped: row 1.")),
            (5, Some("Skipped: rows 1, 2, 3, 4, 5.")),
            (7, Some("Skipped: rows 1, 2, 3, 4, 5 and 2 more.")),
        ];
        for (count, expected) in cases {
            let mut tally = RowTally::default();
            for row in 1..=count {
                tally.add(row);
            }
            let mut issues = Vec::new();
            tally.report("skipped", "Skipped", &mut issues);
            assert_eq!(issues.first().map(|issue| issue.message.as_str()), expected);
        }
    }

    #[test]
    fn an_issue_shows_its_column_and_its_choices() {
        let mut issue = Issue::new("unclear", "Pick one.").about("Day");
        issue.choices = vec!["a".into(), "b".into()];
        assert_eq!(issue.to_string(), r#"Day: Pick one. "a" or "b""#);
    }
}
