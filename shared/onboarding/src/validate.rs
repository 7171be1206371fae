//! The validate stage: holds every row to the contract, fixes the verdict, and writes the ready package.

use std::ops::ControlFlow;

use fleet_etl::ObjectInput;
use fleet_model::artifacts::{LandedFile, MANIFEST_VERSION, PublishManifest, RecordsFile};
use fleet_model::contract::{Contract, NormalizedFormat};
use fleet_model::report::{Findings, ValidationReport, Validity};
use fleet_model::stage::{Message, Outcome, Stage};
use fleet_model::{Refusal, Status, paths};
use fleet_store::records::{SchemaVersion, Upload, Verdict};
use fleet_store::{Checksum, Copied, Error, Mode, Pin, PinningWriter, Record, Result};
use fleet_tabular::validate::{judge, validate};
use fleet_tabular::workbook;
use serde_json::json;

use crate::Onboarding;
use crate::job::{self, Job, or_refuse};
use crate::resolve::{Resolution, resolve};

impl Onboarding {
    pub fn validate(&self, message: &Message) -> Result<Outcome> {
        self.job(Stage::Validate, message, |job| match &job.upload.verdict {
            _ if job.upload.status.is_published() => Ok(message.onward()),
            Some(verdict) => {
                restore(job, verdict)?;
                make_ready(job, &job.upload)
            }
            None => decide(job),
        })
    }
}

/// What one pass over the rows gave. Records are kept only for a file that is accepted.
struct Checked {
    findings: Findings,
    records: std::result::Result<(Pin, Checksum), Refusal>,
}

fn decide(job: &Job) -> Result<Outcome> {
    let Job { fleet, batch, .. } = job;
    let (objects, id) = (&*fleet.services.objects, &batch.schema);
    let version =
        fleet.version(id)?.ok_or_else(|| Error::Fault(format!("{} is not registered", id.schema())))?;
    // The upload was opened again after this execution resolved its schema, and a later one sees to it.
    let (Some(approval_number), Some(profiled)) = (version.approval_number, &job.upload.profiled) else {
        return Ok(Outcome::Done);
    };
    // An amendment starts each of its version's uploads again, from profile.
    if profiled.contract.as_ref() != Some(&version.contract) {
        return Ok(Outcome::Done);
    }
    let started = job.update(|upload, transaction| {
        upload.advance(Status::ValidationRunning, transaction.now);
        Ok(())
    })?;
    if started.is_none() {
        return job.proceed(None);
    }
    let contract = fleet.contract(id, &version.contract)?;
    let Checked { mut findings, records } = or_refuse!(job, check_rows(job, &contract)?);
    let comparison = fleet.compare_with_recent(job, &contract, profiled, findings.accepted_rows)?;
    findings.warnings.extend(comparison.warnings);
    let report = ValidationReport {
        batch_id: batch.batch_id.clone(),
        upload_id: job.upload.sent_as().clone(),
        schema: id.clone(),
        internal_contract_id: id.contract_id(),
        status: if records.is_ok() { Validity::Valid } else { Validity::Invalid },
        validated_at_utc: fleet.services.now(),
        findings,
    };
    if records.is_err() {
        objects.put_json(&batch.validation(paths::VALIDATION_REPORT), &report)?;
    }
    let Findings { total_rows, accepted_rows, rejected_rows, .. } = report.findings;
    let details =
        json!({"total_rows": total_rows, "accepted_rows": accepted_rows, "rejected_rows": rejected_rows});
    let decided = job.update(|upload, transaction| {
        if upload.verdict.is_some() {
            return Ok(upload.clone());
        }
        let (now, current) = (transaction.now, transaction.get::<SchemaVersion>(&version.key())?);
        let current = current.as_ref().unwrap_or(&version);
        match (resolve(upload.profiled.as_ref(), current), &records) {
            _ if current.contract != version.contract => {}
            (Resolution::Refuse(refusal), _) => job::refuse(upload, &job.run, &refusal, now),
            (Resolution::Approved, Err(refusal)) => {
                upload.report = Some(report.clone());
                job::refuse(upload, &job.run, refusal, now);
            }
            (Resolution::Approved, Ok((records, checksum))) => {
                upload.verdict = Some(Verdict {
                    contract: version.contract.clone(),
                    approval_number,
                    revision: version.revision(),
                    records: records.clone(),
                    checksum: Some(checksum.clone()),
                });
                (upload.report, upload.hold) = (Some(report.clone()), comparison.hold.clone());
                upload.advance(Status::Validated, now);
                job::record(
                    upload,
                    job.run.succeeded(vec![batch.validation(""), batch.ready("")], details.clone()),
                    now,
                );
            }
            _ => return Err(Error::Fault("the upload has not passed resolve-schema".into())),
        }
        Ok(upload.clone())
    })?;
    match decided.filter(|upload| upload.verdict.is_some()) {
        Some(upload) => make_ready(job, &upload),
        None => job.proceed(None),
    }
}

