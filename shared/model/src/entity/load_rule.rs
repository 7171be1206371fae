//! Defines the part of a contract that says how batches are combined into one table.

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, LoadStrategy};

/// How batches are combined into one table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadRule {
    pub strategy: LoadStrategy,
    pub primary_key: Vec<String>,
    pub event_time_column: Option<String>,
}

impl LoadRule {
    /// Whether the column is part of the key, or is the event time.
    pub fn uses(&self, column: &str) -> bool {
        let is_in_key = self.primary_key.iter().any(|name| name == column);
        is_in_key || self.event_time_column.as_deref() == Some(column)
    }
}

impl Contract {
    pub fn load_rule(&self) -> LoadRule {
        LoadRule {
            strategy: self.load_strategy,
            primary_key: self.primary_key.clone(),
            event_time_column: self.event_time_column.clone(),
        }
    }
}
