//! Removes all of a tenant. The tombstone comes first and stops new work; the rest can be repeated.

use std::collections::BTreeSet;

use fleet_etl::await_rows;
use fleet_model::artifacts::Actor;
use fleet_model::{TenantId, paths};
use fleet_store::records::{
    Company, Landed, LatelyRefused, Listed, Remains, Stray, TENANT_PARTITIONS, Tenant, Tombstone, TurnedAway,
};
use fleet_store::{Error, Key, Record, Result};
use jiff::SignedDuration;
use serde_json::json;

use crate::Pipeline;

/// Longer than a function can run.
const SETTLING: SignedDuration = SignedDuration::from_mins(20);
const MOST_PASSES: usize = 5;

fn prefixes(tombstone: &Tombstone) -> Vec<String> {
    let of_company =
        |company| paths::ZONES.map(|zone| paths::tenant_zone(zone, company, &tombstone.tenant.tenant_id));
    tombstone.companies.iter().flat_map(of_company).collect()
}

impl Pipeline {
    /// The tenant's tombstone, or the one that a purge would write.
    pub fn tombstone_for(&self, id: &TenantId) -> Result<Tombstone> {
        let registry = &self.services.registry;
        if let Some(tombstone) = registry.get(&Tombstone::key_of(id))? {
            return Ok(tombstone);
        }
        let tenant = Tenant { audit: Vec::new(), ..Tenant::require(registry, id)? };
        let turned: Vec<TurnedAway> = registry.all(&TurnedAway::all_of(id, None))?;
        let landed = registry.all::<Landed>(&Landed::all())?.into_iter().map(|note| note.landing);
        let companies: BTreeSet<_> = landed
            .chain(turned.into_iter().map(|turned| turned.landing))
            .filter(|landing| landing.tenant_id == *id)
            .map(|landing| landing.company_id)
            .chain([tenant.company_id.clone()])
            .collect();
        Ok(Tombstone {
            tenant,
            companies: companies.into_iter().collect(),
            removed: Remains::default(),
            finished_at: None,
            confirmed: false,
        })
    }

    fn items_of(&self, tombstone: &Tombstone) -> Result<Vec<Key>> {
        let registry = &self.services.registry;
        let id = &tombstone.tenant.tenant_id;
        let mut own_keys = Vec::new();
        for partition in TENANT_PARTITIONS {
            own_keys.extend(registry.keys(&Key::new(format!("{partition}#{id}"), ""))?);
        }
        // Only the tenant's own list leads to its entries in everyone's. So those are read after it, in case it
        // grows meanwhile, and are removed before it.
        let listed: Vec<Listed> = registry.all(&Listed::all_of(Some(id)))?;
        let mut keys: Vec<Key> =
            listed.into_iter().map(|entry| Listed { is_in_own_list: false, ..entry }.key()).collect();
        keys.append(&mut own_keys);
        let (landed, refused) =
            (registry.all::<Landed>(&Landed::all())?, registry.all::<LatelyRefused>(&LatelyRefused::all())?);
        keys.extend(landed.iter().filter(|note| note.landing.tenant_id == *id).map(Record::key));
        keys.extend(refused.iter().filter(|note| note.landing.tenant_id == *id).map(Record::key));
        let strays: Vec<Stray> = registry.all(&Stray::all())?;
        keys.extend(
            strays.iter().filter(|stray| paths::tenant_of(&stray.key).as_ref() == Some(id)).map(Record::key),
        );
        Ok(keys)
    }

    /// In the bucket and the registry. It changes nothing.
    fn remains_in_store(&self, tombstone: &Tombstone) -> Result<Remains> {
        let versions =
            prefixes(tombstone).into_iter().map(|prefix| self.services.objects.count_versions(&prefix));
        Ok(Remains {
            object_versions: versions.sum::<Result<_>>()?,
            registry_items: self.items_of(tombstone)?.len() as u64,
            databases: 0,
        })
    }

    /// What a purge would remove now.
    pub fn remains(&self, tombstone: &Tombstone) -> Result<Remains> {
        Ok(Remains {
            databases: self.has_database(&tombstone.tenant)?.into(),
            ..self.remains_in_store(tombstone)?
        })
    }

    fn has_database(&self, tenant: &Tenant) -> Result<bool> {
        let Some(warehouse) = self.etl.warehouse.as_deref() else { return Ok(false) };
        Ok(await_rows(warehouse, &warehouse.submit_query(tenant, "SELECT 1")?)?.is_some())
    }

