//! Records that belong to no tenant.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, FileType, TemplateName};
use serde::{Deserialize, Serialize};

use crate::{Key, Record, Registry, Result};

/// A contract for an export that many tenants send. The contract itself is in the bucket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub name: TemplateName,
    pub contract: Digest,
    pub file_type: FileType,
    pub columns: usize,
    /// Its record stays, for the audit.
    #[serde(default)]
    pub removed: bool,
    pub audit: Vec<Audit>,
}

impl Template {
    pub fn key_of(name: &TemplateName) -> Key {
        Key::new("templates", name)
    }

    pub fn all(registry: &Registry) -> Result<Vec<Self>> {
        registry.first(&Key::new("templates", ""), usize::MAX, |template: &Self| !template.removed)
    }

    pub fn note(&mut self, audit: Audit) {
        super::push_bounded(&mut self.audit, audit, 60);
    }
}

impl Record for Template {
    fn key(&self) -> Key {
        Self::key_of(&self.name)
    }
}

/// How many days each kind of artifact is kept. None is for ever.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub quarantine_days: Option<u32>,
    pub profiling_days: Option<u32>,
    pub validation_days: Option<u32>,
    pub audit: Vec<Audit>,
}

impl Retention {
    pub fn only() -> Key {
        Key::new("settings", "retention")
    }

    pub fn zones(&self) -> [(&'static str, Option<u32>); 3] {
        [
            ("quarantine", self.quarantine_days),
            ("profiling", self.profiling_days),
            ("validation", self.validation_days),
        ]
    }

    pub fn note(&mut self, audit: Audit) {
        super::push_bounded(&mut self.audit, audit, 60);
    }
}

impl Record for Retention {
    fn key(&self) -> Key {
        Self::only()
    }
}
