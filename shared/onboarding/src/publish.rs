//! The publish stage: copies the ready package to raw. The manifest goes last, and commits it.

use fleet_model::artifacts::{
    ContractFile, MANIFEST_VERSION, OriginalFile, Processing, RawManifest, ReportFile, SchemaRef,
};
use fleet_model::stage::{Entry, Message, Outcome, Stage};
use fleet_model::{paths, to_json};
use fleet_store::records::EtlBatch;
use fleet_store::{Copied, Error, Mode, Result};
use serde_json::json;

use crate::job::{self, Job};
use crate::validate::records_file;
use crate::{Onboarding, contracts, source};

impl Onboarding {
    pub fn publish(&self, message: &Message) -> Result<Outcome> {
        self.job(Stage::Publish, message, run)
    }
}

fn run(job: &Job) -> Result<Outcome> {
    let Job { fleet, upload, batch, .. } = job;
    if upload.hold.is_some() {
        return Ok(Outcome::Park);
    }
    if !upload.status.is_published() {
        if fleet.services.objects.head(&batch.manifest())?.is_none() {
            write_package(job)?;
        }
        job.update(|upload, transaction| {
            if upload.status.is_published() {
                return Ok(());
            }
            let (now, upload_id) = (transaction.now, upload.sent_as().clone());
            let known: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(batch))?;
            let mut record = known.unwrap_or_else(|| EtlBatch::queued(batch.clone(), Some(upload_id), now));
            record.checksum = upload.verdict.as_ref().and_then(|verdict| verdict.checksum.clone());
            transaction.put(&record);
            source::follow_batch(upload, &record, transaction);
            job::record(upload, job.run.succeeded(vec![batch.raw("")], json!({})), now);
            Ok(())
        })?;
    }
    Ok(Outcome::Continue { message: Message::new(Entry::Raw, batch.manifest()) })
}

/// Every write is create-only. What an earlier run left came from the same verdict, and so is the same.
fn write_package(job: &Job) -> Result<()> {
    let Job { fleet, upload, package, batch, .. } = job;
    let (objects, id) = (&*fleet.services.objects, &batch.schema);
    let (Some(verdict), Some(report)) = (&upload.verdict, &upload.report) else {
        return Err(Error::Fault("the upload has not passed validation".into()));
    };
    let file_type = package.manifest.data_file.file_type;
    let original = paths::original(file_type);
    let copies = [
        (verdict.records.locate(objects)?, paths::RAW_RECORDS),
        (
            objects.head(&batch.ready(&original))?.filter(|copy| copy.size == package.data.object.size),
            &original,
        ),
    ];
    for (from, to) in copies {
        let from =
            from.ok_or_else(|| Error::Fault("the ready package is gone; a replay writes it again".into()))?;
        if objects.copy(&from, &batch.raw(to), Mode::CreateOnly)? == Copied::SourceGone {
            return Err(Error::Outage(format!("{} changed while it was copied", from.key)));
        }
    }
    let reference = SchemaRef {
        dataset: id.dataset.clone(),
        schema_version: id.schema_version.clone(),
        internal_contract_id: id.contract_id(),
        revision: verdict.revision,
        schema_path: objects.url(&id.schema()),
        mapping_path: objects.url(&id.mapping()),
        status: "approved",
    };
    let manifest = RawManifest {
        manifest_version: MANIFEST_VERSION.into(),
        batch_id: batch.batch_id.clone(),
        upload_id: Some(upload.sent_as().clone()),
        schema: id.clone(),
        source_type: batch.source_type.clone(),
        created_at_utc: report.validated_at_utc,
        data_file: records_file(paths::RAW_RECORDS, verdict, report),
        original_file: Some(OriginalFile {
            relative_path: original.clone(),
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
    };
    let files = [
        (paths::REPORT, to_json(report)),
        (
            paths::RAW_CONTRACT,
            contracts::sealed_bytes(objects, &id.contract(&verdict.contract), &verdict.contract)?,
        ),
        (paths::SCHEMA_REF, to_json(&reference)),
        (paths::RAW_MANIFEST, to_json(&manifest)),
    ];
    files
        .iter()
        .try_for_each(|(name, bytes)| objects.put(&batch.raw(name), bytes, Mode::CreateOnly).map(drop))
}
