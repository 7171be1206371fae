//! Defines the JSON files of a raw package.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::audit::Audit;
use crate::contract::{Field, NormalizedFormat};
use crate::entity::TableRule;
use crate::paths::SchemaKey;
use crate::report::Validity;
use crate::{BatchId, Dataset, Digest, Position, SourceType, UploadId, Version};

/// The `manifest_version` of the manifests that Fleet writes.
pub const MANIFEST_VERSION: &str = "1.0";

/// The content of a raw package's `manifest.json`. A source that has no uploads leaves out the optional parts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawManifest {
    #[serde(default)]
    pub manifest_version: String,
    pub batch_id: BatchId,
    pub upload_id: Option<UploadId>,
    #[serde(flatten)]
    pub schema: SchemaKey,
    pub source_type: SourceType,
    pub created_at_utc: Timestamp,
    pub data_file: RecordsFile,
    pub original_file: Option<OriginalFile>,
    pub validation_report: Option<ReportFile>,
    pub contract_file: Option<ContractFile>,
    /// The batch's position among the others. A batch that has none is ordered by `created_at_utc`.
    pub order: Option<Position>,
    pub corrects: Option<Corrected>,
    pub processing: Option<Processing>,
}

/// A manifest's entry for the file of accepted records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordsFile {
    pub relative_path: String,
    pub format: NormalizedFormat,
    pub row_count: u64,
    pub sha256: Digest,
}

/// A manifest's entry for the copy of the sender's file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OriginalFile {
    pub relative_path: String,
    pub file_type: String,
    pub sha256: Digest,
}

/// A manifest's entry for the validation report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReportFile {
    pub relative_path: String,
    pub status: Validity,
}

/// A manifest's entry for the contract by which the records were made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ContractFile {
    pub relative_path: String,
    pub sha256: Digest,
    /// Numbers the approvals of an entity. The contract with the highest number gives the key and the strategy.
    pub approval_number: u32,
    /// The revision is 1 for the contract that was approved, and one more for each amendment.
    #[serde(default = "first_revision")]
    pub revision: u32,
}

/// The revision of a contract that has not been amended, which is assumed wherever none is stored.
pub fn first_revision() -> u32 {
    1
}

/// The upload that a batch corrects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Corrected {
    pub upload_id: UploadId,
    pub batch_id: BatchId,
}

/// A manifest's description of what is to happen to the package next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Processing {
    pub expected_next_step: String,
    pub target_load_format: String,
    pub target_redshift_schema: String,
}

impl Default for Processing {
    fn default() -> Self {
        Self {
            expected_next_step: "convert_to_load_ready".into(),
            target_load_format: "parquet".into(),
            target_redshift_schema: "staging".into(),
        }
    }
}

/// The content of `load-rule-N.json`: an amended key or strategy.
///
/// The file is kept in the raw package of one of the entity's batches. That way the rule takes effect before
/// any batch has the amended contract, and it survives a rebuild from raw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmendedRule {
    pub rule: TableRule,
    /// The columns that the rule names.
    pub fields: Vec<Field>,
    pub approval_number: u32,
    pub audit: Audit,
}

/// The content of `schema-ref.json`, which points from a raw package to its schema version.
#[derive(Debug, Serialize)]
pub struct SchemaRef {
    pub dataset: Dataset,
    pub schema_version: Version,
    pub internal_contract_id: String,
    pub revision: u32,
    pub schema_path: String,
    pub mapping_path: String,
    pub status: &'static str,
}
