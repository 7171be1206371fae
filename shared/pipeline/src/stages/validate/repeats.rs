//! Holds an upload whose records are already loaded, where `append` would keep them twice, or where they would
//! undo later files.
//!
//! The transaction that fixes a verdict looks for earlier uploads with the same records, and enters its own among
//! them. So of two equal files that are validated at the same moment, one is held.

use std::io::BufReader;

use fleet_engine::same_records;
use fleet_model::entity::TableRule;
use fleet_model::names::file_name_of;
use fleet_model::paths::Landing;
use fleet_model::{Digest, UploadId, paths};
use fleet_store::records::{
    CorrectionChain, Hold, HoldCause, KnownContent, KnownRecords, Policy, Upload, UploadStats,
};
use fleet_store::{Error, Object, ObjectInput, Objects, Pin, Registry, Result, Transaction};

use crate::job::Job;

/// What it means if an upload repeats another.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    /// The table's strategy keeps no row twice.
    Harmless,
    /// The upload loads, but a later one may be held for repeating it.
    Allowed,
    Held,
}

impl Repeats {
    pub fn for_upload(job: &Job, rule: &TableRule) -> Result<Self> {
        if !rule.strategy.doubles_resent_rows() {
            return Ok(Self::Harmless);
        }
        // A rerun is no new delivery.
        if job.upload.reruns_upload.is_some() {
            return Ok(Self::Allowed);
        }
        let landing = &job.upload.landing;
        let policy: Option<Policy> =
            job.services.registry.get(&Policy::key_of(&landing.tenant_id, &landing.dataset))?;
        let is_held = job.package.manifest.hold_repeat || policy.is_some_and(|policy| policy.hold_repeats);
        Ok(if is_held { Self::Held } else { Self::Allowed })
    }

    /// Enters the records of `upload`, which has just got its verdict, and returns its hold if it is to have one.
    pub fn note(
        self,
        job: &Job,
        upload: &Upload,
        fingerprint: &Digest,
        transaction: &mut Transaction,
    ) -> Result<Option<Hold>> {
        let (Some(verdict), Some(report)) = (&upload.verdict, &upload.report) else { return Ok(None) };
        let rows = report.findings.accepted_rows;
        if self == Self::Harmless || rows == 0 {
            return Ok(None);
        }
        let landing = &upload.landing;

        let mut known = KnownRecords::read(landing, fingerprint, transaction)?;
        let twin = if self == Self::Held { find_twin(job, upload, &verdict.records, &known)? } else { None };
        known.add(&landing.upload_id);
        transaction.put(&known);
        Ok(twin.map(|twin| Hold { rows, replaced_rows: 0, cause: Some(HoldCause::Repeat(twin)) }))
    }
}

/// Holds an earlier file that its sender has moved to another folder of the inbox, such as `archive/`. Under any
/// strategy but `append`, it would otherwise put its old rows in the place of newer ones.
pub fn hold_of_moved_file(job: &Job, rule: &TableRule, rows: u64) -> Result<Option<Hold>> {
    let Some(path) = &job.package.manifest.inbox_path else { return Ok(None) };
    if rule.strategy.doubles_resent_rows() {
        return Ok(None);
    }
    let registry = &job.services.registry;
    let Landing { tenant_id, dataset, .. } = &job.upload.landing;
    let Some(twin) = upload_with_same_bytes(job)? else { return Ok(None) };
    let package = Upload::require(registry, tenant_id, &twin)?.package;
    let earlier_path = package.and_then(|package| package.manifest.inbox_path);
    let is_moved =
        earlier_path.is_some_and(|earlier| earlier != *path && file_name_of(&earlier) == file_name_of(path));

    let last = registry
        .first(&UploadStats::all_of(tenant_id, dataset), 1, |past: &UploadStats| !past.retracted)?
        .pop();
    let is_outdated = last.is_some_and(|last| last.upload_id != twin);
    Ok((is_moved && is_outdated).then_some(Hold {
        rows,
        replaced_rows: 0,
        cause: Some(HoldCause::Repeat(twin)),
    }))
}

fn upload_with_same_bytes(job: &Job) -> Result<Option<UploadId>> {
    let landing = &job.upload.landing;
    let key = KnownContent::key_of(&landing.tenant_id, &landing.dataset, &job.package.data.sha256);
    Ok(job.services.registry.get::<KnownContent>(&key)?.map(|content| content.upload_id))
}

/// Returns the id that the customer knows, of an upload that has the same records and counts.
fn find_twin(job: &Job, upload: &Upload, records: &Pin, known: &KnownRecords) -> Result<Option<UploadId>> {
    let registry = &job.services.registry;
    let landing = &upload.landing;
    // An upload from a release that did not index records is found by the bytes of its file.
    let same_bytes = upload_with_same_bytes(job)?;

    for id in known.upload_ids.iter().chain(&same_bytes) {
        let other = Upload::require(registry, &landing.tenant_id, id)?;
        // Of the uploads in one place, only one is ever live.
        if other.position.place != upload.position.place
            && counts(registry, &other)?
            && has_records(job.objects(), &other, records)?
        {
            return Ok(Some(other.sent_as().clone()));
        }
    }
    Ok(None)
}

/// Whether the accepted `upload` has the same records as the file of `records`.
fn has_records(objects: &dyn Objects, upload: &Upload, records: &Pin) -> Result<bool> {
    let (Some(verdict), Some(batch)) = (&upload.verdict, upload.batch()) else { return Ok(false) };
    if verdict.records.sha256 == records.sha256 {
        return Ok(true);
    }
    let its_own = if upload.status.is_published() {
        objects.head(&batch.raw(paths::RAW_RECORDS))?
    } else {
        verdict.records.locate(objects)?
    };
    let (Some(one), Some(other)) = (its_own, records.locate(objects)?) else {
        return Err(Error::Outage("the records changed while they were compared".into()));
    };
    let open = |object: &Object| ObjectInput { objects, object }.body().map(BufReader::new);
    Ok(same_records::are_equal(open(&one)?, open(&other)?)?)
}

/// Whether the upload's batch is live, or is about to be.
fn counts(registry: &Registry, upload: &Upload) -> Result<bool> {
    if upload.verdict.is_none() || upload.hold.is_some() {
        return Ok(false);
    }
    let chain = CorrectionChain::read(registry, &upload.landing.tenant_id, &upload.position.place)?;
    if upload.status.is_published() {
        return Ok(chain.live().is_some_and(|live| live.landing == upload.landing));
    }
    Ok(chain.superseding(upload).is_none())
}
