//! Something about a file that the operator should know.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Issue {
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

    pub fn about(self, column: &str) -> Self {
        Self { column: Some(column.into()), ..self }
    }
}

impl std::fmt::Display for Issue {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let column = self.column.as_ref().map_or(String::new(), |name| format!("{name}: "));
        let choices: Vec<String> = self.choices.iter().map(|choice| format!(" {choice}")).collect();
        write!(f, "{column}{}{}", self.message, choices.join(" or"))
    }
}

/// Counts rows of one sort, and remembers the first few.
#[derive(Default)]
pub struct Tally {
    count: u64,
    first: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, row: u64) {
        self.count += 1;
        if self.first.len() < 5 {
            self.first.push(row);
        }
    }

    pub fn issue(&self, kind: &str, what: &str) -> Option<Issue> {
        let rows = self.first.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        let message = match (self.count, self.count - self.first.len() as u64) {
            (0, _) => return None,
            (1, _) => format!("{what}: row {rows}."),
            (_, 0) => format!("{what}: rows {rows}."),
            (_, more) => format!("{what}: rows {rows} and {more} more."),
        };
        Some(Issue::new(kind, message))
    }
}
