//! What a customer says when starting an upload. The doc comments here are also the API's own.

use fleet_model::manifest::DeclaredVersion;
use fleet_model::{Dataset, Digest, FileType, UploadId, Version};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the file is read is worked out from the file, where it is not given.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUpload {
    pub dataset: Dataset,
    pub file_name: String,
    /// In bytes.
    pub size: u64,
    /// With `auto`, the version that the file matches, or else a new one. Unless given, the approved one that it matches.
    pub schema_version: Option<DeclaredVersion>,
    /// Starting the same upload again under one id is harmless, and gives fresh URLs.
    pub upload_id: Option<UploadId>,
    /// If given, a file that arrives with another hash is refused.
    pub sha256: Option<Digest>,
    /// Places a backlog's file in the order. Now, unless given.
    #[schemars(with = "Option<String>")]
    pub received_at: Option<Timestamp>,
    /// The upload whose place this one takes.
    pub corrects: Option<UploadId>,
    pub correction_reason: Option<String>,
    pub previous_version: Option<Version>,
    pub change_description: Option<String>,
    pub file_type: Option<FileType>,
    pub delimiter: Option<String>,
    pub encoding: Option<String>,
    pub sheet_name: Option<String>,
    pub has_header: Option<bool>,
    /// The sheet's row, or the file's line, in which the header starts.
    pub header_row: Option<u64>,
    /// How many rows the header has, from 1 to 3.
    pub header_rows: Option<usize>,
    pub record_path: Option<String>,
    /// Under `append`, holds the upload for the operator if its records are already loaded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold_repeat: bool,
}
