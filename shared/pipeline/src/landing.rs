//! Sets a package in landing on its way.

use fleet_model::limits;
use fleet_model::paths::{self, Landing};
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{PendingPackage, UnclaimedRefusal, Upload};
use fleet_store::{Cause, Object, Objects, Registry, Result, Services};
use jiff::Timestamp;

use crate::triggered::{Triggered, note_stray};

/// Looks at one key of landing as it is now, and starts the check of its package if that is due.
pub(crate) fn notice(services: &Services, key: &str) -> Result<Triggered> {
    let registry = &services.registry;
    let Some(object) = services.objects.head(key)? else { return Ok(Triggered::Nothing) };
    let (package, path) = match Landing::parse(key) {
        Ok(parsed) => parsed,
        Err(problem) => return note_stray(registry, &object, problem),
    };

    let is_manifest = path == paths::UPLOAD_MANIFEST;
    if !is_manifest && services.objects.head(&package.manifest())?.is_none() {
        note_pending(registry, &package, object.modified)?;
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
    note_pending(registry, &package, services.now())?;
    start(services, &package, Cause::NewObject(&object))?;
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

/// Remembers that the package awaits a verdict, so that the sweep sees to it if nothing else does.
pub fn note_pending(registry: &Registry, landing: &Landing, since: Timestamp) -> Result<()> {
    registry.transact(|transaction| {
        if transaction.get::<PendingPackage>(&PendingPackage::key_of(landing))?.is_none() {
            transaction.put(&PendingPackage::new(landing, since));
        }
        Ok(())
    })
}

/// Starts an execution at manifest-check. Only one is started for each `cause`.
pub fn start(services: &Services, landing: &Landing, cause: Cause) -> Result<()> {
    services.start(&Message::new(Entry::Landing, landing.manifest()), cause)
}

/// Reads what lies at the manifest's key now, which need not be a manifest at all.
pub(crate) fn manifest_bytes(objects: &dyn Objects, landing: &Landing) -> Result<Option<Vec<u8>>> {
    match objects.head(&landing.manifest())? {
        Some(object) => objects.read(&object, limits::MANIFEST_BYTES),
        None => Ok(None),
    }
}
