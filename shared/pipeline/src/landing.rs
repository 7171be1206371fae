//! Sets a package in landing on its way.

use fleet_model::limits;
use fleet_model::paths::Landing;
use fleet_model::stage::{Entry, Message};
use fleet_store::records::PendingPackage;
use fleet_store::{Cause, Objects, Registry, Result, Services};
use jiff::Timestamp;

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
