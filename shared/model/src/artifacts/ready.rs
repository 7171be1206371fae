//! Defines the manifest of a ready package, which holds validated records that are about to be published.

use jiff::Timestamp;
use serde::Serialize;

use super::raw::RecordsFile;
use crate::paths::SchemaKey;
use crate::report::Validity;
use crate::{BatchId, Digest, FileType, SourceType, UploadId};

/// The content of `publish-manifest.json`.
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

/// The sender's file, where it lies in landing.
#[derive(Debug, Serialize)]
pub struct LandedFile {
    pub source_path: String,
    pub file_name: String,
    pub file_type: FileType,
    pub sha256: Digest,
}
