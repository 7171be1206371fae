//! Defines how batches are combined into one table.
//!
//! A source states that in two parts, a [`LoadRule`] and its [`LoadOptions`], because the first is an offered type that
//! cannot gain a field. All other code uses the whole [`TableRule`].

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Fault, LoadStrategy, is_default};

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

/// What a source may add to a [`LoadRule`]. Start from the default, since a later release may add fields.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Under `replace`, a batch replaces only the rows that have its values in these columns.
    pub partition_by: Vec<String>,
    /// Whether each state of each key is kept in a second table.
    pub history: bool,
}

/// All that decides what a curated table holds. With no options, it is stored exactly as a [`LoadRule`] is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TableRule {
    pub strategy: LoadStrategy,
    pub primary_key: Vec<String>,
    pub event_time_column: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partition_by: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: bool,
}

impl TableRule {
    pub fn join(rule: LoadRule, options: LoadOptions) -> Self {
        let LoadRule { strategy, primary_key, event_time_column } = rule;
        let LoadOptions { partition_by, history } = options;
        Self { strategy, primary_key, event_time_column, partition_by, history }
    }

    pub fn split(self) -> (LoadRule, LoadOptions) {
        let Self { strategy, primary_key, event_time_column, partition_by, history } = self;
        (LoadRule { strategy, primary_key, event_time_column }, LoadOptions { partition_by, history })
    }

    /// The columns of the key, the event time and the partition.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.primary_key.iter().chain(&self.event_time_column).chain(&self.partition_by)
    }

    pub fn uses(&self, column: &str) -> bool {
        self.columns().any(|name| name == column)
    }

    /// The event time column, if the strategy compares it.
    pub fn compared_time(&self) -> Option<&str> {
        self.event_time_column.as_deref().filter(|_| self.strategy.compares_event_time())
    }

    /// Describes each way in which the parts of the rule do not go together.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        if self.primary_key.is_empty() {
            if self.strategy.needs_key() {
                faults.push(Fault::at(
                    "load_strategy",
                    format!("load_strategy `{}` needs a primary_key", self.strategy),
                ));
            }
            if self.history {
                faults.push(Fault::at("history", "`history` needs a primary_key"));
            }
        }
        if !self.partition_by.is_empty() && !self.strategy.replaces_table() {
            faults.push(Fault::at(
                "partition_by",
                format!("`partition_by` needs load_strategy `replace`, and this is `{}`", self.strategy),
            ));
        }
        faults
    }
}

impl Contract {
    pub fn table_rule(&self) -> TableRule {
        TableRule {
            strategy: self.load_strategy,
            primary_key: self.primary_key.clone(),
            event_time_column: self.event_time_column.clone(),
            partition_by: self.partition_by.clone(),
            history: self.history,
        }
    }

    pub fn set_table_rule(&mut self, rule: TableRule) {
        let TableRule { strategy, primary_key, event_time_column, partition_by, history } = rule;
        self.load_strategy = strategy;
        self.primary_key = primary_key;
        self.event_time_column = event_time_column;
        self.partition_by = partition_by;
        self.history = history;
    }
}
