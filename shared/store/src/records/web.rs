//! What the API and the console keep: credentials, uploads under way, trials and downloads.

use fleet_model::artifacts::Audit;
use fleet_model::manifest::Manifest;
use fleet_model::paths::{Landing, SchemaKey};
use fleet_model::{Digest, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Key, Record};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    /// A tenant's program.
    Key,
    /// A tenant's person, in a browser.
    Link,
    Viewer,
    Approver,
}

/// The secret itself is never stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    /// None for an operator's session.
    pub tenant_id: Option<TenantId>,
    pub id: String,
    pub grant: Grant,
    pub hash: Digest,
    /// Whose it is.
    pub label: String,
    pub expires_at: Option<Timestamp>,
    pub revoked: bool,
    pub audit: Vec<Audit>,
}

impl Credential {
    /// With an empty id, the prefix of all.
    pub fn key_of(tenant: Option<&TenantId>, id: &str) -> Key {
        Key::new(tenant.map_or("sessions".into(), |tenant| format!("credentials#{tenant}")), id)
    }

    pub fn is_valid(&self, now: Timestamp) -> bool {
        !self.revoked && self.expires_at.is_none_or(|end| now < end)
    }
}

impl Record for Credential {
    fn key(&self) -> Key {
        Self::key_of(self.tenant_id.as_ref(), &self.id)
    }
}

/// How many requests a tenant has made in the current minute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub tenant_id: TenantId,
    pub minute: i64,
    pub requests: u32,
}

impl Record for Rate {
    fn key(&self) -> Key {
        Key::new(format!("rates#{}", self.tenant_id), "requests")
    }
}

/// An upload that was begun through the API.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub landing: Landing,
    /// As the customer sent it.
    pub request: Value,
    pub multipart_id: Option<String>,
    /// Fixed by the first request to complete it.
    pub manifest: Option<Manifest>,
}

impl Started {
    pub fn key_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("started#{tenant}"), upload)
    }
}

impl Record for Started {
    fn key(&self) -> Key {
        Self::key_of(&self.landing.tenant_id, &self.landing.upload_id)
    }
}

/// A contract that is tried on a version's uploads, in the background.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rehearsal {
    pub version: SchemaKey,
    pub id: String,
    pub contract: Digest,
    pub started_at: Timestamp,
    /// One for each upload, or why there are none. None while it runs.
    pub results: Option<Result<Vec<Tried>, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tried {
    pub upload_id: UploadId,
    pub summary: String,
    pub refusal: Option<String>,
}

impl Rehearsal {
    /// Followed by the tenant's id.
    pub const PARTITION: &str = "rehearsals#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }

    /// With an empty id, the prefix of all of the version's.
    pub fn key_of(version: &SchemaKey, id: &str) -> Key {
        Key {
            sort: format!("{}#{}#{id}", version.dataset, version.schema_version),
            ..Self::all_of(&version.tenant_id)
        }
    }
}

impl Record for Rehearsal {
    fn key(&self) -> Key {
        Self::key_of(&self.version, &self.id)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Download {
    pub tenant_id: TenantId,
    pub upload_id: UploadId,
    pub audit: Audit,
}

impl Download {
    pub fn all_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("downloads#{tenant}"), format!("{upload}#"))
    }
}

impl Record for Download {
    fn key(&self) -> Key {
        let (Key { partition, sort }, Audit { at_utc, action, by, .. }) =
            (Self::all_of(&self.tenant_id, &self.upload_id), &self.audit);
        Key::new(
            partition,
            format!("{sort}{:015}#{}", at_utc.as_millisecond(), Digest::of_parts([action, by]).prefix(8)),
        )
    }
}
