//! The leases that limit how many of a tenant's files are read at once.

use fleet_model::TenantId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `Slot` is one of a tenant's few permits to read a file. A stage holds one while it reads rows, so that one
/// tenant's burst leaves room for the others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub tenant_id: TenantId,
    /// Which of the tenant's slots this is, counted from 0.
    pub number: u32,
    /// Names the work that has taken the slot. It is `None` once the slot has been given back.
    pub holder: Option<String>,
    /// When the lease ends. After that the slot is free, even if its holder died without giving it back.
    pub until: Timestamp,
}

impl Slot {
    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("slots#{tenant}"), "")
    }

    pub fn key_of(tenant: &TenantId, number: u32) -> Key {
        Self::all_of(tenant).followed_by(&format!("{number:04}"))
    }
}

impl Record for Slot {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, self.number)
    }
}
