//! Rebuilds a tenant's warehouse while none of the tenant's executions runs.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_store::Result;

use crate::home::Home;
use crate::locks::WorkKind;

/// Holds the tenant's lock meanwhile, so that a damaged database can be replaced while no load is using it.
pub fn rebuild(home: &Home, tenant: &TenantId, actor: &Actor) -> Result<usize> {
    let _lock = home.locks.lock_tenant(WorkKind::Executions, tenant)?;
    fleet_service::warehouse::rebuild(&home.fleet, tenant, actor)
}
