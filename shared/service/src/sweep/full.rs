//! Lists landing and raw, and hands the trigger each object whose event may have been lost.

use fleet_model::ReasonCode::MissingUploadManifest;
use fleet_model::paths::{self, Landing};
use fleet_pipeline::{Triggered, is_trigger_in_raw, trigger};
use fleet_store::records::{Tenant, UnclaimedRefusal, Upload};
use fleet_store::{Registry, Result};

use super::sweeper::Sweeper;
use crate::fleet::Fleet;

/// A package's objects are listed one after another, so its records are read only for the first.
struct CurrentPackage {
    landing: Landing,
    is_judged: bool,
}

pub(super) fn list_landing(sweeper: &mut Sweeper) -> Result<()> {
    let fleet = sweeper.fleet;
    let mut current: Option<CurrentPackage> = None;
    fleet.objects().each(paths::LANDING, |object| {
        if let Ok((landing, _)) = Landing::parse(&object.key) {
            if current.as_ref().is_none_or(|package| package.landing != landing) {
                let is_judged = is_judged(fleet.registry(), &landing, &object.key)?;
                current = Some(CurrentPackage { landing, is_judged });
            }
            if current.as_ref().is_some_and(|package| package.is_judged) {
                return Ok(());
            }
        }
        if trigger(fleet.pipeline(), &object.key)? == Triggered::Stray {
            sweeper.swept.strays += 1;
        }
        Ok(())
    })
}

/// `first_key` is the package's first object. A manifest sorts before the files, so it is that one if there is one.
fn is_judged(registry: &Registry, landing: &Landing, first_key: &str) -> Result<bool> {
    let holder: Option<Upload> = registry.get(&Upload::key_at(landing))?;
    if holder.is_some_and(|upload| upload.landing == *landing && upload.package.is_some()) {
        return Ok(true);
    }
    let Some(unclaimed) = registry.get::<UnclaimedRefusal>(&UnclaimedRefusal::key_of(landing))? else {
        return Ok(false);
    };
    let has_manifest_come_since =
        unclaimed.refusal.code == MissingUploadManifest && first_key == landing.manifest();
    Ok(!has_manifest_come_since)
}

pub(super) fn list_raw(fleet: &Fleet, tenant: &Tenant) -> Result<()> {
    let prefix = paths::tenant_zone(paths::RAW_ZONE, &tenant.company_id, &tenant.tenant_id);
    fleet.objects().each(&prefix, |object| {
        if is_trigger_in_raw(&object.key) {
            trigger(fleet.pipeline(), &object.key)?;
        }
        Ok(())
    })
}
