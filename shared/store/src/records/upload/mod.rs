//! The record of one upload: the claim on its id, its pinned files, its verdict and its history.
//!
//! Whenever the record changes, the same transaction updates its open work, lists it where it is new, and
//! raises an event if the customer would see a difference.

mod package;
mod stage_results;
mod transitions;

use fleet_model::artifacts::{Audit, Corrected, Fault};
use fleet_model::paths::{Batch, Landing};
use fleet_model::report::ValidationReport;
use fleet_model::stage::Diagnostics;
use fleet_model::{Digest, Order, Position, Refusal, Status, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use super::{Event, EventDetail, ListEntry, OpenWork, RecentRefusal, VersionUpload, Work, WorkState};
use crate::{Error, Key, Record, Registry, Result, Transaction};

pub use package::Package;
pub use stage_results::{
    Hold, HoldCause, Profiled, Recovery, Refused, Review, RowPeriod, StatusChange, Verdict, VersionChoice,
};

const MAX_AUDIT_ENTRIES: usize = 24;
const MAX_STAGE_RUNS: usize = 24;
const MAX_JUDGED_FINGERPRINTS: usize = 100;

/// An `Upload` stands for one upload id of a tenant, and holds all that is known about the file sent under it.
///
/// A *rerun* is a record of this type too. After an amendment, it takes an accepted upload's file through the stages
/// again, under an id of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// The package that holds the id. Until `package` is set, another package with the same id may take over.
    pub landing: Landing,
    pub created_at: Timestamp,
    /// Where the upload falls in the order of batches by its own times, leaving aside what it corrects.
    pub order: Order,
    /// Where its batch stands in that order. A correction or a rerun shares the place of the upload that it replaces.
    pub position: Position,
    pub status: Status,
    /// The statuses that the upload has entered, oldest first.
    pub history: Vec<StatusChange>,
    /// The schema version that the upload is judged under, once that is known. It is the one that the manifest
    /// declares, unless Fleet or an operator has chosen it.
    pub version: Option<Version>,
    /// This is set if Fleet has chosen the version, and may therefore choose another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version_choice: Option<VersionChoice>,
    /// The upload that this one corrects.
    pub corrects: Option<Corrected>,
    /// The first correction that took this upload's place while this upload had no `package`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<UploadId>,
    /// The accepted manifest and the pinned files. Once this is set, the claim on the upload id is permanent.
    pub package: Option<Package>,
    /// The fingerprints of the package's states that were refused before any file was pinned. A repeated event for
    /// one of those states changes nothing.
    pub judged: Vec<Digest>,
    /// How often the upload has been reopened. Work that began under an earlier count is void.
    pub attempt: u32,
    /// How often the sweep has restarted the upload since its status last changed.
    pub restarts: u32,
    /// What the profile stage found in this attempt.
    pub profiled: Option<Profiled>,
    /// What validation found in this attempt, whether it accepted the upload or refused it.
    pub report: Option<ValidationReport>,
    /// This is set once validation has accepted the upload.
    pub verdict: Option<Verdict>,
    /// This is set while the accepted upload waits for an operator to release it.
    pub hold: Option<Hold>,
    /// The latest refusal, which stays here when the upload is reopened. [`Upload::refusal`] gives the one in force.
    pub refused: Option<Refused>,
    pub published_at: Option<Timestamp>,
    /// Who took the upload's batch out of curated, if anyone has.
    pub retraction: Option<Audit>,
    /// Who of the tenant's people took the upload back before it was published. Its refusal is then never lifted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawal: Option<Audit>,
    /// Why an execution failed since the status last changed, if one did.
    pub fault: Option<Fault>,
    /// The diagnostics of each run of a stage, oldest first.
    pub stages: Vec<Diagnostics>,
    pub audit: Vec<Audit>,
    /// The ids of this upload's reruns, oldest first.
    #[serde(default)]
    pub reruns: Vec<UploadId>,
    /// In a rerun, the id of the upload that the customer sent. It is `None` in any other record.
    pub reruns_upload: Option<UploadId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
}

impl Upload {
    /// Makes the record by which the package at `landing` claims its upload id.
    pub fn claim(landing: Landing, order: Order, now: Timestamp) -> Self {
        Self {
            landing,
            created_at: now,
            position: Position::original(order.clone()),
            order,
            status: Status::Uploaded,
            history: vec![StatusChange { status: Status::Uploaded, at_utc: now }],
            version: None,
            version_choice: None,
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
            withdrawal: None,
            fault: None,
            stages: Vec::new(),
            audit: Vec::new(),
            reruns: Vec::new(),
            reruns_upload: None,
            recovery: None,
        }
    }

    pub fn key_of(tenant: &TenantId, upload: &UploadId) -> Key {
        Key::new(format!("uploads#{tenant}"), upload)
    }

