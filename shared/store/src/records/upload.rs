//! One upload: the claim on its id, its pinned files, its verdict and its history.

use fleet_model::artifacts::{Audit, Corrected, Fault};
use fleet_model::manifest::Manifest;
use fleet_model::paths::{Batch, Landing};
use fleet_model::report::ValidationReport;
use fleet_model::stage::Diagnostics;
use fleet_model::{Digest, Order, Position, Refusal, Status, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, EventDetail, LatelyRefused, Listed, Open, Work, WorkState, push_bounded};
use crate::{Checksum, Error, Key, Object, Pin, Record, Registry, Result, Transaction};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub landing: Landing,
    pub created_at: Timestamp,
    pub order: Order,
    pub position: Position,
    pub status: Status,
    pub history: Vec<StatusChange>,
    pub version: Option<Version>,
    pub corrects: Option<Corrected>,
    /// The first correction that took this upload's place while it had no `package`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<UploadId>,
    /// Once this is set, the claim on the upload id is permanent.
    pub package: Option<Package>,
    /// The states of landing that were refused before any file was pinned. A repeated event for one changes nothing.
    pub judged: Vec<Digest>,
    /// Counts the times that the upload was opened again. Work begun under an earlier count is void.
    pub attempt: u32,
    /// The sweep's restarts since the status last changed.
    pub restarts: u32,
    pub profiled: Option<Profiled>,
    pub report: Option<ValidationReport>,
    pub verdict: Option<Verdict>,
    pub hold: Option<Hold>,
    /// The latest refusal. It stays, superseded, when the upload is opened again.
    pub refused: Option<Refused>,
    pub published_at: Option<Timestamp>,
    pub retraction: Option<Audit>,
    pub fault: Option<Fault>,
    pub stages: Vec<Diagnostics>,
    pub audit: Vec<Audit>,
    /// The records that have taken this upload through the stages again after an amendment, oldest first.
    #[serde(default)]
    pub reruns: Vec<UploadId>,
    /// In such a record, the upload that the customer sent.
    pub reruns_upload: Option<UploadId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusChange {
    pub status: Status,
    pub at_utc: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub manifest: Manifest,
    pub manifest_object: Object,
    pub data: Pin,
    pub schema_file: Option<Pin>,
}

impl Package {
    pub fn identity(&self) -> Digest {
        self.manifest.identity(&self.data.sha256, self.schema_file.as_ref().map(|pin| &pin.sha256))
    }

    pub fn version(&self) -> &Version {
        &self.manifest.schema.version
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profiled {
    pub schema_hash: Digest,
    /// The approved contract that the file was read with, if there was one.
    pub contract: Option<Digest>,
    pub drift: Option<Refusal>,
    /// For each of that contract's columns.
    pub percent_empty: Vec<u8>,
}

/// A valid upload that waits for an operator, because it would drop so many of its table's rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub rows: u64,
    pub replaced_rows: u64,
}

/// The one conditional write that accepts an upload. Publish copies these bytes and no others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub contract: Digest,
    pub approval_number: u32,
    #[serde(default = "fleet_model::artifacts::first_revision")]
    pub revision: u32,
    pub records: Pin,
    pub checksum: Option<Checksum>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refused {
    pub refusal: Refusal,
    pub landing: Landing,
    pub at: Timestamp,
    /// Whether quarantine shows the refusal as it stands now: in force, or superseded.
    pub filed: bool,
}

impl Upload {
    pub fn claim(landing: Landing, order: Order, now: Timestamp) -> Self {
        Self {
            landing,
            created_at: now,
            position: Position::original(order.clone()),
            order,
            status: Status::Uploaded,
            history: vec![StatusChange { status: Status::Uploaded, at_utc: now }],
            version: None,
            corrects: None,
            corrected_by: None,
            package: None,
            judged: Vec::new(),
            attempt: 0,
            restarts: 0,
            profiled: None,
            report: None,
            verdict: None,
            hold: None,
            refused: None,
            published_at: None,
            retraction: None,
            fault: None,
            stages: Vec::new(),
            audit: Vec::new(),
            reruns: Vec::new(),
            reruns_upload: None,
        }
    }

