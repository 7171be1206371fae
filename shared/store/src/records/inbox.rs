//! What is known of the files in the inbox.

use fleet_model::artifacts::Fault;
use fleet_model::paths::Landing;
use fleet_model::{Digest, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Object, Pin, Record};

/// An `InboxFile` stands for one key of the inbox, and says which package its latest contents are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InboxFile {
    /// The latest state of the file that has been hashed.
    pub pin: Pin,
    /// How often the key's contents have changed, counted from 1.
    pub count: u32,
    pub landing: Landing,
    /// Whether the package has been made, or else those contents were gone before they could be copied.
    pub is_finished: bool,
}

impl InboxFile {
    pub fn key_of(tenant: &TenantId, key: &str) -> Key {
        Key::new(format!("inbox#{tenant}"), Digest::of(key.as_bytes()))
    }

    /// Whether nothing remains to be done for this state of the file.
    pub fn has_taken(&self, object: &Object) -> bool {
        self.is_finished && self.pin.object.etag == object.etag
    }
}

impl Record for InboxFile {
    fn key(&self) -> Key {
        Self::key_of(&self.landing.tenant_id, &self.pin.object.key)
    }
}

/// A `PendingFile` stands for a file in the inbox that has been noticed, and is not yet a package. It lets the
/// sweep find a file whose execution was lost, or that no dataset took.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingFile {
    pub tenant_id: TenantId,
    /// The state in which the file was noticed.
    pub object: Object,
    /// When it was noticed, or else when the sweep last restarted its intake.
    pub since: Timestamp,
    pub restarts: u32,
    /// Why it cannot be taken in, until its sender or an operator changes something.
    pub problem: Option<String>,
    /// Why its intake failed.
    pub fault: Option<Fault>,
    /// This is set if the file has been restored from a backup, since `object` is then dated by the restore.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_arrived_at: Option<Timestamp>,
}

impl PendingFile {
    pub fn new(tenant_id: TenantId, object: Object, now: Timestamp) -> Self {
        Self {
            tenant_id,
            object,
            since: now,
            restarts: 0,
            problem: None,
            fault: None,
            first_arrived_at: None,
        }
    }

    /// When `object` first arrived, if it is the restored file that this note is about.
    pub fn first_arrival_of(&self, object: &Object) -> Option<Timestamp> {
        self.first_arrived_at.filter(|_| self.object.etag == object.etag)
    }

    pub fn key_of(tenant: &TenantId, key: &str) -> Key {
        Self::all_of(Some(tenant)).followed_by(Digest::of(key.as_bytes()).as_str())
    }

    /// The prefix of one tenant's pending files or, without a tenant, of everyone's.
    pub fn all_of(tenant: Option<&TenantId>) -> Key {
        Key::new("dropped", tenant.map(|tenant| format!("{tenant}#")).unwrap_or_default())
    }
}

impl Record for PendingFile {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.object.key)
    }
}
