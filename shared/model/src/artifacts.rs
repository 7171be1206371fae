//! The JSON files that describe ready, raw, quarantined and failed packages.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Field};
use crate::entity::LoadRule;
use crate::paths::SchemaKey;
use crate::report::Validity;
use crate::stage::Stage;
use crate::{BatchId, Dataset, Digest, FileType, Position, ReasonCode, SourceType, UploadId, Version};

pub const MANIFEST_VERSION: &str = "1.0";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordsFile {
    pub relative_path: String,
    pub format: crate::contract::NormalizedFormat,
    pub row_count: u64,
    pub sha256: Digest,
}

/// `publish-manifest.json`.
#[derive(Debug, Serialize)]
pub struct PublishManifest {
    pub manifest_version: &'static str,
    pub batch_id: BatchId,
    pub upload_id: UploadId,
    #[serde(flatten)]
    pub schema: SchemaKey,
    pub source_type: SourceType,
    pub internal_contract_id: String,
    pub created_at_utc: Timestamp,
    pub validation_status: Validity,
    pub normalized_file: RecordsFile,
    pub original_file: LandedFile,
    pub target_raw_path: String,
}

#[derive(Debug, Serialize)]
pub struct LandedFile {
    pub source_path: String,
    pub file_name: String,
    pub file_type: FileType,
    pub sha256: Digest,
}

/// A raw package's `manifest.json`. A source that has no uploads leaves out the optional parts.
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
    /// Without it, a batch is ordered by `created_at_utc`.
    pub order: Option<Position>,
    pub corrects: Option<Corrected>,
    pub processing: Option<Processing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OriginalFile {
    pub relative_path: String,
    pub file_type: String,
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReportFile {
    pub relative_path: String,
    pub status: Validity,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ContractFile {
    pub relative_path: String,
    pub sha256: Digest,
    /// Counts the approvals of an entity. The latest contract gives the key and the strategy.
    pub approval_number: u32,
    /// 1 for the contract that was approved, and one more for each amendment.
    #[serde(default = "first_revision")]
    pub revision: u32,
}

pub fn first_revision() -> u32 {
    1
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Corrected {
    pub upload_id: UploadId,
    pub batch_id: BatchId,
}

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

/// `load-rule-N.json`: an amended key or strategy, kept beside one of the entity's batches so that it
/// holds before any batch has the amended contract, and after a rebuild from raw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AmendedRule {
    pub rule: LoadRule,
    /// The columns that the rule names.
    pub fields: Vec<Field>,
    pub approval_number: u32,
    pub audit: Audit,
}

/// `schema-ref.json`.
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

/// `mapping.json`: a contract's names alone.
pub fn mapping(contract: &Contract) -> serde_json::Value {
    let source = contract.source.as_ref();
    let columns = contract.published().map(
        |column| serde_json::json!({"source_name": column.source_name, "target_name": column.target_name}),
    );
    serde_json::json!({
        "internal_contract_id": contract.internal_contract_id,
        "dataset": contract.dataset,
        "schema_version": contract.schema_version,
        "source_format": source.map(|source| source.file_type),
        "default_sheet_name": source.and_then(|source| source.sheet_name.as_ref()),
        "target_entity": contract.entity,
        "columns": columns.collect::<Vec<_>>(),
    })
}

/// `reason.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub upload_id: UploadId,
    pub status: ReasonStatus,
    pub reason_code: ReasonCode,
    pub message: String,
    pub detected_at_utc: Timestamp,
    pub landing_path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReasonStatus {
    Quarantined,
    Rejected,
    /// The upload was opened again, by a late file, a resend or a replay.
    Superseded,
}

/// Who did something, when and why. It is also the content of `retraction.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub action: String,
    pub by: String,
    pub at_utc: Timestamp,
    pub reason: Option<String>,
}

impl Audit {
    pub fn is(&self, action: Action) -> bool {
        self.action == action.stored_name()
    }
}

/// The actions that a rule looks for in an audit trail. Any other is only described, for people to read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// An operator changed a version's draft.
    Edit,
    /// An operator undid a rejection or a deprecation.
    Reopen,
    /// An operator refused a held upload.
    Discard,
}

impl Action {
    fn stored_name(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Reopen => "reopen",
            Self::Discard => "discard",
        }
    }
}

impl From<Action> for String {
    fn from(action: Action) -> Self {
        action.stored_name().into()
    }
}

/// Who is asking for a change, and why.
#[derive(Debug, Clone)]
pub struct Actor {
    pub name: String,
    pub reason: Option<String>,
}

impl Actor {
    pub fn did(&self, action: impl Into<String>, at_utc: Timestamp) -> Audit {
        let reason = self.reason.as_deref().map(|reason| crate::names::shortened(reason, 1000));
        Audit { action: action.into(), by: self.name.clone(), at_utc, reason }
    }
}

/// A failure that is not the sender's. It is also part of `error.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub stage: Stage,
    pub error: String,
    pub message: String,
    pub failed_at_utc: Timestamp,
}
