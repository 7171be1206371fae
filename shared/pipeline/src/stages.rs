//! Runs one stage for one message, and records a stage that failed for good.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fleet_model::artifacts::Fault;
use fleet_model::names::shortened;
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::stage::{Caught, Failure, Message, Outcome, Stage};
use fleet_model::{BatchId, TenantId, UploadId};
use fleet_store::records::{EtlBatch, Upload};
use fleet_store::{Error, Key, Record, Result};
use serde_json::Value;

use crate::Pipeline;

/// A wait is at most a minute, so a waiting execution shows life well before it would count as stalled.
const WAITS_PER_HEARTBEAT: u32 = 10;

/// Whose work a message is, for logs and limits.
pub struct Ids {
    pub tenant: TenantId,
    /// A raw key does not name one.
    pub upload: Option<UploadId>,
    pub batch: BatchId,
}

impl Pipeline {
    pub fn ids(message: &Message) -> Result<Ids> {
        match (Landing::parse(&message.key), Batch::parse(&message.key)) {
            (Ok((landing, paths::UPLOAD_MANIFEST)), _) => Ok(Ids {
                batch: landing.batch_id(),
                tenant: landing.tenant_id,
                upload: Some(landing.upload_id),
            }),
            (_, Ok((batch, paths::RAW_MANIFEST))) => {
                Ok(Ids { tenant: batch.tenant().clone(), upload: None, batch: batch.batch_id })
            }
            _ => Err(Error::Fault("the message's key is not that of a manifest in landing or in raw".into())),
        }
    }

    pub fn run_stage(&self, stage: Stage, message: &Message) -> Result<Outcome> {
        let ids = Self::ids(message)?;
        if self.is_purged(&message.key)? {
            return Ok(Outcome::Done);
        }
        let dispatch = || match stage {
            Stage::ManifestCheck => self.onboarding.check_manifest(message),
            Stage::Profile => self.onboarding.profile(message),
            Stage::ResolveSchema => self.onboarding.resolve_schema(message),
            Stage::Validate => self.onboarding.validate(message),
            Stage::Publish => self.onboarding.publish(message),
            Stage::ConvertToParquet => self.etl.convert_to_parquet(message),
            Stage::LoadWarehouse => self.etl.load_warehouse(message),
        };
        // The panic's own message may quote a cell, so it goes to the log and not to execution history.
        let panicked = |_| Err(Error::Fault(format!("Fleet panicked in {stage}; its log says where")));
        let run = || catch_unwind(AssertUnwindSafe(dispatch)).unwrap_or_else(panicked);
        let outcome = match stage {
            Stage::Profile | Stage::Validate | Stage::ConvertToParquet => self
                .admit(&ids.tenant, &format!("{} {stage}", ids.batch), run)?
                .unwrap_or_else(|| message.wait(Value::Null)),
            _ => run()?,
        };
        if matches!(&outcome, Outcome::Wait { message, .. } if message.waits % WAITS_PER_HEARTBEAT == 0) {
            match &ids.upload {
                Some(upload) => self.show_life::<Upload>(&Upload::key_of(&ids.tenant, upload))?,
                None => self.show_life::<EtlBatch>(&EtlBatch::key_of(&ids.tenant, &ids.batch))?,
            }
        }
        Ok(outcome)
    }

    /// Renews the record's item of open work, as a change to the record would.
    fn show_life<R: Record>(&self, key: &Key) -> Result<()> {
        self.services.registry.transact(|transaction| {
            if let Some(record) = transaction.get::<R>(key)? {
                record.on_put(Some(&record), transaction);
            }
            Ok(())
        })
    }

    pub fn record_failure(&self, failure: &Failure) -> Result<()> {
        let fault = Fault {
            stage: failure.stage,
            error: failure.error.error.clone(),
            message: shortened(&cause_of(&failure.error), 2000),
            failed_at_utc: self.services.now(),
        };
        match Self::ids(&failure.message) {
            _ if self.is_purged(&failure.message.key)? => Ok(()),
            Ok(Ids { upload: Some(_), .. }) => self.onboarding.record_failure(&failure.message.key, &fault),
            Ok(_) => self.etl.record_failure(failure, &fault),
            // An execution that was started with a wrong key has no record to carry the fault.
            Err(_) => Ok(()),
        }
    }
}

/// Step Functions wraps a function's own message in JSON.
fn cause_of(caught: &Caught) -> String {
    let cause = caught.cause.clone().unwrap_or_default();
    let wrapped = serde_json::from_str::<Value>(&cause).ok();
    wrapped.and_then(|wrapped| Some(wrapped["errorMessage"].as_str()?.to_owned())).unwrap_or(cause)
}