fn check_rows(job: &Job, contract: &Contract) -> Result<ControlFlow<Refusal, Checked>> {
    let Job { fleet, package, batch, .. } = job;
    let (objects, declared) = (&*fleet.services.objects, &package.manifest.data_file);
    let object = match job.locate(&package.data)? {
        ControlFlow::Continue(object) => object,
        ControlFlow::Break(refusal) => return Ok(ControlFlow::Break(refusal)),
    };
    let open = || {
        let records = PinningWriter::create(objects, &batch.ready(paths::READY_RECORDS))?;
        Ok((records, objects.create(&batch.validation(paths::REJECTED_ROWS))?))
    };
    let original = batch.ready(&paths::original(declared.file_type));
    let (validated, copy) = std::thread::scope(|scope| {
        let copy = scope.spawn(|| objects.prepare_copy(&object, &original));
        (
            validate(&ObjectInput { objects, object: &object }, &declared.parsing(), contract, open),
            copy.join(),
        )
    });
    let validated = match job.read(&object, validated)? {
        ControlFlow::Continue(validated) => validated,
        ControlFlow::Break(refusal) => return Ok(ControlFlow::Break(refusal)),
    };
    let (findings, rejected) = (validated.findings, validated.rejected.commit()?);
    objects.put(&batch.validation(paths::ACCEPTED_PREVIEW), &validated.preview, Mode::Overwrite)?;
    if findings.rejected_rows > 0 {
        let rows = ObjectInput { objects, object: &rejected };
        let workbook = workbook::errors(&rows, contract, &findings)?;
        objects.put(&batch.validation(paths::ERRORS_WORKBOOK), &workbook, Mode::Overwrite)?;
    }
    if let Some(refusal) = judge(&findings, contract, declared.row_count) {
        return Ok(ControlFlow::Continue(Checked { findings, records: Err(refusal) }));
    }
    let finish_copy = copy.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if finish_copy()? != Copied::Done {
        return Err(Error::Outage(format!("{} changed while it was copied", object.key)));
    }
    Ok(ControlFlow::Continue(Checked { findings, records: Ok(validated.records.commit()?) }))
}

/// Writes the ready files again if they have expired, as they may for an upload that is held for long.
fn restore(job: &Job, verdict: &Verdict) -> Result<()> {
    let objects = &*job.fleet.services.objects;
    let original = job.batch.ready(&paths::original(job.package.manifest.data_file.file_type));
    if verdict.records.locate(objects)?.is_some() && objects.head(&original)?.is_some() {
        return Ok(());
    }
    match check_rows(job, &job.fleet.contract(&job.batch.schema, &verdict.contract)?)? {
        ControlFlow::Continue(Checked { records: Ok((records, _)), .. })
            if records.sha256 == verdict.records.sha256 =>
        {
            Ok(())
        }
        _ => Err(Error::Fault(
            "the ready package is gone, and landing no longer gives the same records".into(),
        )),
    }
}

pub(crate) fn records_file(relative_path: &str, verdict: &Verdict, report: &ValidationReport) -> RecordsFile {
    RecordsFile {
        relative_path: relative_path.into(),
        format: NormalizedFormat::Jsonl,
        row_count: report.findings.accepted_rows,
        sha256: verdict.records.sha256.clone(),
    }
}

/// Everything here comes from the recorded verdict, so each run writes the same bytes.
fn make_ready(job: &Job, upload: &Upload) -> Result<Outcome> {
    let Job { fleet, package, batch, .. } = job;
    let objects = &fleet.services.objects;
    let (Some(verdict), Some(report)) = (&upload.verdict, &upload.report) else { return job.proceed(None) };
    objects.put_json(&batch.validation(paths::VALIDATION_REPORT), report)?;
    objects.put_json(&batch.ready(paths::REPORT), report)?;
    let manifest = PublishManifest {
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
            source_path: objects.url(&package.data.object.key),
            file_name: package.manifest.data_file.file_name.clone(),
            file_type: package.manifest.data_file.file_type,
            sha256: package.data.sha256.clone(),
        },
        target_raw_path: objects.url(&batch.raw("")),
    };
    objects.put_json(&batch.ready(paths::PUBLISH_MANIFEST), &manifest)?;
    let is_held = job.update(|upload, transaction| {
        upload.advance(Status::ReadyToPublish, transaction.now);
        Ok(upload.hold.is_some())
    })?;
    if is_held == Some(true) { Ok(Outcome::Park) } else { job.proceed(is_held.map(|_| true)) }
}