    /// Also resumes a purge, and removes whatever has come since one.
    pub fn purge(&self, id: &TenantId, actor: &Actor) -> Result<Tombstone> {
        let (objects, registry, planned) =
            (&self.services.objects, &self.services.registry, self.tombstone_for(id)?);
        let change = |change: &dyn Fn(&mut Tombstone)| {
            registry.transact(|transaction| {
                let mut tombstone = transaction.get(&planned.key())?.unwrap_or_else(|| planned.clone());
                change(&mut tombstone);
                transaction.put(&tombstone);
                transaction.delete(Tenant::key_of(id));
                Ok(tombstone)
            })
        };
        let audit = actor.did("purge", self.services.now());
        let tombstone = change(&|tombstone| {
            tombstone.tenant.note(audit.clone());
            (tombstone.finished_at, tombstone.confirmed) = (None, false);
        })?;
        // A function that was already running may write behind a pass.
        for _ in 0..MOST_PASSES {
            let found = self.remove_all(&tombstone)?;
            let counted = change(&|Tombstone { removed, .. }| {
                removed.object_versions += found.object_versions;
                removed.registry_items += found.registry_items;
                removed.databases += found.databases;
            })?;
            if found == Remains::default() {
                self.forget_company(&counted.tenant)?;
                let (Tenant { company_id, audit, .. }, now) = (counted.tenant, self.services.now());
                let receipt = json!({"tenant_id": id, "company_id": company_id, "finished_at_utc": now, "removed": counted.removed, "audit": audit});
                objects.put_json(&paths::receipt(id), &receipt)?;
                return change(&|tombstone| tombstone.finished_at = Some(now));
            }
        }
        Err(Error::Outage(format!(
            "Something is still writing for tenant {id}. End its access, and purge again."
        )))
    }

    /// Objects go first, so that a load that is under way has nothing left to load.
    fn remove_all(&self, tombstone: &Tombstone) -> Result<Remains> {
        let erased = prefixes(tombstone).into_iter().map(|prefix| self.services.objects.erase(&prefix));
        let object_versions = erased.sum::<Result<_>>()?;
        let databases = self.has_database(&tombstone.tenant)?.into();
        if let Some(warehouse) = self.etl.warehouse.as_deref() {
            warehouse.remove(&tombstone.tenant)?;
        }
        let keys = self.items_of(tombstone)?;
        for some in keys.chunks(50) {
            self.services.registry.transact(|transaction| {
                some.iter().for_each(|key| transaction.delete(key.clone()));
                Ok(())
            })?;
        }
        Ok(Remains { object_versions, registry_items: keys.len() as u64, databases })
    }

    /// With its last tenant. A tenant that is added meanwhile brings it back.
    fn forget_company(&self, Tenant { company_id, .. }: &Tenant) -> Result<()> {
        let registry = &self.services.registry;
        let has_tenants =
            || Tenant::all(registry).map(|all| all.iter().any(|other| other.company_id == *company_id));
        if !has_tenants()? {
            registry.delete(&Company::key_of(company_id))?;
        }
        if has_tenants()? { registry.put(&Company { company_id: company_id.clone() }) } else { Ok(()) }
    }

    /// Looks once more behind each purge. Returns the tenants whose purge must be run again.
    pub(crate) fn confirm_purges(&self) -> Result<Vec<TenantId>> {
        let (registry, mut unfinished) = (&self.services.registry, Vec::new());
        for tombstone in registry.all::<Tombstone>(&Tombstone::all())? {
            let last = tombstone.finished_at.or(tombstone.tenant.audit.last().map(|audit| audit.at_utc));
            if tombstone.confirmed || last.is_some_and(|last| registry.now().duration_since(last) < SETTLING)
            {
                continue;
            }
            let confirmed =
                tombstone.finished_at.is_some() && self.remains_in_store(&tombstone)? == Remains::default();
            registry.transact(|transaction| {
                if transaction.get(&tombstone.key())?.as_ref() == Some(&tombstone) {
                    let finished_at = tombstone.finished_at.filter(|_| confirmed);
                    transaction.put(&Tombstone { confirmed, finished_at, ..tombstone.clone() });
                }
                Ok(())
            })?;
            unfinished.extend((!confirmed).then_some(tombstone.tenant.tenant_id));
        }
        Ok(unfinished)
    }

    /// What `fleet verify` holds against a purged tenant.
    pub fn verify_purge(&self, tombstone: &Tombstone, found: &mut crate::Verified) -> Result<()> {
        let left @ Remains { object_versions, registry_items, databases } = self.remains(tombstone)?;
        if left != Remains::default() || tombstone.finished_at.is_none() {
            found.mismatches.push(format!(
                "{}: its purge must be run again (left: object versions {object_versions}, registry items {registry_items}, databases {databases})",
                tombstone.tenant.tenant_id
            ));
        }
        Ok(())
    }
}
