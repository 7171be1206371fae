//! Runs uploads and batches again.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_pipeline::landing;
use fleet_schemas::resends;
use fleet_store::records::{Tenant, UnclaimedRefusal, Upload};
use fleet_store::{Cause, Record, Result};

use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::targets::Target;

pub use fleet_schemas::resends::Resend;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReplayFrom {
    /// A refused upload is judged afresh, and any other goes on from where it is.
    Landing,
    /// A published batch is converted and loaded again.
    Raw,
}

/// The error says why the target cannot be replayed from there.
pub fn check(target: &Target, from: ReplayFrom) -> Result<()> {
    if let Some(upload) = target.as_upload() {
        upload.require_not_withdrawn()?;
    }
    if from == ReplayFrom::Raw {
        target.require_package_in_raw()?;
    }
    Ok(())
}

/// All of a tenant's that the filter picks, and that can be replayed from there.
pub fn select(fleet: &Fleet, tenant: &TenantId, filter: &Filter, from: ReplayFrom) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    filter.for_each(fleet, tenant, |target| {
        if check(&target, from).is_ok() {
            targets.push(target);
        }
        Ok(())
    })?;
    Ok(targets)
}

/// Of targets that are about to be replayed together, finds the refused ones that have been sent again.
pub fn resends(fleet: &Fleet, tenant: &TenantId, targets: &[Target]) -> Result<Vec<Resend>> {
    let mut files = Vec::new();
    for target in targets.iter().filter(|target| target.status().is_refused()) {
        let file = match target {
            Target::Upload(upload) => resends::file_of_upload(fleet.services(), upload)?,
            Target::UnclaimedRefusal(unclaimed) => {
                resends::file_in_landing(fleet.objects(), &unclaimed.landing)?
            }
            Target::Batch(_) => None,
        };
        if let Some(file) = file {
            files.push(file);
        }
    }
    resends::find(fleet.registry(), tenant, &files)
}

/// Whether the target should not be replayed, because its very file has been sent again.
pub fn stays_refused(target: &Target, resends: &[Resend]) -> bool {
    let upload_id = match target {
        Target::Upload(upload) => &upload.landing.upload_id,
        Target::UnclaimedRefusal(unclaimed) => &unclaimed.landing.upload_id,
        Target::Batch(_) => return false,
    };
    target.status().is_refused() && resends.iter().any(|resend| resend.leaves_refused(upload_id))
}

/// Replays the target, and its reruns too. What is published resumes at raw, wherever it is replayed from.
pub fn replay(fleet: &Fleet, target: &Target, from: ReplayFrom, actor: &Actor) -> Result<()> {
    let audit = actor.did("replay", fleet.now());
    if let Some(upload) = target.as_upload() {
        for rerun in upload.rerun_records(fleet.registry())? {
            let rerun = Target::from(rerun);
            if check(&rerun, from).is_ok() {
                replay(fleet, &rerun, from, actor)?;
            }
        }
    }
    check(target, from)?;
    match (target.package_in_raw(), target) {
        (Some(batch), _) => fleet_etl::batches::replay(fleet.etl(), &batch, Some(&audit)),
        (None, Target::Upload(upload)) => replay_unpublished(fleet, upload, actor),
        (None, Target::UnclaimedRefusal(unclaimed)) => replay_unclaimed(fleet, unclaimed, actor),
        (None, Target::Batch(_)) => Ok(()),
    }
}

fn replay_unpublished(fleet: &Fleet, upload: &Upload, actor: &Actor) -> Result<()> {
    let unknown = || Upload::unknown(&upload.landing.tenant_id, &upload.landing.upload_id);
    let replayed = fleet.registry().transact(|transaction| {
        let mut latest: Upload = transaction.get(&upload.key())?.ok_or_else(unknown)?;
        latest.require_not_withdrawn()?;
        if latest.status.is_refused() {
            latest.reopen(transaction.now);
            latest.judged.clear();
        }
        latest.restarts = 0;
        latest.note(actor.did("replay", transaction.now));
        transaction.put(&latest);
        Ok(latest)
    })?;
    landing::start(fleet.services(), &replayed.landing, Cause::LastAction(&replayed.audit))
}

/// The package has no audit trail of its own, so the tenant's records the replay.
fn replay_unclaimed(fleet: &Fleet, unclaimed: &UnclaimedRefusal, actor: &Actor) -> Result<()> {
    let package = &unclaimed.landing;
    let now = fleet.now();
    fleet.registry().transact(|transaction| {
        if let Some(mut tenant) = transaction.get::<Tenant>(&Tenant::key_of(&package.tenant_id))? {
            tenant.note(actor.did(format!("replay {}", package.upload_id), now));
            transaction.put(&tenant);
        }
        Ok(())
    })?;
    if fleet.objects().head(&package.manifest())?.is_some() {
        landing::note_pending(fleet.registry(), package, now)?;
    }
    landing::start(fleet.services(), package, Cause::Replay { at: now })
}
