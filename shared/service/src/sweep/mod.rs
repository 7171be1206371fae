//! Picks up whatever a crash or a lost event left behind.
//!
//! Invariants:
//! - A routine sweep reads only open work and pending files and packages, so its cost does not grow with history.
//! - A restart is counted in the record before its execution starts, and the count is part of that execution's
//!   name. After three restarts the work is left for an operator.
//! - Trouble with one item is reported, and stops nothing else. A failure to list the work ends the sweep.

mod full;
mod open_work;
mod pending_files;
mod pending_packages;
mod sweeper;

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{OpenWork, PendingFile, PendingPackage, Stray, Tenant};

use crate::fleet::Fleet;
use crate::{overdue, purge, recent_refusals};
use sweeper::Sweeper;

pub use sweeper::{Sweep, Swept, USUAL_PATIENCE};

const MAX_STRAYS_LISTED: usize = 100;

pub fn sweep(fleet: &Fleet, options: Sweep) -> Result<Swept> {
    sweep_where(fleet, options, &mut |_| Ok(true))
}

/// Leaves alone the work of any tenant for which `may_restart` is false. That is asked before each item.
pub fn sweep_where(
    fleet: &Fleet,
    options: Sweep,
    may_restart: &mut dyn FnMut(&TenantId) -> Result<bool>,
) -> Result<Swept> {
    let registry = fleet.registry();
    let mut sweeper = Sweeper::new(fleet, options);
    match options.listing_time {
        Some(time) => sweeper.attempt("the full sweep", |sweeper| full::list_for(sweeper, time)),
        None if options.full => full::list_all(&mut sweeper)?,
        None => {}
    }
    for tenant in Tenant::all(registry)? {
        let id = &tenant.tenant_id;
        sweeper.attempt(id, |sweeper| {
            for dataset in overdue::raise_events(registry, &tenant)? {
                sweeper.swept.overdue_datasets.push(format!("{id}/{dataset}"));
            }
            Ok(())
        });
        for open in registry.all::<OpenWork>(&OpenWork::all_of(id))? {
            sweeper.attempt(id, |sweeper| {
                if may_restart(id)? { open_work::sweep_item(sweeper, &open) } else { Ok(()) }
            });
        }
    }
    for pending in registry.all::<PendingPackage>(&PendingPackage::all())? {
        let id = &pending.landing.tenant_id;
        sweeper.attempt(id, |sweeper| {
            if may_restart(id)? { pending_packages::sweep_item(sweeper, &pending) } else { Ok(()) }
        });
    }
    let mut files: Vec<PendingFile> = registry.all(&PendingFile::all_of(None))?;
    files.sort_by_key(|file| file.object.modified);
    for file in files {
        let id = &file.tenant_id;
        sweeper.attempt(id, |sweeper| {
            if may_restart(id)? { pending_files::sweep_item(sweeper, &file) } else { Ok(()) }
        });
    }

    recent_refusals::forget_old(registry)?;
    Ok(Swept { unfinished_purges: purge::confirm_all(fleet)?, ..sweeper.swept })
}

/// Gives a line for each of the first objects that lie in landing but in no package, or in nobody's inbox.
pub fn strays(fleet: &Fleet) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for stray in fleet.registry().first(&Stray::all(), MAX_STRAYS_LISTED, |_: &Stray| true)? {
        if fleet.objects().head(&stray.key)?.is_some() {
            lines.push(format!("{}: {}", stray.key, stray.problem));
        }
    }
    Ok(lines)
}
