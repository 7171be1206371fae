//! Records a stage that has failed for good. That is never a refusal: the upload keeps its status and carries the fault.

use fleet_model::artifacts::Fault;
use fleet_model::names::shortened;
use fleet_model::paths::Landing;
use fleet_model::stage::{CaughtError, Failure, Run, StageStatus};
use fleet_store::records::{PendingFile, PendingPackage, Upload};
use fleet_store::{Key, Registry, Result};
use serde_json::{Value, json};

use crate::diagnostics;
use crate::ids::{Ids, is_purged, landing_at};
use crate::pipeline::Pipeline;

const MAX_MESSAGE_CHARACTERS: usize = 2000;

pub fn record_failure(pipeline: &Pipeline, failure: &Failure) -> Result<()> {
    let registry = &pipeline.services.registry;
    let fault = Fault {
        stage: failure.stage,
        error: failure.error.error.clone(),
        message: shortened(&cause_of(&failure.error), MAX_MESSAGE_CHARACTERS),
        failed_at_utc: registry.now(),
    };
    if is_purged(registry, &failure.message.key)? {
        return Ok(());
    }
    // An execution that was started with a wrong key has no record to carry the fault.
    let Ok(ids) = Ids::of(&failure.message) else { return Ok(()) };
    match (ids.upload, ids.batch) {
        (Some(_), _) => record_on_upload(registry, &landing_at(&failure.message.key)?, &fault),
        (None, Some(_)) => fleet_etl::batches::record_failure(&pipeline.etl, failure, &fault),
        (None, None) => {
            record_on_inbox_file(registry, &PendingFile::key_of(&ids.tenant, &failure.message.key), &fault)
        }
    }
}

fn record_on_inbox_file(registry: &Registry, key: &Key, fault: &Fault) -> Result<()> {
    registry.transact(|transaction| {
        if let Some(pending) = transaction.get::<PendingFile>(key)? {
            transaction.put(&PendingFile { fault: Some(fault.clone()), ..pending });
        }
        Ok(())
    })
}

/// Step Functions wraps a function's own message in JSON.
fn cause_of(caught: &CaughtError) -> String {
    let cause = caught.cause.clone().unwrap_or_default();
    let wrapped: Value = serde_json::from_str(&cause).unwrap_or_default();
    match wrapped["errorMessage"].as_str() {
        Some(message) => message.to_owned(),
        None => cause,
    }
}

/// A package that has not become an upload carries the fault in its note as a pending package.
fn record_on_upload(registry: &Registry, landing: &Landing, fault: &Fault) -> Result<()> {
    registry.transact(|transaction| {
        if let Some(mut upload) = transaction.get::<Upload>(&Upload::key_at(landing))?
            && upload.landing == *landing
            && !upload.status.is_published()
        {
            let details = json!({"error": fault.error});
            let run = Run::begin(fault.stage, fault.failed_at_utc).ended(StageStatus::Failed, details);
            diagnostics::record_run(&mut upload, run, fault.failed_at_utc);
            upload.fault = Some(fault.clone());
            transaction.put(&upload);
        } else if let Some(pending) = transaction.get::<PendingPackage>(&PendingPackage::key_of(landing))? {
            transaction.put(&PendingPackage { fault: Some(fault.clone()), ..pending });
        }
        Ok(())
    })
}
