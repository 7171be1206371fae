//! Removes all of a tenant for good.
//!
//! Invariants:
//! - The tombstone is written first, and the trigger and every stage stop at it.
//! - A function that was already running may write behind a pass, so passes repeat until one finds nothing.
//! - The sweep looks once more when no such function can still be running, and only that confirms the purge.
//! - Every step is safe to repeat, so an interrupted purge is finished by running it again.

mod remains;

use fleet_model::artifacts::Actor;
use fleet_model::{CompanyId, TenantId, paths};
use fleet_store::records::{Company, Remains, Tenant, Tombstone};
use fleet_store::{Error, Record, Registry, Result};
use jiff::SignedDuration;
use serde_json::json;

use crate::fleet::Fleet;

pub(crate) use remains::count as count_remains;

/// This is longer than a function can run.
const SETTLING_TIME: SignedDuration = SignedDuration::from_mins(20);
const MAX_PASSES: usize = 5;

/// Counts what a purge would remove now, and changes nothing.
pub fn preview(fleet: &Fleet, id: &TenantId) -> Result<Remains> {
    remains::count(fleet, &tombstone_for(fleet.registry(), id)?)
}

/// A tombstone cannot be undone, so this tries the right to erase beforehand, under a prefix where nothing is.
pub fn check_right_to_erase(fleet: &Fleet, id: &TenantId) -> Result<()> {
    fleet.objects().erase(&format!("{}/", paths::receipt(id)))?;
    Ok(())
}

pub fn receipt_url(fleet: &Fleet, id: &TenantId) -> String {
    fleet.url(&paths::receipt(id))
}

/// Also resumes a purge, and removes whatever has come since one.
pub fn purge(fleet: &Fleet, id: &TenantId, actor: &Actor) -> Result<Tombstone> {
    let registry = fleet.registry();
    let planned = tombstone_for(registry, id)?;
    let audit = actor.did("purge", fleet.now());
    let tombstone = update_tombstone(registry, &planned, |tombstone| {
        tombstone.tenant.note(audit.clone());
        tombstone.finished_at = None;
        tombstone.confirmed = false;
    })?;

    for _ in 0..MAX_PASSES {
        let removed = remains::remove(fleet, &tombstone)?;
        let counted = update_tombstone(registry, &planned, |tombstone| {
            tombstone.removed.object_versions += removed.object_versions;
            tombstone.removed.registry_items += removed.registry_items;
            tombstone.removed.databases += removed.databases;
        })?;
        if removed == Remains::default() {
            return finish(fleet, &counted);
        }
    }
    Err(Error::Outage(format!(
        "Something is still writing for tenant {id}. End its access, and purge again."
    )))
}

fn finish(fleet: &Fleet, tombstone: &Tombstone) -> Result<Tombstone> {
    let tenant = &tombstone.tenant;
    forget_company_without_tenants(fleet.registry(), &tenant.company_id)?;
    let now = fleet.now();
    let receipt = json!({
        "tenant_id": tenant.tenant_id,
        "company_id": tenant.company_id,
        "finished_at_utc": now,
        "removed": tombstone.removed,
        "audit": tenant.audit,
    });
    fleet.objects().put_json(&paths::receipt(&tenant.tenant_id), &receipt)?;
    update_tombstone(fleet.registry(), tombstone, |tombstone| tombstone.finished_at = Some(now))
}

/// The tenant's tombstone, or else the one that a purge would write.
fn tombstone_for(registry: &Registry, id: &TenantId) -> Result<Tombstone> {
    if let Some(tombstone) = registry.get(&Tombstone::key_of(id))? {
        return Ok(tombstone);
    }
    let tenant = Tenant { audit: Vec::new(), ..Tenant::require(registry, id)? };
    let companies = remains::companies_of(registry, &tenant)?;
    Ok(Tombstone { tenant, companies, removed: Remains::default(), finished_at: None, confirmed: false })
}

/// Changes the stored tombstone, or writes `planned` if there is none. The tenant's record goes in the same write.
fn update_tombstone(
    registry: &Registry,
    planned: &Tombstone,
    change: impl Fn(&mut Tombstone),
) -> Result<Tombstone> {
    registry.transact(|transaction| {
        let mut tombstone = transaction.get(&planned.key())?.unwrap_or_else(|| planned.clone());
        change(&mut tombstone);
        transaction.put(&tombstone);
        transaction.delete(Tenant::key_of(&planned.tenant.tenant_id));
        Ok(tombstone)
    })
}

fn forget_company_without_tenants(registry: &Registry, company_id: &CompanyId) -> Result<()> {
    let has_tenants = || -> Result<bool> {
        Ok(Tenant::all(registry)?.iter().any(|tenant| tenant.company_id == *company_id))
    };
    if !has_tenants()? {
        registry.delete(&Company::key_of(company_id))?;
    }
    // A tenant that was added between the look and the deletion needs its company back.
    if has_tenants()? {
        registry.put(&Company { company_id: company_id.clone() })?;
    }
    Ok(())
}

/// Looks once more behind each purge that has settled. Returns the tenants whose purge must be run again.
pub(crate) fn confirm_all(fleet: &Fleet) -> Result<Vec<TenantId>> {
    let registry = fleet.registry();
    let mut unfinished = Vec::new();
    for tombstone in registry.all::<Tombstone>(&Tombstone::all())? {
        let begun_at = tombstone.tenant.audit.last().map(|audit| audit.at_utc);
        let last_activity = tombstone.finished_at.or(begun_at);
        let is_settling = last_activity.is_some_and(|at| fleet.now().duration_since(at) < SETTLING_TIME);
        if tombstone.confirmed || is_settling {
            continue;
        }
        let is_clean = tombstone.finished_at.is_some()
            && remains::count_in_store(fleet, &tombstone)? == Remains::default();
        let judged = Tombstone {
            confirmed: is_clean,
            finished_at: if is_clean { tombstone.finished_at } else { None },
            ..tombstone.clone()
        };
        registry.transact(|transaction| {
            if transaction.get(&tombstone.key())?.as_ref() == Some(&tombstone) {
                transaction.put(&judged);
            }
            Ok(())
        })?;
        if !is_clean {
            unfinished.push(tombstone.tenant.tenant_id);
        }
    }
    Ok(unfinished)
}
