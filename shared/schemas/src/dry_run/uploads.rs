//! Tries a contract on uploads that Fleet already has.

use std::io::{self, BufReader};

use fleet_engine::validate::RowFile;
use fleet_model::contract::Contract;
use fleet_model::{ReasonCode, paths};
use fleet_store::records::{SchemaVersion, Upload};
use fleet_store::{Object, ObjectInput, Objects, Result, Services};

use super::changed_rows::RecordHashes;
use super::files::on_object;
use super::verdict::DryRun;
use crate::versions;

/// An amendment is tried on this many of its version's uploads.
pub(super) const RECENT_UPLOADS: usize = 10;

/// What a contract would make of one upload.
pub struct UploadDryRun {
    pub upload: Upload,
    pub dry_run: DryRun,
    /// How many of its rows would read otherwise, if it was published and would be again with as many rows.
    pub changed_rows: Option<u64>,
}

impl UploadDryRun {
    /// Whether the contract would refuse an upload that is not refused now.
    pub fn is_newly_refused(&self) -> bool {
        self.dry_run.is_refused() && !self.upload.status.is_refused()
    }
}

/// Tries a draft on each upload that waits for the version.
pub fn on_parked_uploads(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Vec<UploadDryRun>> {
    let mut results = Vec::new();
    for upload in versions::parked_uploads(&services.registry, &version.id)? {
        let dry_run = on_upload(&*services.objects, &upload, contract, &mut io::sink())?;
        results.push(UploadDryRun { upload, dry_run, changed_rows: None });
    }
    Ok(results)
}

/// Tries an amendment on the version's latest uploads that are not retracted.
pub fn on_recent_uploads(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Vec<UploadDryRun>> {
    let mut uploads = versions::pinned_uploads(&services.registry, &version.id)?;
    uploads.retain(|upload| upload.reruns_upload.is_none() && upload.retraction.is_none());
    let first_recent = uploads.len().saturating_sub(RECENT_UPLOADS);

    let mut results = Vec::new();
    for upload in &uploads[first_recent..] {
        let current = upload.current(&services.registry)?;
        results.push(compare_with_raw(&*services.objects, current, contract)?);
    }
    Ok(results)
}

fn compare_with_raw(objects: &dyn Objects, upload: Upload, contract: &Contract) -> Result<UploadDryRun> {
    let Some(records) = records_in_raw(objects, &upload)? else {
        let dry_run = on_upload(objects, &upload, contract, &mut io::sink())?;
        return Ok(UploadDryRun { upload, dry_run, changed_rows: None });
    };
    let mut hashes = RecordHashes::new()?;
    let dry_run = on_upload(objects, &upload, contract, &mut hashes)?;

    // The records are compared line by line, which says nothing if the two runs accept different rows.
    let accepted_now = match &dry_run.findings {
        Some(findings) if !dry_run.is_refused() => Some(findings.accepted_rows),
        _ => None,
    };
    let accepted_before = upload.report.as_ref().map(|report| report.findings.accepted_rows);
    let mut changed_rows = None;
    if accepted_now == accepted_before {
        let published = BufReader::new(ObjectInput { objects, object: &records }.body()?);
        changed_rows = Some(hashes.count_changed(published)?);
    }
    Ok(UploadDryRun { upload, dry_run, changed_rows })
}

pub(super) fn records_in_raw(objects: &dyn Objects, upload: &Upload) -> Result<Option<Object>> {
    match upload.batch() {
        Some(batch) if upload.status.is_published() => objects.head(&batch.raw(paths::RAW_RECORDS)),
        _ => Ok(None),
    }
}

pub(super) fn on_upload(
    objects: &dyn Objects,
    upload: &Upload,
    contract: &Contract,
    records: &mut dyn RowFile,
) -> Result<DryRun> {
    let Some((package, object)) = versions::locate_package(objects, upload)? else {
        return Ok(DryRun::refused(
            ReasonCode::FileHashMismatch.because("The file is no longer in landing."),
        ));
    };
    on_object(objects, &object, &package, Some(contract), records, &mut io::sink())
}
