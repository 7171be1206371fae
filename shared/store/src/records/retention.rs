//! How long artifacts are kept, which is the same for every tenant.

use fleet_model::artifacts::Audit;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use crate::{Key, Record};

const MAX_AUDIT_ENTRIES: usize = 60;

/// A `Retention` says for how many days the files of each zone are kept, where `None` means for ever.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub quarantine_days: Option<u32>,
    pub profiling_days: Option<u32>,
    pub validation_days: Option<u32>,
    pub audit: Vec<Audit>,
}

impl Retention {
    /// The key of the registry's only record of this type.
    pub fn key_of_only() -> Key {
        Key::new("settings", "retention")
    }

    /// Pairs the name of each zone, which is its folder under `fleet/`, with its number of days.
    pub fn zones(&self) -> [(&'static str, Option<u32>); 3] {
        [
            ("quarantine", self.quarantine_days),
            ("profiling", self.profiling_days),
            ("validation", self.validation_days),
        ]
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for Retention {
    fn key(&self) -> Key {
        Self::key_of_only()
    }
}
