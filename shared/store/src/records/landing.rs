//! What is in landing but is not, or not yet, an upload.

use fleet_model::artifacts::Fault;
use fleet_model::paths::{Landing, Quarantine};
use fleet_model::{Digest, Refusal, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, EventDetail, ListEntry, RecentRefusal};
use crate::{Key, Record, Transaction};

/// A `PendingPackage` stands for a package of which something has landed, and on which manifest-check has not yet
/// decided. It lets the sweep find a package whose manifest never came, or whose execution was lost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingPackage {
    pub landing: Landing,
    /// When the package's first object was stored, or else when the sweep last restarted its check.
    pub since: Timestamp,
    /// How often the sweep has restarted its check.
    pub restarts: u32,
    /// Why manifest-check failed. The fault is kept here while there is no upload record to carry it.
    pub fault: Option<Fault>,
}

impl PendingPackage {
    pub fn new(landing: &Landing, since: Timestamp) -> Self {
        Self { landing: landing.clone(), since, restarts: 0, fault: None }
    }

    pub fn key_of(landing: &Landing) -> Key {
        Self::all().followed_by(&landing.root())
    }

    /// The prefix of the pending packages of all tenants.
    pub fn all() -> Key {
        Key::new("landed", "")
    }
}

impl Record for PendingPackage {
    fn key(&self) -> Key {
        Self::key_of(&self.landing)
    }
}

/// A `Stray` stands for an object in landing whose key names no package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stray {
    /// The object's key in the bucket.
    pub key: String,
    /// What is wrong with that key.
    pub problem: String,
    pub stored_at: Timestamp,
}

impl Stray {
    /// The prefix of all strays.
    pub fn all() -> Key {
        Key::new("strays", "")
    }
}

impl Record for Stray {
    fn key(&self) -> Key {
        let hash = Digest::of(self.key.as_bytes());
        Self::all().followed_by(hash.as_str())
    }
}

/// An `UnclaimedRefusal` stands for a package that was refused without claiming its upload id, because its sender
/// is unknown, the id is taken, or it has no manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnclaimedRefusal {
    pub landing: Landing,
    pub refusal: Refusal,
    /// When the package was refused.
    pub at: Timestamp,
    /// The folder that holds the reason and the copies of the package's files.
    pub quarantine: Quarantine,
}

impl UnclaimedRefusal {
    /// The prefix of the refusals under one upload id or, without an id, of all the tenant's.
    pub fn all_of(tenant: &TenantId, upload: Option<&UploadId>) -> Key {
        let partition = format!("turned-away#{tenant}");
        match upload {
            Some(upload) => Key::new(partition, format!("{upload}#")),
            None => Key::new(partition, ""),
        }
    }

    pub fn key_of(landing: &Landing) -> Key {
        let suffix = format!("{}#{}#{}", landing.received_at, landing.company_id, landing.dataset);
        Self::all_of(&landing.tenant_id, Some(&landing.upload_id)).followed_by(&suffix)
    }

    fn event(&self, now: Timestamp) -> Event {
        let status = self.refusal.code.final_status();
        let detail = EventDetail::UploadStatusChanged {
            upload_id: self.landing.upload_id.clone(),
            batch_id: None,
            status,
            customer_status: status.for_customer(),
            reason_code: Some(self.refusal.code),
            row_count: None,
            rejected_rows: None,
            withdrawn: false,
        };
        let discriminator = self.key().sort;
        Event::of_upload(&self.landing, None, &discriminator, detail, now)
    }
}

impl Record for UnclaimedRefusal {
    fn key(&self) -> Key {
        Self::key_of(&self.landing)
    }

    fn on_put(&self, _before: Option<&Self>, transaction: &mut Transaction) {
        let now = transaction.now;
        transaction.put(&RecentRefusal { landing: self.landing.clone(), at: now });
        ListEntry::add(&self.landing, transaction);
        transaction.put(&self.event(now));
    }
}
