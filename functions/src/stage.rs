//! The handler of every function that is a stage.

use std::time::Instant;

use fleet_model::stage::{Message, Outcome, Stage};
use fleet_pipeline::Pipeline;
use fleet_store::Result;
use fleet_store::records::BatchClaim;

use crate::{Exit, Function, Unit, serve};

pub fn serve_stage(stage: Stage) -> Exit {
    serve(move |function, message: Message| handle(function, stage, &message))
}

fn handle(function: &Function, stage: Stage, message: &Message) -> Result<Outcome> {
    let (Function { pipeline, metrics, .. }, started, ids) =
        (function, Instant::now(), Pipeline::ids(message)?);
    let claim =
        || pipeline.services.registry.get::<BatchClaim>(&BatchClaim::key_of(&ids.tenant, &ids.batch)).ok()?;
    let upload = ids.upload.clone().or_else(|| Some(claim()?.upload_id)).map(|upload| upload.to_string());
    let _span =
        tracing::info_span!("stage", %stage, tenant = %ids.tenant, upload, batch = %ids.batch).entered();
    let outcome =
        pipeline.run_stage(stage, message).inspect_err(|error| tracing::error!(%error, "failed"))?;
    let milliseconds = started.elapsed().as_millis() as u64;
    let shown = serde_json::json!(outcome);
    tracing::info!(
        outcome = shown["outcome"].as_str(),
        reason_code = shown["reason_code"].as_str(),
        milliseconds,
        "ended"
    );
    match outcome {
        Outcome::Wait { .. } => return Ok(outcome),
        Outcome::Refuse { .. } => metrics.count("UploadsRefused", 1),
        Outcome::Park => metrics.count("UploadsParked", 1),
        Outcome::Continue { .. } | Outcome::Done => {}
    }
    metrics.of_stage(stage, "StageMilliseconds", milliseconds, Unit::Milliseconds);
    Ok(outcome)
}
