//! Holds an upload whose records are already loaded, where `append` would keep them twice.
//!
//! The transaction that fixes a verdict looks for earlier uploads with the same records, and enters its own among
//! them. So of two equal files that are validated at the same moment, one is held.

use std::io::BufReader;

use fleet_engine::same_records;
use fleet_model::entity::TableRule;
use fleet_model::{Digest, UploadId, paths};
use fleet_store::records::{CorrectionChain, Hold, HoldCause, KnownContent, KnownRecords, Policy, Upload};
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

        let key = KnownRecords::key_of(&landing.tenant_id, &landing.dataset, fingerprint);
        let mut known = transaction.get(&key)?.unwrap_or_else(|| KnownRecords {
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            fingerprint: fingerprint.clone(),
            upload_ids: Vec::new(),
        });

        let twin = if self == Self::Held { find_twin(job, upload, &verdict.records, &known)? } else { None };
        known.add(&landing.upload_id);
        transaction.put(&known);
        Ok(twin.map(|twin| Hold { rows, replaced_rows: 0, cause: Some(HoldCause::Repeat(twin)) }))
    }
}

/// Returns the id that the customer knows, of an upload that has the same records and counts.
fn find_twin(job: &Job, upload: &Upload, records: &Pin, known: &KnownRecords) -> Result<Option<UploadId>> {
    let registry = &job.services.registry;
    let landing = &upload.landing;
    // An upload from a release that did not index records is found by the bytes of its file.
    let key = KnownContent::key_of(&landing.tenant_id, &landing.dataset, &job.package.data.sha256);
    let same_bytes = registry.get::<KnownContent>(&key)?.map(|content| content.upload_id);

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
