//! Keeps the ETL's record of each batch in the registry: its requests, its retraction and its failures.
//!
//! Whatever needs a batch to be loaded adds a request to its record, and then starts an execution. The record
//! is settled once a load has fulfilled its latest request.

use fleet_model::Status;
use fleet_model::artifacts::{Audit, Fault};
use fleet_model::paths::{self, Batch};
use fleet_model::stage::{self, Diagnostics, Message, Run, StageStatus, Subject};
use fleet_store::records::EtlBatch;
use fleet_store::{Cause, Error, Mode, Result, Services};
use serde_json::json;

use crate::{Etl, RawPackage, package};

pub use crate::package::batch_at;

/// Starts an execution for the record's latest request.
pub fn start(services: &Services, record: &EtlBatch) -> Result<()> {
    services.start(&first_message(&record.batch), Cause::BatchRequest(record))
}

/// The message with which an execution for the batch begins.
fn first_message(batch: &Batch) -> Message {
    Message::new(stage::Entry::Raw, batch.manifest())
}

/// Changes the batch's record, which is created if the package is new to the registry. The batch's source
/// follows the change in the same transaction. It is a fault if another package has the batch's id.
pub fn update(etl: &Etl, batch: &Batch, mut change: impl FnMut(&mut EtlBatch)) -> Result<EtlBatch> {
    etl.services.registry.transact(|transaction| {
        let known: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(batch))?;
        let mut record = known.unwrap_or_else(|| EtlBatch::queued(batch.clone(), None, transaction.now));
        if record.batch != *batch {
            let holder = record.batch.manifest();
            return Err(Error::Fault(format!("DuplicateBatchId: {} belongs to {holder}", batch.batch_id)));
        }

        change(&mut record);
        transaction.put(&record);

        // A package of an unknown source still gets a record, which shows its failure.
        if let Ok(source) = etl.source(&batch.source_type) {
            source.follow(&record, transaction)?;
        }
        Ok(record)
    })
}

/// Records a stage's run and makes its change to the record, in one transaction.
pub(crate) fn record_stage(
    etl: &Etl,
    package: &RawPackage,
    run: Run,
    mut change: impl FnMut(&mut EtlBatch),
) -> Result<()> {
    let corrected_batch = package.manifest.corrects.as_ref().map(|corrected| corrected.batch_id.clone());
    let subject = Subject::of(&package.batch, corrected_batch);
    let source = etl.source(&package.batch.source_type)?.descriptor();
    let diagnostics = run.envelope(source, subject, etl.services.now());

    update(etl, &package.batch, |record| {
        record.upload_id = package.manifest.upload_id.clone();
        record.record(diagnostics.clone());
        change(record);
    })?;
    Ok(())
}

/// Runs the batch through the ETL again.
pub fn replay(etl: &Etl, batch: &Batch, audit: Option<&Audit>) -> Result<()> {
    let record = update(etl, batch, |record| record.request(audit.cloned()))?;
    start(&etl.services, &record)
}

/// Takes the batch out of its curated table for good. The batch counts as retracted once the marker is in
/// raw, and everything else follows from the marker.
pub fn retract(etl: &Etl, batch: &Batch, audit: &Audit) -> Result<()> {
    let marker = batch.raw(paths::RETRACTION);
    etl.services.objects.put(&marker, &fleet_model::to_json(audit), Mode::CreateOnly)?;
    apply_retraction(etl, batch)
}

/// Has the batch loaded again if raw has a marker of its retraction. Only the first call adds a request, so
/// this may be called each time that the marker is seen.
pub fn apply_retraction(etl: &Etl, batch: &Batch) -> Result<()> {
    let Some(audit) = package::retraction(etl, batch)? else {
        return Ok(());
    };

    let record = update(etl, batch, |record| {
        if record.retraction.is_none() {
            record.request(Some(audit.clone()));
        }
        record.retraction = Some(audit.clone());
    })?;
    if record.is_settled() {
        return Ok(());
    }
    start(&etl.services, &record)
}

/// Records that an execution for a batch has failed, in the bucket and then in the batch's record.
pub fn record_failure(etl: &Etl, failure: &stage::Failure, fault: &Fault) -> Result<()> {
    let batch = batch_at(&failure.message.key)?;
    let own_record = own_record(etl, &batch)?;
    write_failure_files(etl, &batch, own_record.as_ref(), fault)?;

    let diagnostics = failure_diagnostics(etl, &batch, fault);
    let updated = update(etl, &batch, |record| {
        // Another execution may have loaded the batch meanwhile.
        if record.is_settled() {
            return;
        }
        record.status = record.status.max(Status::StandardEtlFailed);
        record.fault = Some(fault.clone());
        if let Some(diagnostics) = &diagnostics {
            record.record(diagnostics.clone());
        }
    });
    match updated {
        Ok(_) => Ok(()),
        // The batch's id belongs to another package, whose record must stay as it is.
        Err(Error::Fault(_)) if own_record.is_none() => Ok(()),
        Err(error) => Err(error),
    }
}

/// The record under the batch's id, unless it is the record of another package with the same id.
fn own_record(etl: &Etl, batch: &Batch) -> Result<Option<EtlBatch>> {
    match etl.services.registry.get::<EtlBatch>(&EtlBatch::key_at(batch))? {
        Some(record) if record.batch == *batch => Ok(Some(record)),
        _ => Ok(None),
    }
}

fn write_failure_files(etl: &Etl, batch: &Batch, record: Option<&EtlBatch>, fault: &Fault) -> Result<()> {
    let objects = &etl.services.objects;
    let error = json!({
        "batch_id": batch.batch_id,
        "upload_id": record.and_then(|record| record.upload_id.as_ref()),
        "status": Status::StandardEtlFailed,
        "stage": fault.stage,
        "error": fault.error,
        "message": fault.message,
        "warehouse_error": record.and_then(|record| record.warehouse_error.as_ref()),
        "failed_at_utc": fault.failed_at_utc,
        "raw_path": objects.url(&batch.raw("")),
    });
    objects.put_json(&batch.failed(paths::FAILED_PAYLOAD), &first_message(batch))?;
    objects.put_json(&batch.failed(paths::FAILED_ERROR), &error)
}

/// Diagnostics describe their source, so a package of an unknown source has none.
fn failure_diagnostics(etl: &Etl, batch: &Batch, fault: &Fault) -> Option<Diagnostics> {
    let source = etl.source(&batch.source_type).ok()?;
    let details = json!({"error": fault.error});
    let run = Run::begin(fault.stage, fault.failed_at_utc).ended(StageStatus::Failed, details);
    Some(run.envelope(source.descriptor(), Subject::of(batch, None), fault.failed_at_utc))
}
