//! Runs the previews that customers have asked for.

use fleet_model::TenantId;
use fleet_store::records::{ApiUpload, PreviewJob};
use fleet_store::{Key, Record, Result};

use super::look;
use super::requests::{edits_of, is_overdue};
use crate::fleet::Fleet;

/// Runs each of the tenant's jobs.
pub fn run_requested(fleet: &Fleet, tenant: &TenantId) -> Result<()> {
    for job in fleet.registry().all::<PreviewJob>(&PreviewJob::all_of(tenant))? {
        run(fleet, &job.key())?;
    }
    Ok(())
}

/// The job at `key` is removed even if it fails. Its customer is then told so, and can ask again.
pub fn run(fleet: &Fleet, key: &Key) -> Result<()> {
    let Some(job) = fleet.registry().get::<PreviewJob>(key)? else { return Ok(()) };
    let result = store_look(fleet, &job);
    fleet.registry().delete(key)?;
    result
}

fn store_look(fleet: &Fleet, job: &PreviewJob) -> Result<()> {
    let Some(upload) = ApiUpload::find(fleet.registry(), &job.tenant_id, &job.upload_id)? else {
        return Ok(());
    };
    let Some(request) = &upload.preview else { return Ok(()) };
    if request.id != job.preview_id || upload.is_withdrawn || is_overdue(fleet, request) {
        return Ok(());
    }
    let look = look::at(fleet, &upload, edits_of(fleet, &upload, request)?)?;
    // The tenant may have been purged while the file was read.
    if ApiUpload::find(fleet.registry(), &job.tenant_id, &job.upload_id)?.is_none() {
        return Ok(());
    }
    fleet.objects().put_json(&upload.landing.preview(&request.id), &look)
}
