//! Lists all that needs an operator. It reads open work and recent refusals, and never history.

mod inbox_files;
mod incomplete;
mod item;
mod of_models;
mod of_tenant;
mod refusals;

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{PendingPackage, Tenant, Tombstone};

use crate::fleet::Fleet;

pub use item::{Attention, Need};

/// Lists what one tenant needs, which may be a purged one, or else what all do. The items come by kind, and then
/// the oldest first.
pub fn list(fleet: &Fleet, only: Option<&TenantId>) -> Result<Vec<Attention>> {
    let registry = fleet.registry();
    if let Some(id) = only
        && !Tombstone::exists(registry, id)?
    {
        Tenant::require(registry, id)?;
    }
    let is_wanted = |tenant: &TenantId| only.is_none_or(|only| only == tenant);

    let mut items = Vec::new();
    for tenant in Tenant::all(registry)? {
        if is_wanted(&tenant.tenant_id) {
            items.extend(of_tenant::items(fleet, &tenant)?);
            items.extend(of_models::items(fleet, &tenant.tenant_id)?);
        }
    }
    for tombstone in registry.all::<Tombstone>(&Tombstone::all())? {
        let tenant = &tombstone.tenant;
        if is_wanted(&tenant.tenant_id)
            && tombstone.finished_at.is_none()
            && let Some(begun) = tenant.audit.last()
        {
            let detail = "its purge is unfinished; run it again".to_owned();
            items.push(Attention::new(Need::Failed, &tenant.tenant_id, None, begun.at_utc, detail));
        }
    }
    for pending in registry.all::<PendingPackage>(&PendingPackage::all())? {
        let landing = &pending.landing;
        if is_wanted(&landing.tenant_id)
            && let Some(fault) = &pending.fault
        {
            let headline = format!("{} failed for {}", fault.stage, landing.upload_id);
            let item = Attention::new(
                Need::Failed,
                &landing.tenant_id,
                Some(&landing.dataset),
                pending.since,
                headline,
            );
            items.push(item.caused_by(fault));
        }
    }
    items.extend(inbox_files::items(fleet, only)?);
    items.extend(refusals::standing(fleet, is_wanted)?);
    items.sort_by_key(|item| (item.kind, item.since));
    Ok(items)
}
