//! Makes a change to a version known: to its copies in the bucket, to the uploads that wait for it, and to the
//! dataset's pending versions.
//!
//! A version is open work until it is marked as announced, and it is marked only if its status and contract are
//! still those that were announced. Every step is safe to repeat, which the sweep does after a crash.

use fleet_model::artifacts::mapping;
use fleet_model::paths::SchemaKey;
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Cause, Objects, Record, Registry, Result, Services};

use crate::catch_up::catch_up;
use crate::{contracts, versions};

pub fn announce(services: &Services, id: &SchemaKey) -> Result<()> {
    for other in catch_up(services, id)? {
        announce_alone(services, &other)?;
    }
    announce_alone(services, id)
}

fn announce_alone(services: &Services, id: &SchemaKey) -> Result<()> {
    let mut unannounced = versions::find(&services.registry, id)?.filter(|version| !version.announced);
    while let Some(version) = unannounced {
        write_copies(&*services.objects, &version)?;
        if version.status != SchemaStatus::Pending {
            for upload in versions::parked_uploads(&services.registry, id)? {
                release(services, &upload, &version)?;
            }
        }
        unannounced = mark_announced(&services.registry, &version)?;
    }
    Ok(())
}

/// Starts a parked upload again from profile, once for each decision on its version.
pub fn release(services: &Services, upload: &Upload, version: &SchemaVersion) -> Result<()> {
    let cause = Cause::Decision { version, attempt: upload.attempt };
    services.start(&Message::new(Entry::Profile, upload.landing.manifest()), cause)
}

/// These copies are for people, and `status.json` also for the recovery of a registry that has lost the version.
fn write_copies(objects: &dyn Objects, version: &SchemaVersion) -> Result<()> {
    let id = &version.id;
    let contract = contracts::current(objects, version)?;
    objects.put_json(&id.schema(), &contract)?;
    objects.put_json(&id.mapping(), &mapping(&contract))?;
    objects.put_json(&id.status(), &versions::describe(objects, version))
}

/// Returns the version if it has changed meanwhile, since the copies just written may have overwritten newer ones.
fn mark_announced(registry: &Registry, announced: &SchemaVersion) -> Result<Option<SchemaVersion>> {
    registry.transact(|transaction| {
        let Some(mut latest) = transaction.get::<SchemaVersion>(&announced.key())? else { return Ok(None) };
        latest.announced = latest.status == announced.status && latest.contract == announced.contract;
        transaction.put(&latest);
        Ok(if latest.announced { None } else { Some(latest) })
    })
}
