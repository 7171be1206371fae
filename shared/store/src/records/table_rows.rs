//! What loads have found out about the rows of a tenant's curated tables.

use fleet_model::entity::RowChanges;
use fleet_model::{BatchId, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record, Registry, Result};

/// A `BatchRows` says what a batch has done to its table, and whether it still counts there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BatchRows {
    pub tenant_id: TenantId,
    pub batch_id: BatchId,
    /// What its load did, if that was counted.
    pub loaded: Option<RowChanges>,
    /// What its retraction did.
    pub retracted: Option<RowChanges>,
    pub presence: Option<Presence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    /// Whether the table has a row of the batch, or one of its deletes is in force.
    pub has_rows: bool,
    /// How often the tenant's warehouse had been rebuilt.
    pub rebuilds: u32,
    /// How many notes the warehouse's log had about the batch. Each change of `has_rows` adds one.
    pub notes: u64,
}

impl BatchRows {
    pub fn key_of(tenant: &TenantId, batch: &BatchId) -> Key {
        Self::all_of(tenant).followed_by(batch.as_str())
    }

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("table-rows#{tenant}"), "batch#")
    }

    /// Changes the batch's record, which is created if there is none.
    pub fn update(
        registry: &Registry,
        tenant: &TenantId,
        batch: &BatchId,
        change: impl Fn(&mut Self),
    ) -> Result<()> {
        registry.transact(|transaction| {
            let known: Option<Self> = transaction.get(&Self::key_of(tenant, batch))?;
            let mut record = known.unwrap_or_else(|| Self {
                tenant_id: tenant.clone(),
                batch_id: batch.clone(),
                loaded: None,
                retracted: None,
                presence: None,
            });
            change(&mut record);
            transaction.put(&record);
            Ok(())
        })
    }

    /// An answer from an earlier state of the warehouse changes nothing.
    pub fn note_presence(&mut self, found: Presence) {
        if self.presence.is_none_or(|known| (known.rebuilds, known.notes) <= (found.rebuilds, found.notes)) {
            self.presence = Some(found);
        }
    }
}

impl Record for BatchRows {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.batch_id)
    }
}

/// A `TableRows` says how many rows a table with deletes had after its latest load.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableRows {
    pub tenant_id: TenantId,
    pub entity: String,
    pub rows: u64,
    /// When the count was started.
    pub counted_at: Timestamp,
}

impl TableRows {
    pub fn key_of(tenant: &TenantId, entity: &str) -> Key {
        Key::new(format!("table-rows#{tenant}"), format!("entity#{entity}"))
    }

    pub fn put_if_latest(&self, registry: &Registry) -> Result<()> {
        registry.transact(|transaction| {
            if transaction.get::<Self>(&self.key())?.is_none_or(|known| known.counted_at <= self.counted_at) {
                transaction.put(self);
            }
            Ok(())
        })
    }
}

impl Record for TableRows {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.entity)
    }
}
