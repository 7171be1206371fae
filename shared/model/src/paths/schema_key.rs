//! Identifies one version of one dataset, and spells the keys of its schema files.

use serde::{Deserialize, Serialize};

use super::segments::Segments;
use super::zones::{SCHEMAS, SCHEMAS_ZONE, tenant_zone};
use crate::{CompanyId, Dataset, Digest, TenantId, UploadId, Version};

/// One version of one dataset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchemaKey {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub schema_version: Version,
}

impl SchemaKey {
    /// The version whose `status.json` is at `key`, if that is such a file.
    pub fn of_status(key: &str) -> Option<Self> {
        let mut segments = Segments::new(key.strip_prefix(SCHEMAS)?);
        let id = Self {
            company_id: segments.take("company_id").ok()?,
            tenant_id: segments.take("tenant_id").ok()?,
            dataset: segments.take("dataset").ok()?,
            schema_version: segments.take("schema_version").ok()?,
        };
        (id.status() == key).then_some(id)
    }

    pub fn schema(&self) -> String {
        self.version_folder_in(SCHEMAS_ZONE) + "schema.json"
    }

    pub fn mapping(&self) -> String {
        self.version_folder_in(SCHEMAS_ZONE) + "mapping.json"
    }

    pub fn status(&self) -> String {
        self.version_folder_in(SCHEMAS_ZONE) + "status.json"
    }

    /// The key of the contract whose stored bytes have this hash.
    pub fn contract(&self, hash: &Digest) -> String {
        format!("{}contracts/{hash}.json", self.version_folder_in(SCHEMAS_ZONE))
    }

    /// The key of the proposal that was made from one upload. It also describes that upload's values.
    pub fn proposal(&self, upload: &UploadId) -> String {
        format!("{}proposals/{upload}.json", self.version_folder_in(SCHEMAS_ZONE))
    }

    /// The key of the proposal that was made when a reviewer had the file read in another way.
    pub fn proposal_of_reading(&self, reading: &Digest) -> String {
        format!("{}readings/{reading}.json", self.version_folder_in(SCHEMAS_ZONE))
    }

    /// The version's `internal_contract_id`, such as `fleet_orders_1_0_0`.
    pub fn contract_id(&self) -> String {
        format!("fleet_{}_{}", self.dataset, self.schema_version.underscored())
    }

    pub(super) fn tenant_folder_in(&self, zone: &str) -> String {
        tenant_zone(zone, &self.company_id, &self.tenant_id)
    }

    pub(super) fn version_folder_in(&self, zone: &str) -> String {
        let tenant_folder = self.tenant_folder_in(zone);
        format!("{tenant_folder}dataset={}/schema_version={}/", self.dataset, self.schema_version)
    }
}
