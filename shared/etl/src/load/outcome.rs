//! Writes how a load ended to the batch's record.

use fleet_model::Status;
use fleet_model::names::shortened;
use fleet_model::stage::{Run, Stage};
use fleet_store::{Error, Result};
use serde_json::json;

use super::context::Load;
use super::exports::is_exported;
use super::submission::{Loaded, Submission};
use crate::contracts::shape_of;
use crate::plan::LedgerSnapshot;
use crate::{Failure, Progress, batches};

const MAX_WAREHOUSE_ERROR_LENGTH: usize = 2000;

pub(super) fn loaded_as(load: &Load, snapshot: &LedgerSnapshot) -> Loaded {
    Loaded {
        strategy: shape_of(&snapshot.contracts).rule.strategy,
        is_live: snapshot.entries.iter().any(|entry| entry.id == load.entry.id && entry.live),
        is_exported: is_exported(load, snapshot),
    }
}

/// Records the load's request as fulfilled.
pub(super) fn record_success(load: &Load, loaded: &Loaded) -> Result<()> {
    let entity = &load.package.route.entity;
    let details = json!({
        "entity": entity,
        "staging_table": load.entry.staging_table,
        "load_strategy": loaded.strategy,
        "live": loaded.is_live,
    });

    let mut artifacts = Vec::new();
    if loaded.is_exported {
        artifacts.push(load.package.batch.curated(entity));
    }

    let run = Run::begin(Stage::LoadWarehouse, load.state.started_at).with_results(artifacts, details);
    batches::record_stage(load.etl, load.package, run, |record| {
        record.status = Status::StandardEtlSucceeded;
        record.fulfilled = record.fulfilled.max(load.state.request);
        if record.retraction.is_none() {
            record.retraction = load.retraction.clone();
        }
        record.fault = None;
        record.warehouse_error = None;
    })
}

/// Records why the submission failed, and returns the error with which the stage must fail.
///
/// The warehouse's own message may quote a cell's value. So it goes to the batch's record and not into the
/// error, which ends up in the execution's history.
pub(super) fn give_up(load: &Load, submission: &Submission) -> Result<Error> {
    let progress = load.warehouse.poll(&submission.ticket)?;
    let cause = match &progress {
        Progress::Failed(
            Failure::Statement(cause) | Failure::Transient(cause) | Failure::Unavailable(cause),
        ) => cause.as_str(),
        _ => "the tenant's database could not be created",
    };
    batches::update(load.etl, &load.package.batch, |record| {
        record.warehouse_error = Some(shortened(cause, MAX_WAREHOUSE_ERROR_LENGTH));
    })?;

    let ticket = &submission.ticket;
    let message =
        format!("the warehouse did not run statement {ticket}; `fleet status --upload` shows its answer");
    match progress {
        Progress::Failed(Failure::Transient(_) | Failure::Unavailable(_)) => Ok(Error::Outage(message)),
        _ => Ok(Error::Fault(message)),
    }
}
