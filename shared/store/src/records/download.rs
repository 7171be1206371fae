//! The audit trail of who has downloaded an upload's files.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, TenantId, UploadId};
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `Download` records that someone fetched one of an upload's files through the API or the console.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Download {
    pub tenant_id: TenantId,
    pub upload_id: UploadId,
    /// Who fetched the file, and when. The action names the file.
    pub audit: Audit,
}

impl Download {
    /// The prefix of an upload's downloads. The oldest comes first.
    pub fn all_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("downloads#{tenant}"), format!("{upload}#"))
    }
}

impl Record for Download {
    fn key(&self) -> Key {
        let millisecond = self.audit.at_utc.as_millisecond();
        // The hash keeps apart the downloads that fall in the same millisecond.
        let hash = Digest::of_parts([&self.audit.action, &self.audit.by]);
        let suffix = format!("{millisecond:015}#{}", hash.prefix(8));
        Self::all_of(&self.tenant_id, &self.upload_id).followed_by(&suffix)
    }
}
