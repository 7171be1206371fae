//! The dry runs that the console runs in the background, because a large file outlasts a request.

use fleet_model::paths::SchemaKey;
use fleet_model::{Digest, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `DryRunJob` asks for a contract to be tried on a version's uploads, and later holds the results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DryRunJob {
    pub version: SchemaKey,
    pub id: String,
    /// The hash of the contract to try, which is stored in the bucket with the version's other contracts.
    pub contract: Digest,
    pub started_at: Timestamp,
    /// A result for each upload, or else why the job failed. It is `None` until the job has ended.
    pub results: Option<Result<Vec<DryRunResult>, String>>,
}

/// A `DryRunResult` says what the contract would make of one upload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DryRunResult {
    pub upload_id: UploadId,
    /// The outcome in one line, for the reviewer.
    pub summary: String,
    /// The message with which the upload would be refused, if it would be.
    pub refusal: Option<String>,
}

impl DryRunJob {
    /// The start of the partition's name, which the tenant's id completes.
    pub const PARTITION: &str = "rehearsals#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }

    /// The key of one job. An empty `id` gives the prefix of all the version's jobs.
    pub fn key_of(version: &SchemaKey, id: &str) -> Key {
        let suffix = format!("{}#{}#{id}", version.dataset, version.schema_version);
        Self::all_of(&version.tenant_id).followed_by(&suffix)
    }
}

impl Record for DryRunJob {
    fn key(&self) -> Key {
        Self::key_of(&self.version, &self.id)
    }
}
