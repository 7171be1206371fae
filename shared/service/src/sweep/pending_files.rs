//! Sees to a file in the inbox that has no package: offers it to the datasets again, or restarts its intake.

use fleet_pipeline::{Triggered, inbox};
use fleet_store::records::{PendingFile, Tombstone};
use fleet_store::{Cause, Record, Result};

use super::sweeper::Sweeper;

pub(super) fn sweep_item(sweeper: &mut Sweeper, file: &PendingFile) -> Result<()> {
    let fleet = sweeper.fleet;
    let key = &file.object.key;
    if Tombstone::exists(fleet.registry(), &file.tenant_id)? {
        return Ok(());
    }
    if file.problem.is_some() {
        if inbox::notice(fleet.services(), key)? == Triggered::Unmatched {
            sweeper.swept.unmatched_files.push(key.clone());
        }
        return Ok(());
    }
    if !sweeper.is_stalled(file.since) {
        return Ok(());
    }
    if fleet.objects().head(key)?.is_some_and(|object| !fleet.objects().is_whole(&object)) {
        return Ok(());
    }

    let now = sweeper.now;
    let retries_faults = sweeper.options.retries_faults;
    let restarted = sweeper.count_restart(key.clone(), &file.key(), |latest: &mut PendingFile| {
        latest.since = now;
        let needs_restart = retries_faults || latest.fault.is_none();
        needs_restart.then_some(&mut latest.restarts)
    })?;
    if let Some(restarted) = restarted {
        inbox::start(fleet.services(), key, Cause::Restart { count: restarted.restarts, at: now })?;
    }
    Ok(())
}
