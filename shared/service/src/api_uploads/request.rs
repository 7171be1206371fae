//! What a customer says when starting an upload. The doc comments here are also the API's own.

use fleet_model::manifest::DeclaredVersion;
use fleet_model::parsing::Stated;
use fleet_model::{Dataset, Digest, FileType, UploadId, Version};
use fleet_store::records::ApiUpload;
use fleet_store::{Error, Result};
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

impl NewUpload {
    /// A request that says nothing but what it must.
    pub(crate) fn plain(dataset: Dataset, file_name: String, size: u64) -> Self {
        Self {
            dataset,
            file_name,
            size,
            schema_version: None,
            upload_id: None,
            sha256: None,
            received_at: None,
            corrects: None,
            correction_reason: None,
            previous_version: None,
            change_description: None,
            file_type: None,
            delimiter: None,
            encoding: None,
            sheet_name: None,
            has_header: None,
            header_row: None,
            header_rows: None,
            record_path: None,
            hold_repeat: false,
        }
    }

    /// The request that started the upload, as its latest preview has changed it.
    pub(crate) fn in_effect(upload: &ApiUpload) -> Result<Self> {
        let request: Self = serde_json::from_value(upload.request.clone())
            .map_err(|error| Error::Fault(format!("the request of {}: {error}", upload.landing.upload_id)))?;
        let Some(preview) = &upload.preview else { return Ok(request) };
        let stated = preview.choices.clone().over(request.stated());
        let schema_version = request.schema_version.clone().or(Some(DeclaredVersion::Auto));
        Ok(Self { schema_version, ..request }.stating(stated))
    }

    pub(crate) fn stated(&self) -> Stated {
        Stated {
            sheet_name: self.sheet_name.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            has_header: self.has_header,
            header_row: self.header_row,
            header_rows: self.header_rows,
            record_path: self.record_path.clone(),
        }
    }

    pub(crate) fn stating(self, stated: Stated) -> Self {
        let Stated { sheet_name, delimiter, encoding, has_header, header_row, header_rows, record_path } =
            stated;
        Self { sheet_name, delimiter, encoding, has_header, header_row, header_rows, record_path, ..self }
    }
}
