//! Finds all that is a tenant's in the bucket, the registry and the warehouse, to count it or to remove it.

use std::collections::BTreeSet;

use fleet_model::{CompanyId, TenantId, paths};
use fleet_store::records::{
    CurrentModel, LearntNames, ListEntry, PendingFile, PendingPackage, RecentRefusal, Remains, Stray,
    TENANT_PARTITIONS, Tenant, Tombstone, UnclaimedRefusal,
};
use fleet_store::{Key, Record, Registry, Result};

use crate::fleet::Fleet;

/// A DynamoDB transaction takes at most 100 items.
const DELETED_AT_ONCE: usize = 50;

/// The tenant's own company, and any other under whose prefix a package or a file came with the tenant's id.
pub(super) fn companies_of(registry: &Registry, tenant: &Tenant) -> Result<Vec<CompanyId>> {
    let mut companies = BTreeSet::from([tenant.company_id.clone()]);
    for unclaimed in registry.all::<UnclaimedRefusal>(&UnclaimedRefusal::all_of(&tenant.tenant_id, None))? {
        companies.insert(unclaimed.landing.company_id);
    }
    for pending in registry.all::<PendingPackage>(&PendingPackage::all())? {
        if pending.landing.tenant_id == tenant.tenant_id {
            companies.insert(pending.landing.company_id);
        }
    }
    for file in registry.all::<PendingFile>(&PendingFile::all_of(Some(&tenant.tenant_id)))? {
        if let Ok(place) = paths::InboxKey::parse(&file.object.key) {
            companies.insert(place.company_id);
        }
    }
    Ok(companies.into_iter().collect())
}

pub fn count(fleet: &Fleet, tombstone: &Tombstone) -> Result<Remains> {
    let databases = count_databases(fleet, &tombstone.tenant)?;
    Ok(Remains { databases, ..count_in_store(fleet, tombstone)? })
}

/// Counts in the bucket and the registry alone, and asks the warehouse nothing.
pub(super) fn count_in_store(fleet: &Fleet, tombstone: &Tombstone) -> Result<Remains> {
    let mut object_versions = 0;
    for prefix in bucket_prefixes(tombstone) {
        object_versions += fleet.objects().count_versions(&prefix)?;
    }
    let registry_items = registry_keys(fleet.registry(), &tombstone.tenant.tenant_id)?.len() as u64;
    Ok(Remains { object_versions, registry_items, databases: 0 })
}

/// Objects go first, so that a load that is under way has nothing left to load. Returns what was removed.
pub(super) fn remove(fleet: &Fleet, tombstone: &Tombstone) -> Result<Remains> {
    let mut object_versions = 0;
    for prefix in bucket_prefixes(tombstone) {
        object_versions += fleet.objects().erase(&prefix)?;
    }
    let databases = count_databases(fleet, &tombstone.tenant)?;
    if let Some(warehouse) = &fleet.etl().warehouse {
        warehouse.remove(&tombstone.tenant)?;
    }
    let keys = registry_keys(fleet.registry(), &tombstone.tenant.tenant_id)?;
    for chunk in keys.chunks(DELETED_AT_ONCE) {
        fleet.registry().transact(|transaction| {
            for key in chunk {
                transaction.delete(key.clone());
            }
            Ok(())
        })?;
    }
    Ok(Remains { object_versions, registry_items: keys.len() as u64, databases })
}

fn bucket_prefixes(tombstone: &Tombstone) -> Vec<String> {
    let mut prefixes = Vec::new();
    for company in &tombstone.companies {
        for zone in paths::ZONES {
            prefixes.push(paths::tenant_zone(zone, company, &tombstone.tenant.tenant_id));
        }
    }
    prefixes
}

fn count_databases(fleet: &Fleet, tenant: &Tenant) -> Result<u64> {
    let Some(warehouse) = fleet.etl().warehouse.as_deref() else { return Ok(0) };
    let answer = warehouse.query_rows(tenant, "SELECT 1")?;
    Ok(u64::from(answer.is_some()))
}

/// The keys come in the order in which they must be removed.
fn registry_keys(registry: &Registry, id: &TenantId) -> Result<Vec<Key>> {
    let mut own_keys = Vec::new();
    for partition in TENANT_PARTITIONS {
        own_keys.extend(registry.keys(&Key::new(format!("{partition}#{id}"), ""))?);
    }
    // Only the tenant's own list leads to its entries in everyone's. So those are read after it, in case it grows
    // meanwhile, and are removed before it.
    let mut keys = Vec::new();
    for entry in registry.all::<ListEntry>(&ListEntry::all_of(Some(id)))? {
        keys.push(ListEntry { is_in_own_list: false, ..entry }.key());
    }
    keys.append(&mut own_keys);

    for current in CurrentModel::all(registry)? {
        keys.extend(registry.keys(&LearntNames::all_of(&current.model.name, Some(id)))?);
    }
    keys.extend(registry.keys(&PendingFile::all_of(Some(id)))?);
    let pending: Vec<PendingPackage> = registry.all(&PendingPackage::all())?;
    keys.extend(pending.iter().filter(|note| note.landing.tenant_id == *id).map(Record::key));
    let refusals: Vec<RecentRefusal> = registry.all(&RecentRefusal::all())?;
    keys.extend(refusals.iter().filter(|note| note.landing.tenant_id == *id).map(Record::key));
    let strays: Vec<Stray> = registry.all(&Stray::all())?;
    keys.extend(
        strays.iter().filter(|stray| paths::tenant_of(&stray.key).as_ref() == Some(id)).map(Record::key),
    );
    Ok(keys)
}
