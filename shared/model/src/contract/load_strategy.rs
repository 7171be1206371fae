//! Names the load strategies, and says what the rules outside the load need to know of each. Their SQL is in
//! `fleet_etl`.
//!
//! No `match` here has a wildcard, so a new variant does not compile until each method handles it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoadStrategy {
    #[default]
    Append,
    Merge,
    Replace,
}

crate::display_as_stored!(LoadStrategy);

impl LoadStrategy {
    /// Whether the strategy cannot work without a primary key.
    pub fn needs_key(self) -> bool {
        match self {
            Self::Merge => true,
            Self::Append | Self::Replace => false,
        }
    }

    /// Whether `event_time_column` decides which of two rows counts.
    pub fn compares_event_time(self) -> bool {
        match self {
            Self::Merge => true,
            Self::Append | Self::Replace => false,
        }
    }

    /// Whether a row can delete its key.
    pub fn can_delete(self) -> bool {
        match self {
            Self::Merge => true,
            Self::Append | Self::Replace => false,
        }
    }

    /// Whether a file that is loaded twice has its rows in the table twice.
    pub fn doubles_resent_rows(self) -> bool {
        match self {
            Self::Append => true,
            Self::Merge | Self::Replace => false,
        }
    }

    /// Whether each file stands for the whole table, or for whole partitions, so that a row which it lacks is removed.
    pub fn replaces_table(self) -> bool {
        match self {
            Self::Replace => true,
            Self::Append | Self::Merge => false,
        }
    }
}
