//! Uploads that customers have begun through the API.

use fleet_model::manifest::Manifest;
use fleet_model::paths::Landing;
use fleet_model::{TenantId, UploadId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Key, Record};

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
}

impl ApiUpload {
    pub fn key_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("started#{tenant}"), upload)
    }
}

impl Record for ApiUpload {
    fn key(&self) -> Key {
        Self::key_of(&self.landing.tenant_id, &self.landing.upload_id)
    }
}
