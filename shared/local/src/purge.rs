//! Purges a tenant, including its traces in the files that only an embedded home has.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_store::Result;
use fleet_store::records::Tombstone;

use crate::home::Home;

/// Waits until no work is under way in the home, and then removes all that it holds of the tenant.
pub fn purge(home: &Home, tenant: &TenantId, actor: &Actor) -> Result<Tombstone> {
    let _lock = home.locks.lock_home_exclusive()?;
    let tombstone = fleet_service::purge::purge(&home.fleet, tenant, actor)?;

    home.folder.scratch.remove_abandoned()?;
    home.locks.remove_tenant_files()?;
    home.notices.erase_tenant(tenant, &home.folder.scratch)?;
    home.queue.erase_tenant(tenant)?;
    Ok(tombstone)
}
