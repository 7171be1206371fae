//! Defines a manifest that has passed its check.
//!
//! The doc comments on these structs and their fields are published in `docs/schemas/manifest.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parsing::Guess;
use crate::{CompanyId, Dataset, Digest, FileType, Parsing, TenantId, UploadId, Version};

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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeclaredSchema {
    /// Changes when the file's structure changes, and only then.
    pub version: Version,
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
pub struct DataFile {
    pub file_name: String,
    /// Starts with `source/`.
    pub relative_path: String,
    pub file_type: FileType,
    /// Required for Excel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet_name: Option<String>,
    /// Required for Excel and CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_header: Option<bool>,
    /// The sheet's row, or the file's line, in which the header starts. Fleet finds it unless it is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_row: Option<u64>,
    /// How many rows the header has, from 1 to 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_rows: Option<usize>,
    /// Required for CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Required for CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// Where the records are, in JSON or XML that holds more than one list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_path: Option<String>,
    /// The fields above that were worked out from the file. The version's contract may overrule them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guessed: Vec<Guess>,
    /// The number of data rows, without the header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_count: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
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

impl Manifest {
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

        Digest::of_parts([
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
        ])
    }
}

impl DataFile {
    /// The declared rules for reading the file, in normalized spelling.
    pub fn parsing(&self) -> Parsing {
        let declared = Parsing {
            sheet_name: self.sheet_name.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            has_header: self.has_header,
            record_path: self.record_path.clone(),
            header_row: self.header_row,
            header_rows: self.header_rows,
            ..Parsing::of(self.file_type)
        };
        Parsing { guessed: self.guessed.clone(), ..declared.normalized() }
    }
}
