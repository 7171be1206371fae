//! The templates, which belong to no tenant.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, FileType, TemplateName};
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use crate::{Key, Record, Registry, Result};

const PARTITION: &str = "templates";
const MAX_AUDIT_ENTRIES: usize = 60;

/// A `Template` gives a name to the contract for an export that many tenants send.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub name: TemplateName,
    /// The hash of the contract, which is itself in the bucket.
    pub contract: Digest,
    pub file_type: FileType,
    /// How many columns the contract has.
    pub columns: usize,
    /// Whether an operator has removed the template. Its record stays for the sake of the audit trail.
    #[serde(default)]
    pub removed: bool,
    pub audit: Vec<Audit>,
}

impl Template {
    pub fn key_of(name: &TemplateName) -> Key {
        Key::new(PARTITION, name)
    }

    /// Reads every template that has not been removed.
    pub fn all(registry: &Registry) -> Result<Vec<Self>> {
        let mut templates: Vec<Self> = registry.all(&Key::new(PARTITION, ""))?;
        templates.retain(|template| !template.removed);
        Ok(templates)
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for Template {
    fn key(&self) -> Key {
        Self::key_of(&self.name)
    }
}
