//! The indexes by which packages are listed in order of time or by version, at a cost that does not grow with history.

use fleet_model::paths::Landing;
use fleet_model::{Dataset, Digest, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record, Transaction};

/// A `RecentRefusal` notes that a package was refused, so that the latest refusals of all tenants can be listed.
/// The sweep deletes the old ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecentRefusal {
    pub landing: Landing,
    /// When the package was refused.
    pub at: Timestamp,
}

impl RecentRefusal {
    /// The prefix of all recent refusals. The oldest comes first.
    pub fn all() -> Key {
        Key::new("refused", "")
    }
}

impl Record for RecentRefusal {
    fn key(&self) -> Key {
        let suffix = format!("{:012}#{}", self.at.as_second(), self.landing.root());
        Self::all().followed_by(&suffix)
    }
}

/// A `ListEntry` puts a package in a list of uploads. Each package has two: one in its tenant's list, and one in the
/// list of all tenants.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListEntry {
    pub landing: Landing,
    /// This is true for the entry in the tenant's list, and false for the entry in the list of all tenants.
    pub is_in_own_list: bool,
}

impl ListEntry {
    /// The prefix of a tenant's list or, without a tenant, of the list of all. The latest package comes first.
    pub fn all_of(tenant: Option<&TenantId>) -> Key {
        match tenant {
            Some(tenant) => Key::new(format!("listed#{tenant}"), ""),
            None => Key::new("listed", ""),
        }
    }

    /// The place in a list from which on it has the packages that were received at `time` or earlier. A query only goes
    /// in ascending order, so the time is counted backwards.
    pub fn cursor_at(time: Timestamp) -> String {
        format!("{:012}", Timestamp::MAX.as_second() - time.as_second())
    }

    /// Enters the package in both lists.
    pub fn add(landing: &Landing, transaction: &mut Transaction) {
        transaction.put(&Self { landing: landing.clone(), is_in_own_list: true });
        transaction.put(&Self { landing: landing.clone(), is_in_own_list: false });
    }
}

impl Record for ListEntry {
    fn key(&self) -> Key {
        let list = if self.is_in_own_list {
            Self::all_of(Some(&self.landing.tenant_id))
        } else {
            Self::all_of(None)
        };

        let hash = Digest::of(self.landing.root().as_bytes());
        list.followed_by(&format!("{}-{}", Self::cursor_at(self.landing.received_at), hash.prefix(16)))
    }
}

/// A `VersionUpload` lists an upload or a rerun whose files are pinned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VersionUpload {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub version: Version,
    pub upload_id: UploadId,
}

impl VersionUpload {
    pub(super) fn partition_of(tenant: &TenantId) -> String {
        format!("version-uploads#{tenant}")
    }

    pub(super) fn all_of(tenant: &TenantId, dataset: &Dataset, version: &Version) -> Key {
        Key::new(Self::partition_of(tenant), format!("{dataset}#{version}#"))
    }
}

impl Record for VersionUpload {
    fn key(&self) -> Key {
        Self::all_of(&self.tenant_id, &self.dataset, &self.version).followed_by(self.upload_id.as_str())
    }
}
