//! Defines a manifest that has passed its check.
//!
//! The doc comments on these structs and their fields are published in `docs/schemas/manifest.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data_file::DataFile;
use super::declared_version::DeclaredVersion;
use crate::artifacts::MANIFEST_VERSION;
use crate::paths::Landing;
use crate::{CompanyId, Dataset, Digest, TenantId, UploadId, Version};

/// Describes one upload. It is sent last, as `metadata/upload-manifest.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    /// `1.0`.
    pub manifest_version: String,
    pub upload_id: UploadId,
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_system: Option<String>,
    #[schemars(with = "String")]
    pub created_at_utc: jiff::Timestamp,
    pub schema: DeclaredSchema,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
    pub data_file: DataFile,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema_file: Option<SchemaFile>,
    /// Other values for some of the data file's cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits_file: Option<EditsFile>,
    /// Under `append`, holds the upload for the operator if its records are already loaded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold_repeat: bool,
    /// Where the file lay in its tenant's inbox. Fleet writes it in the manifests that it makes for such files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inbox_path: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeclaredSchema {
    /// Changes when the file's structure changes, and only then. With `auto`, Fleet chooses it.
    pub version: DeclaredVersion,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_version: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change_description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub is_correction: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction_of_upload_id: Option<UploadId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction_reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SchemaFile {
    /// Starts with `source/`.
    pub relative_path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_type: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditsFile {
    /// Starts with `source/`.
    pub relative_path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
}

impl Manifest {
    /// Makes the manifest of a package that holds only its data file, and corrects nothing.
    pub fn new(
        landing: &Landing,
        version: DeclaredVersion,
        data_file: DataFile,
        source_system: &str,
        now: jiff::Timestamp,
    ) -> Self {
        Self {
            manifest_version: MANIFEST_VERSION.into(),
            upload_id: landing.upload_id.clone(),
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            source_system: Some(source_system.into()),
            created_at_utc: now,
            schema: DeclaredSchema { version, previous_version: None, change_description: None },
            correction: None,
            data_file,
            schema_file: None,
            edits_file: None,
            hold_repeat: false,
            inbox_path: None,
        }
    }

    /// The upload that this one corrects, if it is a correction.
    pub fn corrects(&self) -> Option<&UploadId> {
        self.correction.as_ref()?.correction_of_upload_id.as_ref()
    }

    /// A hash that is equal for two packages exactly when they are the same batch: the same bytes, to be read
    /// and loaded in the same way. Their times, file names and descriptions may differ.
    ///
    /// `data` and `schema_file` are the hashes of the package's files. The result is stored, so its parts and
    /// their order must not change.
    pub fn identity(&self, data: &Digest, schema_file: Option<&Digest>) -> Digest {
        let parsing = self.data_file.parsing();
        let mut header = String::from(if parsing.has_header == Some(true) { "header" } else { "" });
        if let Some(row) = parsing.header_row {
            header += &format!(" in row {row}");
        }
        if let Some(rows) = parsing.header_rows {
            header += &format!(" of {rows} rows");
        }
        let row_count = match self.data_file.row_count {
            Some(count) => count.to_string(),
            None => String::new(),
        };

        let mut parts = vec![
            self.dataset.as_str(),
            self.schema.version.as_str(),
            self.corrects().map_or("", UploadId::as_str),
            parsing.file_type.name(),
            parsing.sheet_name.as_deref().unwrap_or(""),
            parsing.delimiter.as_deref().unwrap_or(""),
            parsing.encoding.as_deref().unwrap_or(""),
            parsing.record_path.as_deref().unwrap_or(""),
            header.as_str(),
            row_count.as_str(),
            data.as_str(),
            schema_file.map_or("", Digest::as_str),
        ];

        // Under `auto` the type may be unknown, and with it which of the rules above apply.
        if self.schema.version == DeclaredVersion::Auto {
            parts.push(self.data_file.sheet_name.as_deref().unwrap_or(""));
            parts.push(self.data_file.record_path.as_deref().unwrap_or(""));
        }
        Digest::of_parts(parts)
    }
}