    /// The key for this package's upload id. The record there may be of another package that has the same id.
    pub fn key_at(landing: &Landing) -> Key {
        Self::key_of(&landing.tenant_id, &landing.upload_id)
    }

    /// The prefix of all the tenant's uploads, reruns included.
    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("uploads#{tenant}"), "")
    }

    /// Reads an upload that must exist.
    pub fn require(registry: &Registry, tenant: &TenantId, upload: &UploadId) -> Result<Self> {
        let found: Option<Self> = registry.get(&Self::key_of(tenant, upload))?;
        found.ok_or_else(|| Self::unknown(tenant, upload))
    }

    /// Makes the error for an id that none of the tenant's uploads has.
    pub fn unknown(tenant: &TenantId, upload: &UploadId) -> Error {
        Error::Invalid(format!("Tenant {tenant} has no upload {upload}."))
    }

    /// The id that the customer knows. For a rerun, that is the id of the upload that it runs again.
    pub fn sent_as(&self) -> &UploadId {
        self.reruns_upload.as_ref().unwrap_or(&self.landing.upload_id)
    }

    /// Reads the records of this upload's reruns, oldest first.
    pub fn rerun_records(&self, registry: &Registry) -> Result<Vec<Self>> {
        let mut records = Vec::new();
        for rerun_id in &self.reruns {
            records.push(Self::require(registry, &self.landing.tenant_id, rerun_id)?);
        }
        Ok(records)
    }

    /// Returns the record whose batch stands for this upload now: its last published rerun, or else its own.
    /// That need not be the live batch, since this ignores corrections and retractions.
    pub fn current(&self, registry: &Registry) -> Result<Self> {
        let reruns = self.rerun_records(registry)?;
        Ok(self.current_among(&reruns).clone())
    }

    /// Picks what [`Upload::current`] returns, for a caller that has read the upload's `reruns` already.
    pub fn current_among<'a>(&'a self, reruns: &'a [Self]) -> &'a Self {
        reruns.iter().rfind(|rerun| rerun.status.is_published()).unwrap_or(self)
    }

    /// Whether the upload's place in the order of batches is final. Until it is, a mended manifest may name another
    /// upload to correct, and so move this one.
    pub fn has_fixed_place(&self) -> bool {
        self.package.is_some() || self.corrected_by.is_some()
    }

    /// Returns the batch that the upload becomes, or `None` while its schema version is unknown.
    pub fn batch(&self) -> Option<Batch> {
        let version = self.version.as_ref()?;
        Some(self.landing.batch(version))
    }

    /// Returns `None` while the upload's files are not pinned.
    pub(super) fn listing_under_version(&self) -> Option<VersionUpload> {
        let version = self.version.clone().filter(|_| self.package.is_some())?;
        let Landing { tenant_id, dataset, upload_id, .. } = self.landing.clone();
        Some(VersionUpload { tenant_id, dataset, version, upload_id })
    }

    pub fn has_rejected_rows(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.findings.rejected_rows > 0)
    }

    /// Returns the refusal that is in force. One that a reopening has superseded does not count.
    pub fn refusal(&self) -> Option<&Refusal> {
        if !self.status.is_refused() {
            return None;
        }
        self.refused.as_ref().map(|refused| &refused.refusal)
    }

    /// Adds a run of a stage to `stages`.
    pub fn record(&mut self, diagnostics: Diagnostics) {
        push_bounded(&mut self.stages, diagnostics, MAX_STAGE_RUNS);
    }

    /// Adds the fingerprint of a refused state of the package to `judged`.
    pub fn remember_judged(&mut self, fingerprint: Digest) {
        push_bounded(&mut self.judged, fingerprint, MAX_JUDGED_FINGERPRINTS);
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for Upload {
    fn key(&self) -> Key {
        Self::key_at(&self.landing)
    }

    fn on_put(&self, before: Option<&Self>, transaction: &mut Transaction) {
        let now = transaction.now;
        let work = Work::Upload(self.landing.upload_id.clone());
        OpenWork::follow(&self.landing.tenant_id, work, work_state(self), transaction);

        let is_new_package = before.is_none_or(|before| before.landing != self.landing);
        let is_rerun = self.reruns_upload.is_some();
        if is_new_package && !is_rerun {
            ListEntry::add(&self.landing, transaction);
        }

        if let Some(listed) = self.listing_under_version()
            && before.and_then(Self::listing_under_version).as_ref() != Some(&listed)
        {
            transaction.put(&listed);
        }

        if is_news_to_customer(before, self) {
            if self.status.is_refused() && self.withdrawal.is_none() {
                transaction.put(&RecentRefusal { landing: self.landing.clone(), at: now });
            }
            transaction.put(&status_event(self, now));
        }
    }
}

/// Returns the state of the upload's open work, or `None` if nothing remains to be done. Once an upload is
/// published, what remains is the open work of its batch.
fn work_state(upload: &Upload) -> Option<WorkState> {
    let has_refusal_to_file = upload.refused.as_ref().is_some_and(|refused| !refused.filed);
    if has_refusal_to_file {
        return Some(WorkState::Running);
    }
    if upload.status.is_refused() || upload.status.is_published() {
        return None;
    }
    if upload.hold.is_some() {
        return Some(WorkState::Held);
    }
    if upload.status == Status::WaitingForSchemaApproval {
        let version = upload.version.as_ref()?;
        return Some(WorkState::Parked(upload.landing.schema(version)));
    }
    Some(WorkState::Running)
}

/// Whether the change from `before` to `after` calls for an event.
fn is_news_to_customer(before: Option<&Upload>, after: &Upload) -> bool {
    let Some(before) = before else {
        return true;
    };
    if before.status.for_customer() != after.status.for_customer() {
        return true;
    }
    // One transaction can reopen an upload and refuse it again, and the customer's status alone does not show that.
    refused_attempt(before) != refused_attempt(after)
}

/// Returns the attempt that ended in the refusal in force, if there is one.
fn refused_attempt(upload: &Upload) -> Option<u32> {
    if upload.refusal().is_some() { Some(upload.attempt) } else { None }
}

fn status_event(upload: &Upload, now: Timestamp) -> Event {
    let upload_id = &upload.landing.upload_id;
    let discriminator = format!("{upload_id}#{:04}#{:02}", upload.attempt, upload.status.event_number());
    Event::of_upload(&upload.landing, upload.version.clone(), &discriminator, event_detail(upload), now)
}

fn event_detail(upload: &Upload) -> EventDetail {
    let batch_id = upload.landing.batch_id();
    let customer_status = upload.status.for_customer();
    let reason_code = upload.refusal().map(|refusal| refusal.code);
    if let Some(sent_as) = &upload.reruns_upload {
        return EventDetail::UploadReprocessed {
            upload_id: sent_as.clone(),
            batch_id,
            customer_status,
            reason_code,
        };
    }

    // A refused upload may have a report too, but none of its rows has been accepted.
    let row_count = match &upload.report {
        Some(report) if upload.verdict.is_some() => Some(report.findings.accepted_rows),
        _ => None,
    };
    let rejected_rows = upload.report.as_ref().map(|report| report.findings.rejected_rows);
    EventDetail::UploadStatusChanged {
        upload_id: upload.landing.upload_id.clone(),
        batch_id: Some(batch_id),
        status: upload.status,
        customer_status,
        reason_code,
        row_count,
        rejected_rows,
        withdrawn: upload.withdrawal.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::ReasonCode;

    use super::*;
    use crate::records::tests::{new_upload, noon};

    fn in_status(status: Status) -> Upload {
        Upload { status, ..new_upload("a") }
    }

    fn refused(mut upload: Upload) -> Upload {
        upload.refuse(ReasonCode::UnreadableFile.because("The file is empty."), noon());
        upload
    }

    fn filed(mut upload: Upload) -> Upload {
        upload.refused.as_mut().unwrap().filed = true;
        upload
    }

    fn reopened(mut upload: Upload) -> Upload {
        upload.reopen(noon());
        upload
    }

    #[test]
    fn an_upload_is_open_work_until_it_is_published_or_its_refusal_is_filed() {
        let version: Version = "1.0.0".parse().unwrap();
        let waiting =
            Upload { version: Some(version.clone()), ..in_status(Status::WaitingForSchemaApproval) };
        let parked = WorkState::Parked(waiting.landing.schema(&version));
        let held = Upload {
            hold: Some(Hold { rows: 1, replaced_rows: 9, cause: None }),
            ..in_status(Status::Validated)
        };
        let cases = [
            ("new", new_upload("a"), Some(WorkState::Running)),
            ("waiting", waiting, Some(parked)),
            ("held", held, Some(WorkState::Held)),
            ("published", in_status(Status::PublishedToRaw), None),
            ("refused", refused(new_upload("a")), Some(WorkState::Running)),
            ("refused and filed", filed(refused(new_upload("a"))), None),
        ];
        for (name, upload, expected) in cases {
            assert_eq!(work_state(&upload), expected, "{name}");
        }
    }

    #[test]
    fn only_a_change_that_the_customer_sees_raises_an_event() {
        let new = new_upload("a");
        let refused_once = refused(new.clone());
        let cases = [
            ("claimed", None, new.clone(), true),
            ("profiled", Some(&new), in_status(Status::Profiled), false),
            ("published", Some(&new), in_status(Status::PublishedToRaw), true),
            ("refused", Some(&new), refused_once.clone(), true),
            ("filed", Some(&refused_once), filed(refused_once.clone()), false),
            ("reopened", Some(&refused_once), reopened(refused_once.clone()), true),
            ("refused again", Some(&refused_once), refused(reopened(refused_once.clone())), true),
        ];
        for (name, before, after, is_news) in cases {
            assert_eq!(is_news_to_customer(before, &after), is_news, "{name}");
        }
    }
}
