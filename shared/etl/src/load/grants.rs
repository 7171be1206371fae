//! Sees to it that the roles in the settings may use what an entity already has in the warehouse.
//!
//! A table is granted in the transaction that creates it. That leaves the schemas and the ledger, and the tables
//! that are older than the present settings. A grant changes the warehouse's catalog, where concurrent changes
//! conflict, so those are granted when there is a reason and not at every load.

use fleet_model::Digest;
use fleet_store::Result;
use fleet_store::records::GrantedRoles;

use super::context::Load;
use super::submission::{Submission, Work};
use crate::plan::LedgerSnapshot;
use crate::sql::transactions::grant_transaction;

/// Submits the grants that are due, if any are.
pub(super) fn submit_due_grants(load: &Load, snapshot: &LedgerSnapshot) -> Result<Option<Submission>> {
    let roles = load.warehouse.roles()?;
    if roles.is_empty() || !load.dialect().has_roles() {
        return Ok(None);
    }

    // Without a contract, the ledger or the whole database may have been made anew since the last grants.
    let registry = &load.etl.services.registry;
    if !snapshot.contracts.is_empty()
        && GrantedRoles::is_recorded(registry, &load.tenant.tenant_id, load.entity(), &roles.digest())?
    {
        return Ok(None);
    }

    let steps = grant_transaction(load.sql(), &snapshot.contracts, &roles);
    Ok(Some(load.submit(steps, Work::Grant(roles.digest()))?))
}

pub(super) fn record_grants(load: &Load, roles: &Digest) -> Result<()> {
    load.etl.services.registry.put(&GrantedRoles {
        tenant_id: load.tenant.tenant_id.clone(),
        entity: load.entity().into(),
        roles: roles.clone(),
    })
}
