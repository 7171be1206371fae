//! Registers, finds and suspends tenants.

use fleet_etl::WarehouseAddress;
use fleet_model::artifacts::Actor;
use fleet_model::{CompanyId, TenantId, paths};
use fleet_store::records::{Company, Tenant, Tombstone, VersionsListed, WarehouseAdditions};
use fleet_store::{Error, Result, Transaction};

use crate::fleet::Fleet;

/// The tenant under which `fleet doctor` sends its canaries.
pub const CANARY: &str = "fleet-doctor";

/// Whether the tenant is Fleet's own, and so belongs in no configuration and no report.
pub fn is_canary(tenant: &Tenant) -> bool {
    tenant.tenant_id.as_str() == CANARY
}

/// Adding a tenant again changes nothing. `warehouse` names another one than the stack's, or than a home's SQLite.
pub fn add(
    fleet: &Fleet,
    company: &CompanyId,
    id: &TenantId,
    warehouse: Option<&str>,
    actor: &Actor,
) -> Result<Tenant> {
    // The registry is read last, since a tenant is in it before any of its contracts is in the bucket.
    let has_contracts =
        !fleet.objects().first(&paths::tenant_zone(paths::SCHEMAS_ZONE, company, id), 1)?.is_empty();
    if has_contracts && find(fleet, id)?.is_none() && !Tombstone::exists(fleet.registry(), id)? {
        return Err(Error::Invalid(format!(
            "The bucket has contracts of tenant {id}, which the registry has lost. `fleet recover --add-tenants` \
             registers it, with its past."
        )));
    }
    register(fleet, company, id, warehouse, actor)
}

/// Adds the tenant whatever the bucket has of it.
pub(crate) fn register(
    fleet: &Fleet,
    company: &CompanyId,
    id: &TenantId,
    warehouse: Option<&str>,
    actor: &Actor,
) -> Result<Tenant> {
    fleet.registry().transact(|transaction| {
        if transaction.get::<Tombstone>(&Tombstone::key_of(id))?.is_some() {
            return Err(Tombstone::purged_error(id));
        }
        if let Some(known) = transaction.get::<Tenant>(&Tenant::key_of(id))? {
            if known.company_id != *company {
                return Err(Error::Invalid(format!(
                    "Tenant {id} already belongs to company {}.",
                    known.company_id
                )));
            }
            if warehouse.is_some() && known.warehouse.as_deref() != warehouse {
                return Err(Error::Invalid(format!(
                    "Tenant {id} is already registered, with another warehouse."
                )));
            }
            return Ok(known);
        }
        let tenant = Tenant {
            tenant_id: id.clone(),
            company_id: company.clone(),
            warehouse: warehouse.map(str::to_owned),
            suspended: false,
            audit: vec![actor.did("add", transaction.now)],
        };
        take_place_in_warehouse(fleet, &tenant, transaction)?;
        transaction.put(&Company { company_id: company.clone() });
        transaction.put(&VersionsListed { tenant_id: id.clone() });
        transaction.put(&tenant);
        Ok(tenant)
    })
}

/// Refuses a tenant whose database the warehouse could not make, or would have no room for, since it could never load.
fn take_place_in_warehouse(fleet: &Fleet, tenant: &Tenant, transaction: &mut Transaction) -> Result<()> {
    let Some(warehouse) = fleet.etl().warehouse.as_deref() else { return Ok(()) };
    warehouse.admit(tenant)?;
    let Some(capacity) = warehouse.capacity(tenant)? else { return Ok(()) };

    // This is read before the tenants are, so that the transaction runs again if one is added in between.
    let additions: Option<WarehouseAdditions> =
        transaction.get(&WarehouseAdditions::key_of(&capacity.warehouse))?;
    let mut tenants = 0;
    for other in all(fleet)? {
        if warehouse.capacity(&other)?.is_some_and(|theirs| theirs.warehouse == capacity.warehouse) {
            tenants += 1;
        }
    }
    if tenants + capacity.other_databases >= capacity.databases {
        return Err(Error::Invalid(format!(
            "There is no room for tenant {} in {}. Redshift allows {} databases there, of which tenants take {tenants} \
             and others {}. Put the tenant on another warehouse with --warehouse, after adding that to \
             `warehouse.others` in the stack's settings.",
            tenant.tenant_id, capacity.warehouse, capacity.databases, capacity.other_databases
        )));
    }

    let count = additions.map_or(0, |additions| additions.count) + 1;
    transaction.put(&WarehouseAdditions { warehouse: capacity.warehouse, count });
    Ok(())
}

/// Checks that `text` can name a tenant's own warehouse.
pub fn check_warehouse(text: &str) -> Result<()> {
    if text != Tenant::POSTGRES && text.parse::<WarehouseAddress>().is_err() {
        // The text is not repeated, in case it is a server's address with its password.
        return Err(Error::Invalid(
            "that is not a warehouse (expected postgres, workgroup/NAME or cluster/ID)".into(),
        ));
    }
    Ok(())
}

pub fn all(fleet: &Fleet) -> Result<Vec<Tenant>> {
    Tenant::all(fleet.registry())
}

pub fn find(fleet: &Fleet, id: &TenantId) -> Result<Option<Tenant>> {
    fleet.registry().get(&Tenant::key_of(id))
}

/// The error says whether the tenant is unknown or has been purged.
pub fn require(fleet: &Fleet, id: &TenantId) -> Result<Tenant> {
    Tenant::require(fleet.registry(), id)
}

/// The one tenant that is named, or else all of them.
pub fn one_or_all(fleet: &Fleet, id: Option<&TenantId>) -> Result<Vec<Tenant>> {
    match id {
        Some(id) => Ok(vec![require(fleet, id)?]),
        None => all(fleet),
    }
}

/// Where the tenant sends its packages.
pub fn landing_url(fleet: &Fleet, tenant: &Tenant) -> String {
    fleet.url(&paths::tenant_zone(paths::LANDING_ZONE, &tenant.company_id, &tenant.tenant_id))
}

/// Turns the tenant's new uploads away. Those that were already accepted go on.
pub fn suspend(fleet: &Fleet, id: &TenantId, actor: &Actor) -> Result<Tenant> {
    set_suspended(fleet, id, true, actor)
}

pub fn resume(fleet: &Fleet, id: &TenantId, actor: &Actor) -> Result<Tenant> {
    set_suspended(fleet, id, false, actor)
}

/// Adds something that was done to all of the tenant's data to its audit record.
pub fn note(fleet: &Fleet, id: &TenantId, action: &str, actor: &Actor) -> Result<()> {
    fleet.registry().transact(|transaction| {
        let mut tenant: Tenant = transaction.get(&Tenant::key_of(id))?.ok_or_else(|| Tenant::unknown(id))?;
        tenant.note(actor.did(action, transaction.now));
        transaction.put(&tenant);
        Ok(())
    })
}

fn set_suspended(fleet: &Fleet, id: &TenantId, suspended: bool, actor: &Actor) -> Result<Tenant> {
    fleet.registry().transact(|transaction| {
        let mut tenant: Tenant = transaction.get(&Tenant::key_of(id))?.ok_or_else(|| Tenant::unknown(id))?;
        if tenant.suspended != suspended {
            tenant.suspended = suspended;
            tenant.note(actor.did(if suspended { "suspend" } else { "resume" }, transaction.now));
            transaction.put(&tenant);
        }
        Ok(tenant)
    })
}
