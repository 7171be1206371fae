//! The business models, and the names that approved contracts have mapped onto them. Models belong to no tenant.

use std::collections::BTreeMap;

use fleet_model::artifacts::Audit;
use fleet_model::models::Model;
use fleet_model::paths::SchemaKey;
use fleet_model::{ModelName, TenantId};
use serde::{Deserialize, Serialize};

use crate::{Error, Key, Record, Registry, Result};

const CURRENT_PARTITION: &str = "models";
const LEARNT_PARTITION: &str = "learnt-names";

/// A `ModelRevision` is a model as one `fleet model apply` left it. It never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelRevision {
    /// The first is 1.
    pub revision: u32,
    pub model: Model,
    pub audit: Audit,
}

impl ModelRevision {
    pub fn key_of(name: &ModelName, revision: u32) -> Key {
        Self::all_of(name).followed_by(&format!("{revision:06}"))
    }

    pub fn all_of(name: &ModelName) -> Key {
        Key::new("model-revisions", format!("{name}#"))
    }
}

impl Record for ModelRevision {
    fn key(&self) -> Key {
        Self::key_of(&self.model.name, self.revision)
    }
}

/// A `CurrentModel` is a copy of a model's latest revision, under a key that is known without a listing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CurrentModel(pub ModelRevision);

impl CurrentModel {
    pub fn key_of(name: &ModelName) -> Key {
        Key::new(CURRENT_PARTITION, name)
    }

    pub fn all(registry: &Registry) -> Result<Vec<ModelRevision>> {
        let all: Vec<Self> = registry.all(&Key::new(CURRENT_PARTITION, ""))?;
        Ok(all.into_iter().map(|current| current.0).collect())
    }

    pub fn find(registry: &Registry, name: &ModelName) -> Result<Option<ModelRevision>> {
        Ok(registry.get::<Self>(&Self::key_of(name))?.map(|current| current.0))
    }

    pub fn require(registry: &Registry, name: &ModelName) -> Result<ModelRevision> {
        Self::find(registry, name)?.ok_or_else(|| Self::unknown(name))
    }

    /// Makes the error for a name that no model has.
    pub fn unknown(name: &ModelName) -> Error {
        Error::Invalid(format!("There is no model {name}. `fleet model apply` stores one."))
    }
}

impl Record for CurrentModel {
    fn key(&self) -> Key {
        Self::key_of(&self.0.model.name)
    }
}

/// A `LearntNames` record says what the approved contract of one version does with the names in its files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearntNames {
    pub model: ModelName,
    pub version: SchemaKey,
    /// The columns that the model had then. The contract says nothing of those that were added later.
    pub model_columns: Vec<String>,
    /// Each name in the file, with the model's column that it gives, or `None` if it has no part in any.
    pub names: BTreeMap<String, Option<String>>,
}

impl LearntNames {
    pub fn key_of(model: &ModelName, version: &SchemaKey) -> Key {
        let SchemaKey { tenant_id, dataset, schema_version, .. } = version;
        Self::all_of(model, Some(tenant_id)).followed_by(&format!("{dataset}#{schema_version}"))
    }

    pub fn all_of(model: &ModelName, tenant: Option<&TenantId>) -> Key {
        match tenant {
            Some(tenant) => Key::new(LEARNT_PARTITION, format!("{model}#{tenant}#")),
            None => Key::new(LEARNT_PARTITION, format!("{model}#")),
        }
    }
}

impl Record for LearntNames {
    fn key(&self) -> Key {
        Self::key_of(&self.model, &self.version)
    }
}
