//! What a rebuild of a tenant's warehouse leaves for the loads that follow it.

use fleet_model::paths::Batch;
use fleet_model::{BatchId, Order, TenantId};
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// What a tenant's rebuilds must remember.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rebuilds {
    pub tenant_id: TenantId,
    /// How often the ledgers have been dropped. Their own counters start again each time.
    pub count: u32,
    /// The retracted batches that the latest rebuild could not read, and so does not load.
    pub left_out: Vec<BatchId>,
}

impl Rebuilds {
    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new(format!("rebuilds#{tenant}"), "count")
    }
}

impl Record for Rebuilds {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id)
    }
}

/// Batches that share a place and load more than one entity, as raw has them. With this, a rebuild ends
/// the corrected rows even where the registry has lost its uploads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitChain {
    pub tenant_id: TenantId,
    pub place: Order,
    pub batches: Vec<Batch>,
}

impl SplitChain {
    pub fn key_of(tenant: &TenantId, place: &Order) -> Key {
        Key::new(format!("rebuilds#{tenant}"), format!("chain#{}", place.as_str()))
    }
}

impl Record for SplitChain {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.place)
    }
}
