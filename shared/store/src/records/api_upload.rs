//! Uploads that customers have begun through the API.

use fleet_model::manifest::Manifest;
use fleet_model::parsing::Stated;
use fleet_model::paths::Landing;
use fleet_model::{Digest, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ListEntry;
use crate::{Key, Record, Registry, Result, Transaction};

/// An `ApiUpload` stands for an upload that was begun through the API, which then builds its package in landing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApiUpload {
    pub landing: Landing,
    /// The request that began the upload, as the customer sent it.
    pub request: Value,
    /// The id of the bucket's multipart upload, if the file must come as one.
    pub multipart_id: Option<String>,
    /// The package's manifest, which the first request to complete the upload fixes.
    pub manifest: Option<Manifest>,
    /// The latest preview that the customer has asked for. The upload is completed as that one reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<PreviewRequest>,
    /// The upload will never be completed, because its sender has withdrawn it or has left it unconfirmed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_withdrawn: bool,
    /// The key or the link with which the upload was begun, as audit records name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_by: Option<String>,
}

/// A `PreviewRequest` says how a started upload's file is to be looked at. What is found goes to the bucket, since it
/// holds the values of cells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewRequest {
    pub id: String,
    /// What the customer has chosen, over what the upload was started with.
    pub choices: Stated,
    /// The hash of the edits with which the file is read.
    pub edits: Option<Digest>,
    pub requested_at: Timestamp,
}

/// A `PreviewJob` exists from the request for a preview until that has been made. Its insertion sets the work off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewJob {
    pub tenant_id: TenantId,
    pub upload_id: UploadId,
    pub preview_id: String,
}

impl PreviewJob {
    /// The start of the partition's name, which the tenant's id completes.
    pub const PARTITION: &str = "previews#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }
}

impl Record for PreviewJob {
    fn key(&self) -> Key {
        Self::all_of(&self.tenant_id).followed_by(&format!("{}#{}", self.upload_id, self.preview_id))
    }
}

impl ApiUpload {
    pub fn key_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("started#{tenant}"), upload)
    }

    pub fn find(registry: &Registry, tenant: &TenantId, upload: &UploadId) -> Result<Option<Self>> {
        registry.get(&Self::key_of(tenant, upload))
    }
}

impl Record for ApiUpload {
    fn key(&self) -> Key {
        Self::key_of(&self.landing.tenant_id, &self.landing.upload_id)
    }

    /// The customer sees the file in their list from its first preview, before it has become an upload.
    fn on_put(&self, before: Option<&Self>, transaction: &mut Transaction) {
        if self.preview.is_some() && before.is_none_or(|before| before.preview.is_none()) {
            transaction.put(&ListEntry { landing: self.landing.clone(), is_in_own_list: true });
        }
    }
}
