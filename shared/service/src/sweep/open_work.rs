//! Sees to one item of open work: an upload, a batch, a version that is not yet announced, or a rebuild.

use fleet_model::paths::SchemaKey;
use fleet_model::{BatchId, TenantId, UploadId};
use fleet_pipeline::{landing, quarantine};
use fleet_schemas::{announce, follow_up, versions};
use fleet_store::records::{EtlBatch, OpenWork, SchemaStatus, SchemaVersion, Upload, Work, WorkState};
use fleet_store::{Cause, Result};
use jiff::Timestamp;

use super::sweeper::Sweeper;

pub(super) fn sweep_item(sweeper: &mut Sweeper, open: &OpenWork) -> Result<()> {
    let fleet = sweeper.fleet;
    let tenant = &open.tenant_id;
    if matches!(open.work, Work::Upload(_) | Work::Batch(_)) && open.state != WorkState::Resting {
        sweeper.swept.open += 1;
    }
    match (&open.work, &open.state) {
        (Work::Schema(id), _) => {
            announce::announce(fleet.services(), id)?;
            follow_up::finish(fleet.services(), id)
        }
        (Work::Upload(upload), WorkState::Parked(version)) => see_to_parked(sweeper, open, upload, version),
        (Work::Upload(upload), WorkState::Held) => {
            if has_waited_too_long(sweeper, open.since) {
                sweeper.swept.overdue_approvals.push(format!("{tenant}/{upload}"));
            }
            Ok(())
        }
        (Work::Batch(batch), WorkState::Resting) if fleet.has_warehouse() => {
            restart_batch(sweeper, tenant, batch)
        }
        (Work::Batch(_), WorkState::Resting) => Ok(()),
        _ if !sweeper.is_stalled(open.since) => Ok(()),
        (Work::Upload(upload), _) => restart_upload(sweeper, tenant, upload),
        (Work::Batch(batch), _) => restart_batch(sweeper, tenant, batch),
        (Work::Rebuild(_), _) => fleet_etl::rebuild::finish_rebuild(fleet.etl(), open),
    }
}

fn has_waited_too_long(sweeper: &Sweeper, since: Timestamp) -> bool {
    sweeper.now.duration_since(since) >= sweeper.fleet.services().settings.approval_alarm
}

/// An upload that is still parked after the decision has missed its release, or the released execution has died.
fn see_to_parked(sweeper: &mut Sweeper, open: &OpenWork, upload_id: &UploadId, id: &SchemaKey) -> Result<()> {
    let Some(version) = read_version_once(sweeper, id)? else { return Ok(()) };
    if version.status == SchemaStatus::Pending {
        return Ok(());
    }
    let decided_at = version.audit.last().map_or(open.since, |audit| audit.at_utc);
    if sweeper.is_stalled(decided_at.max(open.since)) {
        return restart_upload(sweeper, &id.tenant_id, upload_id);
    }
    let upload = Upload::require(sweeper.fleet.registry(), &id.tenant_id, upload_id)?;
    announce::release(sweeper.fleet.services(), &upload, &version)
}

/// The first read also reports a version that has been pending for too long.
fn read_version_once(sweeper: &mut Sweeper, id: &SchemaKey) -> Result<Option<SchemaVersion>> {
    let name = format!("{}/{}/{}", id.tenant_id, id.dataset, id.schema_version);
    if let Some(known) = sweeper.versions.get(&name) {
        return Ok(known.clone());
    }
    let version = versions::find(sweeper.fleet.registry(), id)?;
    if let Some(version) = &version
        && version.status == SchemaStatus::Pending
        && has_waited_too_long(sweeper, version.created_at_utc)
    {
        sweeper.swept.overdue_approvals.push(name.clone());
    }
    sweeper.versions.insert(name, version.clone());
    Ok(version)
}

fn restart_upload(sweeper: &mut Sweeper, tenant: &TenantId, id: &UploadId) -> Result<()> {
    let services = sweeper.fleet.services();
    // The upload may be open only because its refusal has not been filed.
    quarantine::file_refusal(services, &Upload::require(&services.registry, tenant, id)?.landing)?;

    let retries_faults = sweeper.options.retries_faults;
    let restarted = sweeper.count_restart(
        format!("{tenant}/{id}"),
        &Upload::key_of(tenant, id),
        |upload: &mut Upload| {
            let needs_restart = upload.status.is_undecided() && (retries_faults || upload.fault.is_none());
            needs_restart.then_some(&mut upload.restarts)
        },
    )?;
    if let Some(upload) = restarted {
        landing::start(
            services,
            &upload.landing,
            Cause::Restart { count: upload.restarts, at: sweeper.now },
        )?;
    }
    Ok(())
}

fn restart_batch(sweeper: &mut Sweeper, tenant: &TenantId, id: &BatchId) -> Result<()> {
    let retries_faults = sweeper.options.retries_faults;
    let restarted = sweeper.count_restart(
        format!("{tenant}/{id}"),
        &EtlBatch::key_of(tenant, id),
        |batch: &mut EtlBatch| {
            if batch.resting {
                batch.request(None);
            }
            let needs_restart = !batch.is_settled() && (retries_faults || batch.fault.is_none());
            needs_restart.then_some(&mut batch.restarts)
        },
    )?;
    if let Some(batch) = restarted {
        fleet_etl::batches::start(sweeper.fleet.services(), &batch)?;
    }
    Ok(())
}
