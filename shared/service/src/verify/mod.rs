//! Audits tenants: the registry, the bucket and the warehouse must tell the same story. Nothing is changed.

mod packages;
mod uploads;
mod verifier;

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{Remains, SchemaVersion, Tenant, Tombstone, UnclaimedRefusal, Upload};

use crate::fleet::Fleet;
use crate::{purge, tenants, versions};
use verifier::Verifier;

pub use verifier::Verified;

/// Who is to be audited.
pub struct Subjects {
    pub tenants: Vec<Tenant>,
    pub purged: Vec<Tombstone>,
}

/// One tenant, which may be a purged one, or else all.
pub fn subjects(fleet: &Fleet, only: Option<&TenantId>) -> Result<Subjects> {
    let mut purged: Vec<Tombstone> = fleet.registry().all(&Tombstone::all())?;
    purged.retain(|tombstone| only.is_none_or(|id| *id == tombstone.tenant.tenant_id));
    let names_purged_tenant = only.is_some() && !purged.is_empty();
    let tenants = if names_purged_tenant { Vec::new() } else { tenants::one_or_all(fleet, only)? };
    Ok(Subjects { tenants, purged })
}

/// Adds what it finds to `found`.
pub fn tenant(fleet: &Fleet, tenant: &Tenant, found: &mut Verified) -> Result<()> {
    let registry = fleet.registry();
    let id = &tenant.tenant_id;
    let mut verifier = Verifier { fleet, tenant, found };
    registry.each(&SchemaVersion::all_of(id, None), |version: SchemaVersion| {
        verifier.note_fault(versions::contract(fleet, &version))?;
        Ok(())
    })?;
    registry.each(&Upload::all_of(id), |upload: Upload| uploads::check_upload(&mut verifier, &upload))?;
    registry.each(&UnclaimedRefusal::all_of(id, None), |unclaimed: UnclaimedRefusal| {
        uploads::check_reason(&mut verifier, &unclaimed.quarantine, unclaimed.refusal.code, unclaimed.at)
    })?;
    packages::check_raw_and_warehouse(&mut verifier)
}

/// Adds a mismatch to `found` if anything is left of the purged tenant.
pub fn purged_tenant(fleet: &Fleet, tombstone: &Tombstone, found: &mut Verified) -> Result<()> {
    let left = purge::count_remains(fleet, tombstone)?;
    if left != Remains::default() || tombstone.finished_at.is_none() {
        found.mismatches.push(format!(
            "{}: its purge must be run again (left: object versions {}, registry items {}, databases {})",
            tombstone.tenant.tenant_id, left.object_versions, left.registry_items, left.databases
        ));
    }
    Ok(())
}
