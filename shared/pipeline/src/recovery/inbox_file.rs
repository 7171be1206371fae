//! Makes the record of an inbox key again, so that the file which lies there is not taken for a new one.

use fleet_model::manifest::{self, Manifest};
use fleet_model::paths::{self, Landing};
use fleet_store::records::InboxFile;
use fleet_store::{Object, Pin, Registry, Result, Services};

use crate::landing::manifest_bytes;

/// This is for packages that cannot be taken back yet.
pub fn take_inbox_files(services: &Services, landings: &[Landing]) -> Result<()> {
    for landing in landings {
        if let Some(bytes) = manifest_bytes(&*services.objects, landing)?
            && let Ok(manifest) = manifest::check(&bytes, landing).manifest
        {
            take(&services.registry, landing, &manifest)?;
        }
    }
    Ok(())
}

/// Does nothing unless the inbox made this package, and the registry knows no later one from the same key.
pub(super) fn take(registry: &Registry, landing: &Landing, manifest: &Manifest) -> Result<()> {
    let (Some(path), Some(sha256)) = (&manifest.inbox_path, &manifest.data_file.sha256) else {
        return Ok(());
    };
    let key = paths::tenant_zone(paths::INBOX_ZONE, &landing.company_id, &landing.tenant_id) + path;
    let Some(count) = landing.upload_id.inbox_count(&key, sha256) else { return Ok(()) };

    // No state of the file has an empty ETag, so the present one is hashed, and known by that if it is the same.
    let object = Object { key, etag: String::new(), version: None, size: 0, modified: landing.received_at };
    registry.transact(|transaction| {
        let known: Option<InboxFile> =
            transaction.get(&InboxFile::key_of(&landing.tenant_id, &object.key))?;
        if known.is_none_or(|known| known.count < count) {
            let pin = Pin { object: object.clone(), sha256: sha256.clone() };
            transaction.put(&InboxFile { pin, count, landing: landing.clone(), is_finished: true });
        }
        Ok(())
    })
}
