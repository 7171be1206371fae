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
    /// What the results come to, including any for which there was no room.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totals: Option<DryRunTotals>,
    /// The version's own contract when the job was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Digest>,
    /// The reason that the reviewer has given so far, which the decision starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether the reviewer means an amendment to reach the earlier uploads too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reprocess: bool,
    /// Whether a reviewer has approved or amended the version on the strength of this job.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_confirmed: bool,
}

/// The rows that a `DryRunTotals` counts are those of the uploads that would be accepted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DryRunTotals {
    pub uploads: u64,
    /// The uploads that would be refused, and are not refused now.
    pub newly_refused: u64,
    pub accepted_rows: u64,
    pub rejected_rows: u64,
    pub duplicates_dropped: u64,
    pub filtered_rows: u64,
    pub table: TableForecast,
}

/// A `TableForecast` says what a contract's key and strategy would do to its table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct TableForecast {
    /// Whether the rows that are loaded would be combined by another key or strategy than so far.
    pub is_combined_anew: bool,
    pub combined: Option<CombinedRows>,
    /// How many rows the table has now, if a waiting file would replace them all.
    pub replaced_rows: Option<u64>,
}

/// A `CombinedRows` counts over the files that wait and, if the table is combined anew, over the latest that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CombinedRows {
    pub files: u64,
    pub rows: u64,
    /// How many of those rows the table would have.
    pub left: u64,
    pub is_exact: bool,
}

/// A `DryRunResult` says what the contract would make of one upload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DryRunResult {
    pub upload_id: UploadId,
    /// The outcome in one line, for the reviewer.
    pub summary: String,
    /// The message with which the upload would be refused, if it would be.
    pub refusal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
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