    pub fn key_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("uploads#{tenant}"), upload)
    }

    pub fn key_at(landing: &Landing) -> Key {
        Self::key_of(&landing.tenant_id, &landing.upload_id)
    }

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("uploads#{tenant}"), "")
    }

    pub fn require(registry: &Registry, tenant: &TenantId, upload: &UploadId) -> Result<Self> {
        registry.get(&Self::key_of(tenant, upload))?.ok_or_else(|| Self::unknown(tenant, upload))
    }

    pub fn unknown(tenant: &TenantId, upload: &UploadId) -> Error {
        Error::Invalid(format!("Tenant {tenant} has no upload {upload}."))
    }

    /// The id that the customer knows.
    pub fn sent_as(&self) -> &UploadId {
        self.reruns_upload.as_ref().unwrap_or(&self.landing.upload_id)
    }

    pub fn rerun_records(&self, registry: &Registry) -> Result<Vec<Self>> {
        self.reruns.iter().map(|id| Self::require(registry, &self.landing.tenant_id, id)).collect()
    }

    /// The record whose batch stands for this upload now: its last published rerun, or else its own.
    pub fn current(&self, registry: &Registry) -> Result<Self> {
        let published = self.rerun_records(registry)?.into_iter().rfind(|run| run.status.is_published());
        Ok(published.unwrap_or_else(|| self.clone()))
    }

    /// Until then, a mended manifest may name another upload to correct, and so move this one.
    pub fn has_fixed_place(&self) -> bool {
        self.package.is_some() || self.corrected_by.is_some()
    }

    pub fn batch(&self) -> Option<Batch> {
        Some(self.landing.batch(self.version.as_ref()?))
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.refused.as_ref().map(|refused| &refused.refusal).filter(|_| self.status.is_refused())
    }

    fn enter(&mut self, status: Status, now: Timestamp) {
        (self.status, self.restarts, self.fault) = (status, 0, None);
        push_bounded(&mut self.history, StatusChange { status, at_utc: now }, 80);
    }

    /// Moves on to `status`. A late or repeated step changes nothing.
    pub fn advance(&mut self, status: Status, now: Timestamp) {
        if status > self.status {
            self.enter(status, now);
        }
    }

    /// Takes over the status of the upload's batch, which may go from failed back to queued.
    pub fn follow(&mut self, status: Status, now: Timestamp) {
        if status != self.status {
            self.enter(status, now);
        }
    }

    pub fn refuse(&mut self, refusal: Refusal, now: Timestamp) {
        refusal.code.statuses().iter().for_each(|status| self.enter(*status, now));
        self.refused = Some(Refused { refusal, landing: self.landing.clone(), at: now, filed: false });
    }

    /// Lets a refused upload be judged afresh. It keeps its id, its order, its history and its pins.
    pub fn reopen(&mut self, now: Timestamp) {
        self.enter(Status::Uploaded, now);
        (self.attempt, self.profiled, self.report) = (self.attempt + 1, None, None);
        (self.verdict, self.hold) = (None, None);
        self.refused.iter_mut().for_each(|refused| refused.filed = false);
    }

    pub fn record(&mut self, diagnostics: Diagnostics) {
        push_bounded(&mut self.stages, diagnostics, 24);
    }

    pub fn remember_judged(&mut self, state: Digest) {
        push_bounded(&mut self.judged, state, 100);
    }

    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, 24);
    }

    fn work_state(&self) -> Option<WorkState> {
        match self.status {
            _ if self.refused.as_ref().is_some_and(|refused| !refused.filed) => Some(WorkState::Running),
            status if status.is_refused() || status.is_published() => None,
            _ if self.hold.is_some() => Some(WorkState::Held),
            Status::WaitingForSchemaApproval => {
                self.version.as_ref().map(|version| WorkState::Parked(self.landing.schema(version)))
            }
            _ => Some(WorkState::Running),
        }
    }
}

impl Record for Upload {
    fn key(&self) -> Key {
        Self::key_at(&self.landing)
    }

    fn on_put(&self, before: Option<&Self>, transaction: &mut Transaction) {
        let work = Work::Upload(self.landing.upload_id.clone());
        Open::follow(&self.landing.tenant_id, work, self.work_state(), transaction);
        if before.is_none_or(|before| before.landing != self.landing) && self.reruns_upload.is_none() {
            Listed::add(&self.landing, transaction);
        }
        let seen = |upload: &Self| (upload.status.for_customer(), upload.refusal().map(|_| upload.attempt));
        if before.map(seen) != Some(seen(self)) {
            if self.status.is_refused() {
                transaction.put(&LatelyRefused { landing: self.landing.clone(), at: transaction.now });
            }
            let findings = self.report.as_ref().map(|report| &report.findings);
            let reprocessed = self.reruns_upload.clone().map(|upload_id| EventDetail::UploadReprocessed {
                upload_id,
                batch_id: self.landing.batch_id(),
                customer_status: self.status.for_customer(),
                reason_code: self.refusal().map(|refusal| refusal.code),
            });
            let detail = reprocessed.unwrap_or_else(|| EventDetail::UploadStatusChanged {
                upload_id: self.landing.upload_id.clone(),
                batch_id: Some(self.landing.batch_id()),
                status: self.status,
                customer_status: self.status.for_customer(),
                reason_code: self.refusal().map(|refusal| refusal.code),
                row_count: self.verdict.as_ref().and(findings).map(|findings| findings.accepted_rows),
                rejected_rows: findings.map(|findings| findings.rejected_rows),
            });
            let serial =
                format!("{}#{:04}#{:02}", self.landing.upload_id, self.attempt, self.status.event_number());
            transaction.put(&Event::of_upload(
                &self.landing,
                self.version.clone(),
                &serial,
                detail,
                transaction.now,
            ));
        }
    }
}
