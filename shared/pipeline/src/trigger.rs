//! Decides what a new object in the bucket sets off. Events repeat and come in any order, so this looks at the
//! bucket as it is now, and not at what an event says of it.

use fleet_etl::{Etl, batches};
use fleet_model::SourceType;
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{Stray, UnclaimedRefusal, Upload};
use fleet_store::{Cause, Error, Object, Registry, Result, Services};

use crate::ids::is_purged;
use crate::pipeline::Pipeline;
use crate::{inbox, landing};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Triggered {
    Started,
    /// The object belongs to a package whose manifest has yet to come.
    Noted,
    /// The object is in landing but in no package, or in the inbox but in no tenant's part of it.
    Stray,
    /// The file is in the inbox, and no dataset takes it.
    Unmatched,
    /// The file is in a home's inbox, and its writer may not have finished.
    StillWritten,
    Nothing,
}

pub fn trigger(pipeline: &Pipeline, key: &str) -> Result<Triggered> {
    let is_folder_marker = key.ends_with('/');
    if is_folder_marker || is_purged(&pipeline.services.registry, key)? {
        return Ok(Triggered::Nothing);
    }
    if key.starts_with(paths::LANDING) {
        trigger_in_landing(&pipeline.services, key)
    } else if inbox::has_key(key) {
        inbox::notice(&pipeline.services, key)
    } else {
        trigger_in_raw(&pipeline.etl, key)
    }
}

pub(crate) fn note_stray(registry: &Registry, object: &Object, problem: String) -> Result<Triggered> {
    registry.put(&Stray { key: object.key.clone(), problem, stored_at: object.modified })?;
    Ok(Triggered::Stray)
}

pub(crate) fn trigger_in_landing(services: &Services, key: &str) -> Result<Triggered> {
    let registry = &services.registry;
    let Some(object) = services.objects.head(key)? else { return Ok(Triggered::Nothing) };
    let (package, path) = match Landing::parse(key) {
        Ok(parsed) => parsed,
        Err(problem) => return note_stray(registry, &object, problem),
    };

    let is_manifest = path == paths::UPLOAD_MANIFEST;
    if !is_manifest && services.objects.head(&package.manifest())?.is_none() {
        landing::note_pending(registry, &package, object.modified)?;
        return Ok(Triggered::Noted);
    }
    let upload: Option<Upload> = registry.get(&Upload::key_at(&package))?;
    let needs_manifest_check = if is_manifest {
        !is_pinned_manifest(upload.as_ref(), &object)
    } else {
        // The manifest's own event sees to a package, unless this file came after the package was refused.
        was_refused_before_pinning(registry, upload.as_ref(), &package)?
    };
    if !needs_manifest_check {
        return Ok(Triggered::Nothing);
    }
    landing::note_pending(registry, &package, services.now())?;
    landing::start(services, &package, Cause::NewObject(&object))?;
    Ok(Triggered::Started)
}

fn is_pinned_manifest(upload: Option<&Upload>, manifest: &Object) -> bool {
    let pinned = upload.and_then(|upload| upload.package.as_ref());
    pinned.is_some_and(|package| package.has_manifest(manifest))
}

fn was_refused_before_pinning(
    registry: &Registry,
    upload: Option<&Upload>,
    package: &Landing,
) -> Result<bool> {
    if upload.is_some_and(|upload| upload.package.is_none() && !upload.judged.is_empty()) {
        return Ok(true);
    }
    Ok(registry.get::<UnclaimedRefusal>(&UnclaimedRefusal::key_of(package))?.is_some())
}

/// An object in raw that sets something off.
enum RawEvent {
    OtherSourcesManifest(Batch),
    Retraction(Batch),
}

fn raw_event(key: &str) -> Option<RawEvent> {
    match Batch::parse(key) {
        // Fleet's own packages are carried on by the execution that published them.
        Ok((batch, paths::RAW_MANIFEST)) if batch.source_type != SourceType::fleet() => {
            Some(RawEvent::OtherSourcesManifest(batch))
        }
        Ok((batch, paths::RETRACTION)) => Some(RawEvent::Retraction(batch)),
        _ => None,
    }
}

/// Whether [`trigger`] acts on this key in raw. A listing asks first, and so spares the registry a read.
pub fn is_trigger_in_raw(key: &str) -> bool {
    raw_event(key).is_some()
}

fn trigger_in_raw(etl: &Etl, key: &str) -> Result<Triggered> {
    match raw_event(key) {
        Some(RawEvent::OtherSourcesManifest(batch)) => start_other_sources_batch(etl, &batch, key),
        Some(RawEvent::Retraction(batch)) => {
            batches::apply_retraction(etl, &batch)?;
            Ok(Triggered::Started)
        }
        None => Ok(Triggered::Nothing),
    }
}

fn start_other_sources_batch(etl: &Etl, batch: &Batch, key: &str) -> Result<Triggered> {
    match batches::update(etl, batch, |_| ()) {
        Ok(record) if record.is_settled() => return Ok(Triggered::Nothing),
        Ok(record) => batches::start(&etl.services, &record)?,
        // The batch's id belongs to another package. The execution fails, and says so in `failed/`.
        Err(Error::Fault(_)) => {
            etl.services.start(&Message::new(Entry::Raw, key.into()), Cause::TakenBatchId)?
        }
        Err(error) => return Err(error),
    }
    Ok(Triggered::Started)
}
