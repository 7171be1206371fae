//! Sees to a package that has landed and has no verdict: restarts its check, or refuses it for lack of a manifest.

use fleet_model::ReasonCode::MissingUploadManifest;
use fleet_model::paths;
use fleet_pipeline::{landing, quarantine, trigger};
use fleet_store::records::{ApiUpload, PendingPackage, Tombstone, Upload};
use fleet_store::{Cause, Record, Result};
use jiff::SignedDuration;

use super::sweeper::Sweeper;
use crate::withdrawals::{Withdrawal, withdraw_if_incomplete};

const MANIFEST_WAIT: SignedDuration = SignedDuration::from_hours(24);

pub(super) fn sweep_item(sweeper: &mut Sweeper, pending: &PendingPackage) -> Result<()> {
    let fleet = sweeper.fleet;
    let package = &pending.landing;
    if !sweeper.is_stalled(pending.since) || Tombstone::exists(fleet.registry(), &package.tenant_id)? {
        return Ok(());
    }
    if fleet.objects().head(&package.manifest())?.is_some() {
        return restart_check(sweeper, pending);
    }
    if sweeper.now.duration_since(pending.since) >= MANIFEST_WAIT {
        give_up_on_manifest(sweeper, pending)?;
    }
    Ok(())
}

fn name_of(pending: &PendingPackage) -> String {
    format!("{}/{}", pending.landing.tenant_id, pending.landing.upload_id)
}

fn restart_check(sweeper: &mut Sweeper, pending: &PendingPackage) -> Result<()> {
    let now = sweeper.now;
    let retries_faults = sweeper.options.retries_faults;
    let restarted =
        sweeper.count_restart(name_of(pending), &pending.key(), |latest: &mut PendingPackage| {
            latest.since = now;
            let needs_restart = retries_faults || latest.fault.is_none();
            needs_restart.then_some(&mut latest.restarts)
        })?;
    if let Some(restarted) = restarted {
        let cause = Cause::Restart { count: restarted.restarts, at: now };
        landing::start(sweeper.fleet.services(), &pending.landing, cause)?;
    }
    Ok(())
}

fn give_up_on_manifest(sweeper: &mut Sweeper, pending: &PendingPackage) -> Result<()> {
    let fleet = sweeper.fleet;
    let package = &pending.landing;
    // There is nothing to refuse if the package has become an upload, or if its files have been removed.
    let holder: Option<Upload> = fleet.registry().get(&Upload::key_at(package))?;
    let is_upload = holder.is_some_and(|upload| upload.landing == *package);
    if is_upload || fleet.objects().first(&package.root(), 1)?.is_empty() {
        return fleet.registry().delete(&pending.key());
    }

    // A customer who has looked at a file and left it has made no mistake, and so is not told of one.
    let started = ApiUpload::find(fleet.registry(), &package.tenant_id, &package.upload_id)?;
    let was_left = started.is_some_and(|started| {
        started.landing == *package && (started.preview.is_some() || started.is_withdrawn)
    });
    if was_left && withdraw_if_incomplete(fleet, &package.tenant_id, &package.upload_id)? == Withdrawal::Done
    {
        return fleet.registry().delete(&pending.key());
    }

    let refusal = MissingUploadManifest.because(format!(
        "Files arrived more than a day ago, but {} never did. Upload it, and the package is processed.",
        paths::UPLOAD_MANIFEST
    ));
    quarantine::refuse_unclaimed(fleet.services(), package, refusal, package.quarantine_apart())?;
    sweeper.swept.missing_manifests.push(name_of(pending));
    // The refusal removes the package's note, which a manifest that landed just now would need.
    trigger(fleet.pipeline(), &package.manifest())?;
    Ok(())
}
