//! The index of the work that is under way, by which the sweep finds what a crash or a lost event left behind.
//!
//! # Invariants
//!
//! - An upload, a batch or a version has an [`OpenWork`] item exactly while something remains to be done for it.
//!   The `on_put` of its record writes or deletes the item, so the two always change in one transaction.
//! - Each change to that record renews the item's `since`. Running work whose item is old has therefore stalled.
//! - A rebuild writes and deletes its item itself. The item stands from before the tables are dropped until every
//!   batch has been asked to load again.
//! - Finished work has no item. The sweep lists these items and not the uploads, batches or versions, so its cost
//!   does not grow with history.

use fleet_model::paths::SchemaKey;
use fleet_model::{BatchId, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record, Transaction};

/// A `Work` names what is unfinished.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The upload is neither published nor refused, or quarantine does not yet show its refusal as it stands.
    Upload(UploadId),
    /// The batch has a request to bring the warehouse up to date that has not been carried out.
    Batch(BatchId),
    /// The version has a change that has yet to be announced or followed up.
    Schema(SchemaKey),
    /// A rebuild began at this time. It may have dropped the tenant's tables, and not yet have asked the batches to
    /// load again.
    Rebuild(Timestamp),
}

/// A `WorkState` says what unfinished work is waiting for, if anything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    /// The work waits for nothing, and should be making progress.
    Running,
    /// The upload waits for a decision on this version.
    Parked(SchemaKey),
    /// The upload waits for an operator to release it.
    Held,
    /// The batch waits until there is a warehouse to load.
    Resting,
}

/// An `OpenWork` stands for one piece of a tenant's work that has begun and has not ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenWork {
    pub tenant_id: TenantId,
    pub work: Work,
    pub state: WorkState,
    /// When the work last showed a sign of life, by a change to its record.
    pub since: Timestamp,
}

impl OpenWork {
    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("open#{tenant}"), "")
    }

    pub fn key_of(tenant: &TenantId, work: &Work) -> Key {
        let suffix = match work {
            Work::Upload(upload) => format!("upload#{upload}"),
            Work::Batch(batch) => format!("batch#{batch}"),
            Work::Schema(id) => format!("schema#{}#{}", id.dataset, id.schema_version),
            Work::Rebuild(started_at) => format!("rebuild#{started_at}"),
        };
        Self::all_of(tenant).followed_by(&suffix)
    }

    /// Keeps the item in step with the record that it stands for. A `state` of `None` means that the work has ended,
    /// and deletes the item.
    pub fn follow(tenant: &TenantId, work: Work, state: Option<WorkState>, transaction: &mut Transaction) {
        let Some(state) = state else {
            transaction.delete(Self::key_of(tenant, &work));
            return;
        };
        let open_work = Self { tenant_id: tenant.clone(), work, state, since: transaction.now };
        transaction.put(&open_work);
    }
}

impl Record for OpenWork {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.work)
    }
}
