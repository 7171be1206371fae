//! Lets one upload at a time open a version of its dataset.

use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// An `OpeningVersion` names the version that Fleet last chose to open for a dataset, and the upload that is to
/// propose it. Until that version exists, no other file can be matched against it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpeningVersion {
    pub id: SchemaKey,
    pub upload_id: UploadId,
    pub since: Timestamp,
}

impl OpeningVersion {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("opening#{tenant}"), dataset)
    }
}

impl Record for OpeningVersion {
    fn key(&self) -> Key {
        Self::key_of(&self.id.tenant_id, &self.id.dataset)
    }
}
