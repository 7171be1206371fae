//! The scheduled sweep. It reports every count each time, so that silence is an alarm of its own.

use fleet_functions::{Exit, Function, serve};
use fleet_pipeline::{Sweep, Swept};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use jiff::SignedDuration;

/// By then, the table's stream would have brought the event to the notify function.
const MISSED_EVENT: SignedDuration = SignedDuration::from_mins(15);

#[derive(serde::Deserialize)]
struct Request {
    #[serde(default)]
    full: bool,
}

fn main() -> Exit {
    serve(handle)
}

fn handle(function: &Function, request: Request) -> Result<Swept> {
    let Function { pipeline, metrics, deployment } = function;
    let swept = pipeline.sweep(Sweep { full: request.full, ..Sweep::default() })?;
    metrics.count("OpenUploads", swept.open as usize);
    metrics.count("RestartedUploads", swept.restarted.len());
    metrics.count("StalledUploads", swept.stalled.len() + swept.errors.len() + swept.unfinished_purges.len());
    metrics.count("OverdueDatasets", swept.overdue_datasets.len());
    metrics.count("OverdueApprovals", swept.overdue_approvals.len());
    metrics.count("MissingManifests", swept.missing_manifests.len());
    tracing::info!(?swept);
    let notices = deployment.notices()?;
    for tenant in Tenant::all(&pipeline.services.registry)? {
        pipeline.send_events(&tenant.tenant_id, &*notices, MISSED_EVENT)?;
        pipeline.deliver(&tenant.tenant_id, &*notices, false)?;
    }
    swept.errors.first().cloned().map_or(Ok(swept), |error| Err(Error::Outage(error)))
}
