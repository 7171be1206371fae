//! What a diff of two contracts is made of.

use fleet_model::Version;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    pub previous_version: Option<Version>,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    pub class: Class,
    pub description: String,
    pub breaking: bool,
    /// What the change does to the curated table.
    pub effect: String,
    /// Why the proposal took the column for a renamed one, if it did.
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Class {
    NewDataset,
    OptionalColumnAdded,
    RequiredColumnAdded,
    ColumnRenamed,
    ColumnRemoved,
    TypeOrFormatChanged,
    RulesChanged,
    PrimaryKeyChanged,
    LoadStrategyChanged,
    FileFormatChanged,
    EntityChanged,
    ServingChanged,
}

fleet_model::display_as_stored!(Class);

impl Change {
    /// A change that breaks what a model's view gives, and leaves the curated table as it is.
    pub(crate) fn of_serving(description: String) -> Self {
        Self {
            class: Class::ServingChanged,
            description,
            breaking: true,
            effect: "none".into(),
            evidence: Vec::new(),
        }
    }
}

/// The change in one line, with its effect if that is breaking.
impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { class, description, effect, .. } = self;
        if self.breaking {
            write!(f, "BREAKING {class}: {description}; {effect}")
        } else {
            write!(f, "{class}: {description}")
        }
    }
}

impl Diff {
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    /// A new column that may be an old one under another name does not count, since that needs a reviewer.
    pub fn only_adds_optional_columns(&self) -> bool {
        let is_plain_addition = |change: &Change| {
            change.class == Class::OptionalColumnAdded && !change.breaking && change.evidence.is_empty()
        };
        !self.changes.is_empty() && self.changes.iter().all(is_plain_addition)
    }
}
