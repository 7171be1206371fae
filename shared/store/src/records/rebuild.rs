//! What a rebuild of a tenant's warehouse leaves for the loads that follow it.

use fleet_model::paths::Batch;
use fleet_model::{BatchId, Order, TenantId};
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `Rebuilds` record holds what later loads must know about the rebuilds of a tenant's warehouse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rebuilds {
    pub tenant_id: TenantId,
    /// How often the ledgers have been dropped. A ledger's own counter starts again each time, so this count is
    /// part of an export table's generation: a description written after a rebuild supersedes earlier ones.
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

/// A `SplitChain` lists the batches of a correction chain that loads more than one entity, as a rebuild found them
/// in raw. With it, the rebuild removes the corrected rows even if the registry has lost the uploads' records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitChain {
    pub tenant_id: TenantId,
    /// The place in the order of batches that all of `batches` share.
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
