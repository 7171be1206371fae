//! The outbox: events written with the change that they tell of. They never hold a cell's value.

use fleet_model::paths::Landing;
use fleet_model::{
    BatchId, CompanyId, CustomerStatus, Dataset, Digest, ReasonCode, Status, TenantId, UploadId, Version,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{SchemaVersion, Tenant};
use crate::{Key, Record};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The same in each delivery of one event, and in order of time.
    pub event_id: String,
    pub at_utc: Timestamp,
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub schema_version: Option<Version>,
    #[serde(flatten)]
    pub detail: EventDetail,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum EventDetail {
    UploadStatusChanged {
        upload_id: UploadId,
        batch_id: Option<BatchId>,
        status: Status,
        customer_status: CustomerStatus,
        reason_code: Option<ReasonCode>,
        row_count: Option<u64>,
        rejected_rows: Option<u64>,
    },
    SchemaProposed {
        upload_id: UploadId,
    },
    /// An accepted upload was run again under an amended contract. With a reason code, its earlier batch stands.
    UploadReprocessed {
        upload_id: UploadId,
        batch_id: BatchId,
        customer_status: CustomerStatus,
        reason_code: Option<ReasonCode>,
    },
    DatasetOverdue {
        last_accepted_at: Option<Timestamp>,
        due_at: Timestamp,
    },
}

fn event_id(serial: &str, now: Timestamp) -> String {
    format!("{}-{}", now.strftime("%Y%m%dT%H%M%S%3f"), Digest::of(serial.as_bytes()).prefix(16))
}

impl Event {
    /// Followed by the tenant's id.
    pub const PARTITION: &str = "events#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }

    pub fn of_upload(
        landing: &Landing,
        version: Option<Version>,
        serial: &str,
        detail: EventDetail,
        now: Timestamp,
    ) -> Self {
        Self {
            event_id: event_id(&format!("{}#{serial}", landing.tenant_id), now),
            at_utc: now,
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            schema_version: version,
            detail,
        }
    }

    pub fn of_proposal(version: &SchemaVersion, now: Timestamp) -> Self {
        Self {
            event_id: event_id(&version.id.schema(), now),
            at_utc: now,
            company_id: version.id.company_id.clone(),
            tenant_id: version.id.tenant_id.clone(),
            dataset: version.id.dataset.clone(),
            schema_version: Some(version.id.schema_version.clone()),
            detail: EventDetail::SchemaProposed { upload_id: version.proposed_from.clone() },
        }
    }

    pub fn of_silence(
        tenant: &Tenant,
        dataset: &Dataset,
        last_accepted_at: Option<Timestamp>,
        due_at: Timestamp,
        now: Timestamp,
    ) -> Self {
        Self {
            event_id: event_id(&format!("{}#{dataset}#{due_at}", tenant.tenant_id), now),
            at_utc: now,
            company_id: tenant.company_id.clone(),
            tenant_id: tenant.tenant_id.clone(),
            dataset: dataset.clone(),
            schema_version: None,
            detail: EventDetail::DatasetOverdue { last_accepted_at, due_at },
        }
    }

    /// EventBridge's `detail-type`.
    pub fn title(&self) -> &'static str {
        match self.detail {
            EventDetail::UploadStatusChanged { .. } => "Upload Status Changed",
            EventDetail::SchemaProposed { .. } => "Schema Proposed",
            EventDetail::UploadReprocessed { .. } => "Upload Reprocessed",
            EventDetail::DatasetOverdue { .. } => "Dataset Overdue",
        }
    }
}

impl Record for Event {
    fn key(&self) -> Key {
        Key { sort: self.event_id.clone(), ..Self::all_of(&self.tenant_id) }
    }
}
