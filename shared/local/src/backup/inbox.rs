//! Keeps the order of the inbox's files that had not been taken in. A file is dated by its arrival on the disk, and
//! no copy can keep that time.

use std::fs::{self, Metadata};
use std::path::Path;

use fleet_model::names::is_clutter;
use fleet_model::paths::{self, InboxKey};
use fleet_store::Result;
use fleet_store::records::{InboxFile, PendingFile};
use jiff::Timestamp;

use crate::folder::{are_etags_of_copies, etag_of, object_of};
use crate::home::Home;
use crate::layout::BUCKET_FOLDER;

/// When the home's file at `path` arrived, if it is in the inbox and is still the one that `copy` was made of.
pub fn arrival_of(home: &Path, path: &Path, copy: &Metadata) -> Option<Timestamp> {
    let original = object_of(key_in_inbox(path)?, &fs::metadata(home.join(path)).ok()?);
    are_etags_of_copies(&original.etag, &etag_of(copy)).then_some(original.modified)
}

/// Notes a restored file as pending, with the time of its first arrival, unless it had been taken in.
pub fn keep_arrival(home: &Home, path: &Path, arrived: Option<Timestamp>) -> Result<()> {
    let (Some(key), Some(arrived_at)) = (key_in_inbox(path), arrived) else { return Ok(()) };
    let (Ok(place), Some(object)) = (InboxKey::parse(key), home.folder.tree.head(key)?) else {
        return Ok(());
    };
    let registry = &home.pipeline.services.registry;
    let known: Option<InboxFile> = registry.get(&InboxFile::key_of(&place.tenant_id, key))?;
    let was_taken = known.is_some_and(|known| are_etags_of_copies(&known.pin.object.etag, &object.etag));
    if was_taken || is_clutter(key) || object.size == 0 {
        return Ok(());
    }

    let noted: Option<PendingFile> = registry.get(&PendingFile::key_of(&place.tenant_id, key))?;
    let noted = noted.filter(|noted| are_etags_of_copies(&noted.object.etag, &object.etag));
    let note =
        noted.unwrap_or_else(|| PendingFile::new(place.tenant_id.clone(), object.clone(), registry.now()));
    registry.put(&PendingFile {
        object,
        first_arrived_at: note.first_arrived_at.or(Some(arrived_at)),
        ..note
    })
}

fn key_in_inbox(path: &Path) -> Option<&str> {
    path.strip_prefix(BUCKET_FOLDER).ok()?.to_str().filter(|key| key.starts_with(paths::INBOX))
}
