//! Has a tenant's tables granted to the roles in the settings, without waiting for their next loads.
//!
//! Only the loader owns the tables and can grant them. So this replays one batch of each entity, and its load grants.

use fleet_model::artifacts::Audit;
use fleet_store::Result;
use fleet_store::records::{GrantedRoles, Tenant};

use crate::tables::batch_of_each_entity;
use crate::{Etl, batches};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Entities {
    All,
    /// Those that are not recorded as granted to the present roles.
    Ungranted,
}

/// Starts the loads without waiting for them, and returns the names of their entities.
pub fn regrant(etl: &Etl, tenant: &Tenant, which: Entities, audit: &Audit) -> Result<Vec<String>> {
    let Some(warehouse) = etl.warehouse.as_deref() else { return Ok(Vec::new()) };
    let roles = warehouse.roles()?;
    if roles.is_empty() || !warehouse.dialect(tenant).has_roles() {
        return Ok(Vec::new());
    }

    let tenant = &tenant.tenant_id;
    let registry = &etl.services.registry;
    let mut entities = Vec::new();
    // A recent batch is the likeliest to have its load file still, which saves converting it again.
    for (entity, batch) in batch_of_each_entity(etl, tenant, |_| true)? {
        if which == Entities::All || !GrantedRoles::is_recorded(registry, tenant, &entity, &roles.digest())? {
            registry.delete(&GrantedRoles::key_of(tenant, &entity))?;
            batches::replay(etl, &batch, Some(audit))?;
            entities.push(entity);
        }
    }
    Ok(entities)
}
