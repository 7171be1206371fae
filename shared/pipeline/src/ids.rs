//! Tells from a key whose work it is.

use fleet_model::paths::{self, Batch, InboxKey, Landing};
use fleet_model::stage::Message;
use fleet_model::{BatchId, TenantId, UploadId};
use fleet_store::records::Tombstone;
use fleet_store::{Error, Registry, Result};

/// The ids in a message's key, for logs and limits.
pub struct Ids {
    pub tenant: TenantId,
    /// Only a key in landing names an upload.
    pub upload: Option<UploadId>,
    /// A key in the inbox names no batch.
    pub batch: Option<BatchId>,
}

impl Ids {
    pub fn of(message: &Message) -> Result<Self> {
        if let Ok((landing, paths::UPLOAD_MANIFEST)) = Landing::parse(&message.key) {
            let batch = Some(landing.batch_id());
            return Ok(Self { tenant: landing.tenant_id, upload: Some(landing.upload_id), batch });
        }
        if let Ok((batch, paths::RAW_MANIFEST)) = Batch::parse(&message.key) {
            return Ok(Self { tenant: batch.tenant().clone(), upload: None, batch: Some(batch.batch_id) });
        }
        if let Ok(place) = InboxKey::parse(&message.key) {
            return Ok(Self { tenant: place.tenant_id, upload: None, batch: None });
        }
        Err(Error::Fault(
            "the message's key is not that of a manifest in landing or in raw, or of a file in the inbox"
                .into(),
        ))
    }
}

pub(crate) fn landing_at(key: &str) -> Result<Landing> {
    match Landing::parse(key) {
        Ok((landing, _)) => Ok(landing),
        Err(problem) => Err(Error::Fault(format!("{key}: {problem}"))),
    }
}

/// Whether the key is a purged tenant's, for whom nothing more is done or recorded.
pub(crate) fn is_purged(registry: &Registry, key: &str) -> Result<bool> {
    match paths::tenant_of(key) {
        Some(tenant) => Tombstone::exists(registry, &tenant),
        None => Ok(false),
    }
}
