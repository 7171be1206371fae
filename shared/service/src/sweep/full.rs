//! Lists the inbox, landing and raw, and hands the trigger each object whose event may have been lost.
//!
//! This reads a record for every package ever landed. Where a run's time is limited, the listing goes on for a while
//! in each sweep, from a bookmark in the registry, until it is done. A page that is listed twice does no harm.

use fleet_model::ReasonCode::MissingUploadManifest;
use fleet_model::paths::{self, Landing};
use fleet_pipeline::{Triggered, is_trigger_in_raw, trigger};
use fleet_store::records::{FullSweep, Tenant, UnclaimedRefusal, Upload};
use fleet_store::{Error, Registry, Result};
use jiff::SignedDuration;

use super::sweeper::Sweeper;

/// A package's objects are listed one after another, so its records are read only for the first.
struct CurrentPackage {
    landing: Landing,
    is_judged: bool,
}

/// Lists everything, however long that takes. That also ends a listing which other sweeps have left unfinished.
pub(super) fn list_all(sweeper: &mut Sweeper) -> Result<()> {
    let registry = sweeper.fleet.registry();
    let unfinished: Option<FullSweep> = registry.get(&FullSweep::only_key())?;
    for prefix in prefixes(registry)? {
        sweeper.attempt(&prefix, |sweeper| {
            let mut after = list_page(sweeper, &prefix, None)?;
            while after.is_some() {
                after = list_page(sweeper, &prefix, after.as_deref())?;
            }
            Ok(())
        });
    }

    if unfinished.is_some() && sweeper.swept.errors.is_empty() {
        registry.delete(&FullSweep::only_key())?;
    }
    Ok(())
}

/// Goes on with the unfinished listing until the time is up, and for at least one page. A full sweep begins a
/// listing if none is unfinished.
pub(super) fn list_for(sweeper: &mut Sweeper, time: SignedDuration) -> Result<()> {
    let fleet = sweeper.fleet;
    let registry = fleet.registry();
    let mut unfinished: Option<FullSweep> = registry.get(&FullSweep::only_key())?;
    if unfinished.is_none() && sweeper.options.full {
        let begun = FullSweep { begun_at: sweeper.now, prefix: paths::INBOX.into(), after: None };
        registry.put(&begun)?;
        unfinished = Some(begun);
    }
    let Some(mut bookmark) = unfinished else { return Ok(()) };

    sweeper.swept.unfinished_listing_since = Some(bookmark.begun_at);
    let prefixes = prefixes(registry)?;
    loop {
        let next = match list_page(sweeper, &bookmark.prefix, bookmark.after.as_deref())? {
            Some(after) => Some(FullSweep { after: Some(after), ..bookmark.clone() }),
            None => prefixes.iter().find(|prefix| **prefix > bookmark.prefix).map(|prefix| FullSweep {
                begun_at: bookmark.begun_at,
                prefix: prefix.clone(),
                after: None,
            }),
        };
        if !move_bookmark(registry, &bookmark, next.as_ref())? {
            return Ok(());
        }
        let Some(next) = next else {
            sweeper.swept.unfinished_listing_since = None;
            return Ok(());
        };
        if fleet.now().duration_since(sweeper.now) >= time {
            return Ok(());
        }
        bookmark = next;
    }
}

/// Returns false if another sweep has moved the bookmark meanwhile, and so has taken the listing over.
fn move_bookmark(registry: &Registry, from: &FullSweep, to: Option<&FullSweep>) -> Result<bool> {
    registry.transact(|transaction| {
        if transaction.get::<FullSweep>(&FullSweep::only_key())?.as_ref() != Some(from) {
            return Ok(false);
        }
        match to {
            Some(to) => transaction.put(to),
            None => transaction.delete(FullSweep::only_key()),
        }
        Ok(true)
    })
}

/// The inbox, landing, and then each tenant's part of raw, in the order of their keys.
fn prefixes(registry: &Registry) -> Result<Vec<String>> {
    let mut prefixes = vec![paths::INBOX.to_owned(), paths::LANDING.to_owned()];
    for tenant in Tenant::all(registry)? {
        prefixes.push(paths::tenant_zone(paths::RAW_ZONE, &tenant.company_id, &tenant.tenant_id));
    }
    prefixes.sort();
    Ok(prefixes)
}

/// Sees to one page of objects, and returns where the next begins. An outage ends the listing. Any other trouble
/// with an object would recur, so it is reported and the object is passed over.
fn list_page(sweeper: &mut Sweeper, prefix: &str, after: Option<&str>) -> Result<Option<String>> {
    let fleet = sweeper.fleet;
    let page = fleet.objects().list(prefix, after)?;
    let mut current: Option<CurrentPackage> = None;
    for object in &page.items {
        let key = &object.key;
        let result = if prefix == paths::LANDING {
            see_to_landed(sweeper, key, &mut current)
        } else if prefix == paths::INBOX || is_trigger_in_raw(key) {
            trigger_and_count(sweeper, key)
        } else {
            Ok(())
        };
        match result {
            Ok(()) => {}
            Err(outage @ Error::Outage(_)) => return Err(outage),
            Err(error) => sweeper.swept.errors.push(format!("{key}: {error}")),
        }
    }
    Ok(page.next)
}

fn see_to_landed(sweeper: &mut Sweeper, key: &str, current: &mut Option<CurrentPackage>) -> Result<()> {
    let fleet = sweeper.fleet;
    if let Ok((landing, _)) = Landing::parse(key) {
        if current.as_ref().is_none_or(|package| package.landing != landing) {
            let is_judged = is_judged(fleet.registry(), &landing, key)?;
            *current = Some(CurrentPackage { landing, is_judged });
        }
        if current.as_ref().is_some_and(|package| package.is_judged) {
            return Ok(());
        }
    }
    trigger_and_count(sweeper, key)
}

fn trigger_and_count(sweeper: &mut Sweeper, key: &str) -> Result<()> {
    if trigger(sweeper.fleet.pipeline(), key)? == Triggered::Stray {
        sweeper.swept.strays += 1;
    }
    Ok(())
}

/// `first_key` is the package's first object on its page. A manifest sorts before the files, so it is that one if
/// the page has it.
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
