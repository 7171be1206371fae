//! The outbox: the events that Fleet has raised and has yet to send.
//!
//! # Invariants
//!
//! - An event is written in the same transaction as the change that it tells of. So no such change goes untold,
//!   and no event tells of a change that was not made.
//! - An event is deleted only after it has been sent. It may therefore be sent more than once, always with the same
//!   `event_id`.
//! - If the tenant is to be told of an event, the transaction that deletes it also writes its pending notifications.
//! - An id starts with the event's time, so a tenant's events are listed in order of time, to the millisecond.
//! - An event never holds a cell's value.

use fleet_model::paths::{Landing, SchemaKey};
use fleet_model::{
    BatchId, CompanyId, CustomerStatus, Dataset, Digest, ReasonCode, Status, TenantId, UploadId, Version,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Tenant;
use crate::{Key, Record};

/// An `Event` tells other systems of something that happened to one of a tenant's datasets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The id by which a receiver knows an event that it has had before. Ids sort in order of time.
    pub event_id: String,
    pub at_utc: Timestamp,
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub schema_version: Option<Version>,
    #[serde(flatten)]
    pub detail: EventDetail,
}

/// An `EventDetail` says what happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum EventDetail {
    /// The status that the customer sees has changed, or the upload has been refused again.
    UploadStatusChanged {
        upload_id: UploadId,
        /// This is `None` for a package that was refused without becoming an upload.
        batch_id: Option<BatchId>,
        status: Status,
        customer_status: CustomerStatus,
        reason_code: Option<ReasonCode>,
        /// How many rows were accepted. It is `None` unless the upload has passed validation.
        row_count: Option<u64>,
        rejected_rows: Option<u64>,
        /// The upload is refused because its sender took it back.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        withdrawn: bool,
    },
    /// This upload brought a new version, for which a contract has been proposed.
    SchemaProposed { upload_id: UploadId },
    /// An accepted upload is run again under an amended contract, as the batch `batch_id`. A reason code means that
    /// this run was refused, and that the upload's earlier batch stands.
    UploadReprocessed {
        upload_id: UploadId,
        batch_id: BatchId,
        customer_status: CustomerStatus,
        reason_code: Option<ReasonCode>,
    },
    /// A file was expected by `due_at`, and none has been accepted.
    DatasetOverdue { last_accepted_at: Option<Timestamp>, due_at: Timestamp },
}

impl Event {
    /// The start of the partition's name, which the tenant's id completes.
    pub const PARTITION: &str = "events#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }

    /// Makes an event about the package at `landing`. `discriminator` goes into the id, and must set this event
    /// apart from any other that the tenant has in the same millisecond.
    pub fn of_upload(
        landing: &Landing,
        version: Option<Version>,
        discriminator: &str,
        detail: EventDetail,
        now: Timestamp,
    ) -> Self {
        Self {
            event_id: event_id(&format!("{}#{discriminator}", landing.tenant_id), now),
            at_utc: now,
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            schema_version: version,
            detail,
        }
    }

    /// Makes the event for a new version.
    pub(super) fn of_proposal(version: &SchemaKey, proposed_from: &UploadId, now: Timestamp) -> Self {
        Self {
            event_id: event_id(&version.schema(), now),
            at_utc: now,
            company_id: version.company_id.clone(),
            tenant_id: version.tenant_id.clone(),
            dataset: version.dataset.clone(),
            schema_version: Some(version.schema_version.clone()),
            detail: EventDetail::SchemaProposed { upload_id: proposed_from.clone() },
        }
    }

    /// Makes the event for a dataset whose file is overdue.
    pub fn of_overdue_dataset(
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

    /// The name of the event's kind, which EventBridge gets as the `detail-type`.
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
        Self::all_of(&self.tenant_id).followed_by(&self.event_id)
    }
}

fn event_id(discriminator: &str, now: Timestamp) -> String {
    let time = now.strftime("%Y%m%dT%H%M%S%3f");
    let hash = Digest::of(discriminator.as_bytes());
    format!("{time}-{}", hash.prefix(16))
}
