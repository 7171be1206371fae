//! Completes an accepted upload's package in the ready zone.

use fleet_model::artifacts::{LandedFile, MANIFEST_VERSION, PublishManifest, RecordsFile};
use fleet_model::contract::NormalizedFormat;
use fleet_model::report::ValidationReport;
use fleet_model::stage::Outcome;
use fleet_model::{Status, paths};
use fleet_schemas::contracts;
use fleet_store::records::{Upload, Verdict};
use fleet_store::{Error, Result};

use super::rows::{self, CheckedRows, Records};
use crate::job::{Job, Stop};

/// Writes the report and the publish manifest. An upload that has no verdict ends its execution here.
pub fn complete(job: &Job, upload: &Upload) -> Result<Outcome> {
    let (Some(verdict), Some(report)) = (&upload.verdict, &upload.report) else { return job.end_execution() };
    let objects = job.objects();
    objects.put_json(&job.batch.validation(paths::VALIDATION_REPORT), report)?;
    objects.put_json(&job.batch.ready(paths::REPORT), report)?;
    objects.put_json(&job.batch.ready(paths::PUBLISH_MANIFEST), &publish_manifest(job, verdict, report))?;

    let outcome = job.update(|upload, transaction| {
        upload.advance(Status::ReadyToPublish, transaction.now);
        Ok(if upload.hold.is_some() { Outcome::Park } else { job.message.onward() })
    })?;
    match outcome {
        Some(outcome) => Ok(outcome),
        None => job.end_execution(),
    }
}

/// Writes the records and the original again if they have expired, as they may for an upload that is held for long.
pub fn restore_if_expired(job: &Job, verdict: &Verdict) -> Result<()> {
    let objects = job.objects();
    let original_key = job.batch.ready(&job.package.original_path());
    if verdict.records.locate(objects)?.is_some() && objects.head(&original_key)?.is_some() {
        return Ok(());
    }
    let contract = contracts::load(objects, &job.batch.schema, &verdict.contract)?;
    match rows::check(job, &contract).map(|checked| checked.rows) {
        Ok(Some(CheckedRows { records: Records::Written { pin, .. }, .. }))
            if pin.sha256 == verdict.records.sha256 =>
        {
            Ok(())
        }
        Err(Stop::Error(error)) => Err(error),
        Ok(_) | Err(Stop::Refusal(_)) => Err(Error::Fault(
            "the ready package is gone, and landing no longer gives the same records".into(),
        )),
    }
}

fn publish_manifest(job: &Job, verdict: &Verdict, report: &ValidationReport) -> PublishManifest {
    let Job { package, batch, .. } = job;
    PublishManifest {
        manifest_version: MANIFEST_VERSION,
        batch_id: batch.batch_id.clone(),
        upload_id: report.upload_id.clone(),
        schema: batch.schema.clone(),
        source_type: batch.source_type.clone(),
        internal_contract_id: batch.schema.contract_id(),
        created_at_utc: report.validated_at_utc,
        validation_status: report.status,
        normalized_file: records_file(paths::READY_RECORDS, verdict, report),
        original_file: LandedFile {
            source_path: job.objects().url(&package.data.object.key),
            file_name: package.manifest.data_file.file_name.clone(),
            file_type: package.data_file().parsing().file_type,
            sha256: package.data.sha256.clone(),
        },
        target_raw_path: job.objects().url(&batch.raw("")),
    }
}

/// Describes the accepted records for a manifest that has them at `relative_path`.
pub fn records_file(relative_path: &str, verdict: &Verdict, report: &ValidationReport) -> RecordsFile {
    RecordsFile {
        relative_path: relative_path.into(),
        format: NormalizedFormat::Jsonl,
        row_count: report.findings.accepted_rows,
        sha256: verdict.records.sha256.clone(),
    }
}
