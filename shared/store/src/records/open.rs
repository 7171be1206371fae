//! The work that is under way. The sweep reads only this, so its cost does not grow with history.

use fleet_model::paths::SchemaKey;
use fleet_model::{BatchId, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record, Transaction};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Upload(UploadId),
    Batch(BatchId),
    Schema(SchemaKey),
    /// The tenant's tables may have been dropped, and its batches not yet been asked to load again.
    Rebuild(Timestamp),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    Running,
    /// Until this version is decided.
    Parked(SchemaKey),
    /// Until an operator releases it.
    Held,
    /// Until there is a warehouse.
    Resting,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub tenant_id: TenantId,
    pub work: Work,
    pub state: WorkState,
    /// The last sign of life.
    pub since: Timestamp,
}

impl Open {
    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("open#{tenant}"), "")
    }

    pub fn key_of(tenant: &TenantId, work: &Work) -> Key {
        let sort = match work {
            Work::Upload(upload) => format!("upload#{upload}"),
            Work::Batch(batch) => format!("batch#{batch}"),
            Work::Schema(id) => format!("schema#{}#{}", id.dataset, id.schema_version),
            Work::Rebuild(started_at) => format!("rebuild#{started_at}"),
        };
        Key { sort, ..Self::all_of(tenant) }
    }

    /// Keeps the item in step with the record that it stands for.
    pub fn follow(tenant: &TenantId, work: Work, state: Option<WorkState>, transaction: &mut Transaction) {
        match state {
            Some(state) => {
                transaction.put(&Self { tenant_id: tenant.clone(), work, state, since: transaction.now })
            }
            None => transaction.delete(Self::key_of(tenant, &work)),
        }
    }
}

impl Record for Open {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.work)
    }
}

/// One of the few places in which a tenant's uploads are worked on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub tenant_id: TenantId,
    pub number: u32,
    pub holder: Option<String>,
    pub until: Timestamp,
}

impl Slot {
    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("slots#{tenant}"), "")
    }

    pub fn key_of(tenant: &TenantId, number: u32) -> Key {
        Key { sort: format!("{number:04}"), ..Self::all_of(tenant) }
    }
}

impl Record for Slot {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, self.number)
    }
}
