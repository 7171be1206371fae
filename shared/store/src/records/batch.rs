//! Batches: whose id each is, and how far the standard ETL has taken each.

use fleet_model::artifacts::{Audit, Fault};
use fleet_model::paths::Batch;
use fleet_model::stage::Diagnostics;
use fleet_model::{BatchId, Status, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Open, Work, WorkState, push_bounded};
use crate::{Checksum, Key, Object, Record, Transaction};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BatchClaim {
    pub tenant_id: TenantId,
    pub batch_id: BatchId,
    pub upload_id: UploadId,
}

impl BatchClaim {
    pub fn key_of(tenant: &TenantId, batch: &BatchId) -> Key {
        Key::new(format!("batch-ids#{tenant}"), batch)
    }
}

impl Record for BatchClaim {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.batch_id)
    }
}

/// The standard ETL's record of one raw package, from any source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EtlBatch {
    pub batch: Batch,
    pub upload_id: Option<UploadId>,
    pub status: Status,
    pub created_at: Timestamp,
    pub row_count: Option<u64>,
    /// Of the records, if Fleet's own validation wrote them.
    pub checksum: Option<Checksum>,
    pub parquet: Option<Object>,
    pub retraction: Option<Audit>,
    /// Counts the requests to bring the warehouse up to date: the first, each replay, a retraction.
    pub requested: u32,
    /// The last request that was fulfilled.
    pub fulfilled: u32,
    /// Its Parquet is written, and there is no warehouse to load.
    pub resting: bool,
    pub restarts: u32,
    pub fault: Option<Fault>,
    /// The warehouse's own words, kept here because they may quote a value.
    pub warehouse_error: Option<String>,
    pub stages: Vec<Diagnostics>,
    pub audit: Vec<Audit>,
}

impl EtlBatch {
    pub fn queued(batch: Batch, upload_id: Option<UploadId>, now: Timestamp) -> Self {
        Self {
            batch,
            upload_id,
            status: Status::StandardEtlQueued,
            created_at: now,
            row_count: None,
            checksum: None,
            parquet: None,
            retraction: None,
            requested: 1,
            fulfilled: 0,
            resting: false,
            restarts: 0,
            fault: None,
            warehouse_error: None,
            stages: Vec::new(),
            audit: Vec::new(),
        }
    }

    pub fn key_of(tenant: &TenantId, batch: &BatchId) -> Key {
        Key::new(format!("etl-batches#{tenant}"), batch)
    }

    pub fn key_at(batch: &Batch) -> Key {
        Self::key_of(batch.tenant(), &batch.batch_id)
    }

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("etl-batches#{tenant}"), "")
    }

    pub fn is_settled(&self) -> bool {
        self.fulfilled >= self.requested
    }

    pub fn request(&mut self, audit: Option<Audit>) {
        (self.requested, self.resting, self.restarts) = (self.requested + 1, false, 0);
        audit.into_iter().for_each(|audit| push_bounded(&mut self.audit, audit, 24));
    }

    pub fn record(&mut self, diagnostics: Diagnostics) {
        push_bounded(&mut self.stages, diagnostics, 24);
    }
}

impl Record for EtlBatch {
    fn key(&self) -> Key {
        Self::key_at(&self.batch)
    }

    fn on_put(&self, _: Option<&Self>, transaction: &mut Transaction) {
        let state = (!self.is_settled()).then_some(if self.resting {
            WorkState::Resting
        } else {
            WorkState::Running
        });
        Open::follow(self.batch.tenant(), Work::Batch(self.batch.batch_id.clone()), state, transaction);
    }
}
