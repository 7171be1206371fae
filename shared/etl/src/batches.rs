//! The life of the ETL's own batch records: requests, retractions and failures.

use fleet_model::Status;
use fleet_model::artifacts::{Audit, Fault};
use fleet_model::paths::{self, Batch};
use fleet_model::stage::{self, Message, Run, StageStatus, Subject};
use fleet_store::records::EtlBatch;
use fleet_store::{Cause, Error, Mode, Result, Services};
use serde_json::json;

use crate::{Etl, RawPackage};

pub use crate::package::batch_at;

pub(crate) fn start(services: &Services, record: &EtlBatch) -> Result<()> {
    services.start(&Message::new(stage::Entry::Raw, record.batch.manifest()), Cause::BatchRequest(record))
}

impl Etl {
    /// Changes the batch's record, which is created if the package is new to the registry.
    pub fn update(&self, batch: &Batch, mut change: impl FnMut(&mut EtlBatch)) -> Result<EtlBatch> {
        self.services.registry.transact(|transaction| {
            let known: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(batch))?;
            let mut record = known.unwrap_or_else(|| EtlBatch::queued(batch.clone(), None, transaction.now));
            if record.batch != *batch {
                return Err(Error::Fault(format!(
                    "DuplicateBatchId: {} belongs to {}",
                    batch.batch_id,
                    record.batch.manifest()
                )));
            }
            change(&mut record);
            transaction.put(&record);
            if let Ok(source) = self.source(&batch.source_type) {
                source.follow(&record, transaction)?;
            }
            Ok(record)
        })
    }

    /// Records a stage's run together with its effect.
    pub(crate) fn finish(
        &self,
        package: &RawPackage,
        run: Run,
        mut change: impl FnMut(&mut EtlBatch),
    ) -> Result<()> {
        let upstream = package.manifest.corrects.as_ref().map(|corrected| corrected.batch_id.clone());
        let source = self.source(&package.batch.source_type)?.descriptor();
        let diagnostics = run.envelope(source, Subject::of(&package.batch, upstream), self.services.now());
        let record = |record: &mut EtlBatch| {
            record.upload_id = package.manifest.upload_id.clone();
            record.record(diagnostics.clone());
            change(record);
        };
        self.update(&package.batch, record).map(drop)
    }

    /// Starts an execution for the record's latest request.
    pub fn start(&self, record: &EtlBatch) -> Result<()> {
        start(&self.services, record)
    }

    /// Runs the batch through the ETL again.
    pub fn replay(&self, batch: &Batch, audit: Option<&Audit>) -> Result<()> {
        self.start(&self.update(batch, |record| record.request(audit.cloned()))?)
    }

    /// Takes the batch out of curated for good. The marker in raw is the retraction: the rest follows from it.
    pub fn retract(&self, batch: &Batch, audit: &Audit) -> Result<()> {
        self.services.objects.put(
            &batch.raw(paths::RETRACTION),
            &fleet_model::to_json(audit),
            Mode::CreateOnly,
        )?;
        self.apply_retraction(batch)
    }

    /// Acts on a marker in raw, however often it is seen.
    pub fn apply_retraction(&self, batch: &Batch) -> Result<()> {
        let Some(audit) = self.retraction(batch)? else { return Ok(()) };
        let record = self.update(batch, |record| {
            if record.retraction.replace(audit.clone()).is_none() {
                record.request(Some(audit.clone()));
            }
        })?;
        if record.is_settled() { Ok(()) } else { self.start(&record) }
    }

    pub fn record_failure(&self, failure: &stage::Failure, fault: &Fault) -> Result<()> {
        let (batch, objects) = (batch_at(&failure.message.key)?, &self.services.objects);
        let known: Option<EtlBatch> = self.services.registry.get(&EtlBatch::key_at(&batch))?;
        let known = known.filter(|record| record.batch == batch);
        let error = json!({
            "batch_id": batch.batch_id,
            "upload_id": known.as_ref().and_then(|record| record.upload_id.as_ref()),
            "status": Status::StandardEtlFailed,
            "stage": fault.stage,
            "error": fault.error,
            "message": fault.message,
            "warehouse_error": known.as_ref().and_then(|record| record.warehouse_error.as_ref()),
            "failed_at_utc": fault.failed_at_utc,
            "raw_path": objects.url(&batch.raw("")),
        });
        objects.put_json(
            &batch.failed("original-payload.json"),
            &Message::new(stage::Entry::Raw, batch.manifest()),
        )?;
        objects.put_json(&batch.failed("error.json"), &error)?;
        let run = Run::begin(fault.stage, fault.failed_at_utc)
            .ended(StageStatus::Failed, json!({"error": fault.error}));
        let source = self.source(&batch.source_type).ok().map(|source| source.descriptor());
        let diagnostics =
            source.map(|source| run.envelope(source, Subject::of(&batch, None), fault.failed_at_utc));
        let recorded = self.update(&batch, |record| {
            // Another execution may have got the batch loaded meanwhile.
            if !record.is_settled() {
                record.status = record.status.max(Status::StandardEtlFailed);
                record.fault = Some(fault.clone());
                diagnostics.iter().for_each(|diagnostics| record.record(diagnostics.clone()));
            }
        });
        match recorded {
            // The id belongs to another package, whose record must stay as it is.
            Err(Error::Fault(_)) if known.is_none() => Ok(()),
            other => other.map(drop),
        }
    }
}
