//! What is in landing but is not, or not yet, an upload.

use fleet_model::artifacts::Fault;
use fleet_model::paths::{Landing, Quarantine};
use fleet_model::{Refusal, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, EventDetail};
use crate::{Key, Record, Transaction};

/// A package of which something has landed, and on which manifest-check has not yet decided.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landed {
    pub landing: Landing,
    /// When its first object was stored or, after a restart, when that was.
    pub since: Timestamp,
    pub restarts: u32,
    /// Why manifest-check failed, while there is no upload to carry that.
    pub fault: Option<Fault>,
}

impl Landed {
    pub fn new(landing: &Landing, since: Timestamp) -> Self {
        Self { landing: landing.clone(), since, restarts: 0, fault: None }
    }

    pub fn key_of(landing: &Landing) -> Key {
        Key::new("landed", landing.root())
    }

    pub fn all() -> Key {
        Key::new("landed", "")
    }
}

impl Record for Landed {
    fn key(&self) -> Key {
        Self::key_of(&self.landing)
    }
}

/// A landing key that names no package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stray {
    pub key: String,
    pub problem: String,
    pub stored_at: Timestamp,
}

impl Stray {
    pub fn all() -> Key {
        Key::new("strays", "")
    }
}

impl Record for Stray {
    fn key(&self) -> Key {
        Key::new("strays", fleet_model::Digest::of(self.key.as_bytes()))
    }
}

/// A refused package that claims nothing: its sender is unknown, its id is taken, or it has no manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnedAway {
    pub landing: Landing,
    pub refusal: Refusal,
    pub at: Timestamp,
    pub quarantine: Quarantine,
}

impl TurnedAway {
    pub fn all_of(tenant: &TenantId, upload: Option<&UploadId>) -> Key {
        Key::new(format!("turned-away#{tenant}"), upload.map_or(String::new(), |upload| format!("{upload}#")))
    }

    pub fn key_of(landing: &Landing) -> Key {
        let Key { partition, sort } = Self::all_of(&landing.tenant_id, Some(&landing.upload_id));
        Key::new(
            partition,
            format!("{sort}{}#{}#{}", landing.received_at, landing.company_id, landing.dataset),
        )
    }
}

impl Record for TurnedAway {
    fn key(&self) -> Key {
        Self::key_of(&self.landing)
    }

    fn on_put(&self, _: Option<&Self>, transaction: &mut Transaction) {
        transaction.put(&LatelyRefused { landing: self.landing.clone(), at: transaction.now });
        Listed::add(&self.landing, transaction);
        let status = self.refusal.code.final_status();
        let detail = EventDetail::UploadStatusChanged {
            upload_id: self.landing.upload_id.clone(),
            batch_id: None,
            status,
            customer_status: status.for_customer(),
            reason_code: Some(self.refusal.code),
            row_count: None,
            rejected_rows: None,
        };
        transaction.put(&Event::of_upload(&self.landing, None, &self.key().sort, detail, transaction.now));
    }
}

/// Notes a recent refusal, so that they can be listed over all tenants without reading any history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LatelyRefused {
    pub landing: Landing,
    pub at: Timestamp,
}

impl LatelyRefused {
    /// The oldest comes first.
    pub fn all() -> Key {
        Key::new("refused", "")
    }
}

impl Record for LatelyRefused {
    fn key(&self) -> Key {
        Key::new("refused", format!("{:012}#{}", self.at.as_second(), self.landing.root()))
    }
}

/// A package's entry in the list of its tenant's uploads, or in that of everyone's. The latest comes first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub landing: Landing,
    pub is_in_own_list: bool,
}

impl Listed {
    pub fn all_of(tenant: Option<&TenantId>) -> Key {
        Key::new(tenant.map_or("listed".into(), |tenant| format!("listed#{tenant}")), "")
    }

    pub fn add(landing: &Landing, transaction: &mut Transaction) {
        for is_in_own_list in [true, false] {
            transaction.put(&Self { landing: landing.clone(), is_in_own_list });
        }
    }
}

impl Record for Listed {
    fn key(&self) -> Key {
        let landing = &self.landing;
        let age = Timestamp::MAX.as_second() - landing.received_at.as_second();
        let sort = format!("{age:012}-{}", fleet_model::Digest::of(landing.root().as_bytes()).prefix(16));
        Key { sort, ..Self::all_of(self.is_in_own_list.then_some(&landing.tenant_id)) }
    }
}
