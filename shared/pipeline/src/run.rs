//! Runs one stage for one message, with what every stage shares: the purge check, admission, and heartbeats.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fleet_model::stage::{Message, Outcome, Stage};
use fleet_store::records::{EtlBatch, Upload};
use fleet_store::{Error, Key, Record, Registry, Result};
use serde_json::Value;

use crate::ids::{Ids, is_purged};
use crate::pipeline::Pipeline;
use crate::{admission, stages};

/// A wait is at most a minute, so a waiting execution has a heartbeat well before it would count as stalled.
const WAITS_PER_HEARTBEAT: u32 = 10;

pub fn run_stage(pipeline: &Pipeline, stage: Stage, message: &Message) -> Result<Outcome> {
    let services = &pipeline.services;
    let ids = Ids::of(message)?;
    if is_purged(&services.registry, &message.key)? {
        return Ok(Outcome::Done);
    }

    let run = || run_catching_panics(pipeline, stage, message);
    let outcome = if let Some(batch) = ids.batch.as_ref().filter(|_| reads_rows(stage)) {
        let holder = format!("{batch} {stage}");
        admission::run_in_slot(services, &ids.tenant, &holder, run)?
            .unwrap_or_else(|| message.wait(Value::Null))
    } else {
        run()?
    };

    if let Outcome::Wait { message, .. } = &outcome
        && message.waits % WAITS_PER_HEARTBEAT == 0
    {
        match (&ids.upload, &ids.batch) {
            (Some(upload), _) => {
                heartbeat::<Upload>(&services.registry, &Upload::key_of(&ids.tenant, upload))?
            }
            (None, Some(batch)) => {
                heartbeat::<EtlBatch>(&services.registry, &EtlBatch::key_of(&ids.tenant, batch))?
            }
            (None, None) => {}
        }
    }
    Ok(outcome)
}

fn reads_rows(stage: Stage) -> bool {
    matches!(stage, Stage::Profile | Stage::Validate | Stage::ConvertToParquet)
}

/// A panic's own message may quote a cell, so it goes to the log and not to execution history.
fn run_catching_panics(pipeline: &Pipeline, stage: Stage, message: &Message) -> Result<Outcome> {
    match catch_unwind(AssertUnwindSafe(|| stages::run(pipeline, stage, message))) {
        Ok(result) => result,
        Err(_) => Err(Error::Fault(format!("Fleet panicked in {stage}; its log says where"))),
    }
}

/// Renews the record's item of open work, as a change to the record would.
fn heartbeat<R: Record>(registry: &Registry, key: &Key) -> Result<()> {
    registry.transact(|transaction| {
        if let Some(record) = transaction.get::<R>(key)? {
            record.on_put(Some(&record), transaction);
        }
        Ok(())
    })
}
