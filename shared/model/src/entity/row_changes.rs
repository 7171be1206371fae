//! Counts what one load did to a curated table.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The rows that a load put into its table, compared with those that it took out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RowChanges {
    pub added: u64,
    /// Rows that took the place of one with the same key and other values. A table without a key has none.
    pub changed: u64,
    /// Rows that took the place of an equal one.
    pub unchanged: u64,
    pub removed: u64,
}

impl fmt::Display for RowChanges {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { added, changed, unchanged, removed } = self;
        write!(formatter, "{added} added, {changed} changed, {unchanged} unchanged, {removed} removed")
    }
}
