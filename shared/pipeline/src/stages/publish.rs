//! The publish stage: copies the ready package to raw.
//!
//! Every write is create-only, and the manifest goes last and commits the package. What an earlier run left came
//! from the same verdict, and so is the same.

use fleet_model::artifacts::{
    ContractFile, MANIFEST_VERSION, OriginalFile, Processing, RawManifest, ReportFile, SchemaRef,
};
use fleet_model::report::ValidationReport;
use fleet_model::stage::{Entry, Message, Outcome};
use fleet_model::{paths, to_json};
use fleet_schemas::contracts;
use fleet_store::records::{EtlBatch, Verdict};
use fleet_store::{Copied, Error, Mode, Object, Result};
use serde_json::json;

use super::validate::records_file;
use crate::diagnostics::record_run;
use crate::job::Job;
use crate::source;

pub fn run(job: &Job) -> Result<Outcome> {
    if job.upload.hold.is_some() {
        return Ok(Outcome::Park);
    }
    if !job.upload.status.is_published() {
        if job.objects().head(&job.batch.manifest())?.is_none() {
            write_package(job)?;
        }
        record_publication(job)?;
    }
    Ok(Outcome::Continue { message: Message::new(Entry::Raw, job.batch.manifest()) })
}

fn write_package(job: &Job) -> Result<()> {
    let (Some(verdict), Some(report)) = (&job.upload.verdict, &job.upload.report) else {
        return Err(Error::Fault("the upload has not passed validation".into()));
    };
    let objects = job.objects();
    let original_path = job.package.original_path();
    let records = verdict.records.locate(objects)?;
    let original = objects.head(&job.batch.ready(&original_path))?;
    let whole_original = original.filter(|copy| copy.size == job.package.data.object.size);
    copy_to_raw(job, records, paths::RAW_RECORDS)?;
    copy_to_raw(job, whole_original, &original_path)?;
    if job.package.edits.is_some() {
        copy_to_raw(job, objects.head(&job.batch.ready(paths::EDITS))?, paths::EDITS)?;
    }

    let contract_key = job.batch.schema.contract(&verdict.contract);
    let files = [
        (paths::REPORT, to_json(report)),
        (paths::RAW_CONTRACT, contracts::read_sealed_bytes(objects, &contract_key, &verdict.contract)?),
        (paths::SCHEMA_REF, to_json(&schema_ref(job, verdict))),
        (paths::RAW_MANIFEST, to_json(&raw_manifest(job, verdict, report))),
    ];
    for (path, bytes) in files {
        objects.put(&job.batch.raw(path), &bytes, Mode::CreateOnly)?;
    }
    Ok(())
}

fn copy_to_raw(job: &Job, ready: Option<Object>, path: &str) -> Result<()> {
    let ready =
        ready.ok_or_else(|| Error::Fault("the ready package is gone; a replay writes it again".into()))?;
    match job.objects().copy(&ready, &job.batch.raw(path), Mode::CreateOnly)? {
        Copied::Done | Copied::TargetExists => Ok(()),
        Copied::SourceGone => Err(Error::Outage(format!("{} changed while it was copied", ready.key))),
    }
}

fn schema_ref(job: &Job, verdict: &Verdict) -> SchemaRef {
    let id = &job.batch.schema;
    SchemaRef {
        dataset: id.dataset.clone(),
        schema_version: id.schema_version.clone(),
        internal_contract_id: id.contract_id(),
        revision: verdict.revision,
        schema_path: job.objects().url(&id.schema()),
        mapping_path: job.objects().url(&id.mapping()),
        status: "approved",
    }
}

fn raw_manifest(job: &Job, verdict: &Verdict, report: &ValidationReport) -> RawManifest {
    let Job { upload, package, batch, .. } = job;
    let file_type = package.data_file().parsing().file_type;
    RawManifest {
        manifest_version: MANIFEST_VERSION.into(),
        batch_id: batch.batch_id.clone(),
        upload_id: Some(upload.sent_as().clone()),
        schema: batch.schema.clone(),
        source_type: batch.source_type.clone(),
        created_at_utc: report.validated_at_utc,
        data_file: records_file(paths::RAW_RECORDS, verdict, report),
        original_file: Some(OriginalFile {
            relative_path: package.original_path(),
            file_type: file_type.to_string(),
            sha256: package.data.sha256.clone(),
        }),
        validation_report: Some(ReportFile { relative_path: paths::REPORT.into(), status: report.status }),
        contract_file: Some(ContractFile {
            relative_path: paths::RAW_CONTRACT.into(),
            sha256: verdict.contract.clone(),
            approval_number: verdict.approval_number,
            revision: verdict.revision,
        }),
        order: Some(upload.position.clone()),
        corrects: upload.corrects.clone(),
        processing: Some(Processing::default()),
    }
}

/// Marks the upload as published and queues its batch for the ETL, in one transaction.
fn record_publication(job: &Job) -> Result<()> {
    let batch = &job.batch;
    job.update(|upload, transaction| {
        if upload.status.is_published() {
            return Ok(());
        }
        let now = transaction.now;
        // A rebuild may have found the package in raw, and given it a record, before this write.
        let known: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(batch))?;
        let mut record =
            known.unwrap_or_else(|| EtlBatch::queued(batch.clone(), Some(upload.sent_as().clone()), now));
        record.checksum = upload.verdict.as_ref().and_then(|verdict| verdict.checksum.clone());
        transaction.put(&record);
        source::follow_batch(upload, &record, transaction);
        record_run(upload, job.run.with_results(vec![batch.raw("")], json!({})), now);
        Ok(())
    })?;
    Ok(())
}
