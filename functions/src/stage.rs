//! The handler of every function that is a stage.

use std::time::Instant;

use fleet_model::stage::{Message, Outcome, Stage};
use fleet_model::{BatchId, UploadId};
use fleet_pipeline::{Ids, run_stage};
use fleet_store::records::BatchClaim;
use fleet_store::{Registry, Result};

use crate::function::{Exit, Function, serve};
use crate::metrics::Unit;

pub fn serve_stage(stage: Stage) -> Exit {
    serve(move |function, message: Message| handle(function, stage, &message))
}

fn handle(function: &Function, stage: Stage, message: &Message) -> Result<Outcome> {
    let started = Instant::now();
    let ids = Ids::of(message)?;
    let upload = upload_for_log(&function.pipeline.services.registry, &ids).map(|upload| upload.to_string());
    let batch = ids.batch.as_ref().map(BatchId::as_str);
    let _span = tracing::info_span!("stage", %stage, tenant = %ids.tenant, upload, batch).entered();

    let outcome = run_stage(&function.pipeline, stage, message)
        .inspect_err(|error| tracing::error!(%error, "failed"))?;
    let milliseconds = started.elapsed().as_millis() as u64;
    let stored = serde_json::json!(outcome);
    tracing::info!(
        outcome = stored["outcome"].as_str(),
        reason_code = stored["reason_code"].as_str(),
        milliseconds,
        "ended"
    );

    let metrics = &function.metrics;
    match outcome {
        // A stage that waits has not done its work yet, so its time would only pull the figures down.
        Outcome::Wait { .. } => return Ok(outcome),
        Outcome::Refuse { .. } => metrics.count("UploadsRefused", 1),
        Outcome::Park => metrics.count("UploadsParked", 1),
        Outcome::Continue { .. } | Outcome::Done => {}
    }
    metrics.of_stage(stage, "StageMilliseconds", milliseconds, Unit::Milliseconds);
    Ok(outcome)
}

/// A key in raw names no upload, so the registry is asked. A failure of that only leaves the log without the id.
fn upload_for_log(registry: &Registry, ids: &Ids) -> Option<UploadId> {
    if ids.upload.is_some() {
        return ids.upload.clone();
    }
    let claim: Option<BatchClaim> =
        registry.get(&BatchClaim::key_of(&ids.tenant, ids.batch.as_ref()?)).ok()?;
    claim.map(|claim| claim.upload_id)
}
