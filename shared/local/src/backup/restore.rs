//! Makes a home of a backup, or gives a home that has lost its registry the backup's.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use fleet_model::artifacts::Actor;
use fleet_model::{Hasher, paths};
use fleet_service::recovery::{Recovered, Recovery};
use fleet_service::tenants;
use fleet_store::{Error, Result};

use super::files::{self, Entry};
use super::inbox;
use super::listing::{Backup, ListedFile, damaged, each_listed};
use crate::disk::{self, Disk};
use crate::folder::{are_etags_of_copies, outage_at, unless_missing};
use crate::home::{Home, WarehouseMode};
use crate::layout::{BUCKET_FOLDER, REGISTRY_FILE, RESTORING_FILE, WAREHOUSE_FOLDER};

/// The objects that are marked as seen in one write.
const MARKED_AT_ONCE: usize = 1000;

/// What is taken from the backup.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Restored {
    Everything,
    /// The home keeps its bucket and its warehouses, which may then be ahead of the registry.
    Registry,
}

impl Restored {
    fn name(self) -> &'static str {
        match self {
            Self::Everything => "everything",
            Self::Registry => "the registry",
        }
    }
}

/// Checks each file against its hash as it is restored. A restore that fails or is killed can be run again.
///
/// A registry that is restored alone is also recovered from the bucket, before anything can work on it.
pub fn restore(
    folder: &Path,
    home_path: &Path,
    restored: Restored,
    actor: &Actor,
) -> Result<(Backup, Option<Recovered>)> {
    let backup = Backup::read(folder)?;
    let disk = disk::from_environment();
    begin(&*disk, home_path, restored)?;

    each_listed(folder, |listed| {
        let is_wanted = restored == Restored::Everything || listed.path == Path::new(REGISTRY_FILE);
        if is_wanted { restore_file(&*disk, folder, home_path, &listed) } else { Ok(()) }
    })?;
    files::walk(home_path, Path::new(""), &mut |entry| match entry {
        Entry::Folder(path) if restored == Restored::Everything => {
            Ok(disk.sync_folder(&home_path.join(path))?)
        }
        _ => Ok(()),
    })?;

    let home = Home::open_on(disk.clone(), home_path, WarehouseMode::Enabled)?;
    keep_objects_seen(&home)?;
    if restored == Restored::Everything {
        each_listed(folder, |listed| inbox::keep_arrival(&home, &listed.path, listed.arrived))?;
    }
    let action = format!("restore {} from the backup of {:.0}", restored.name(), backup.audit.at_utc);
    for tenant in tenants::all(&home.fleet)? {
        tenants::note(&home.fleet, &tenant.tenant_id, &action, actor)?;
    }
    let recovered = match restored {
        Restored::Everything => None,
        Restored::Registry => Some(crate::recover(&home, &Recovery::default(), actor)?),
    };
    disk.sync_folder(&home.path)?;
    fs::remove_file(home.path.join(RESTORING_FILE))?;
    disk.sync_folder(&home.path)?;
    disk::sync_folders_above(&*disk, &home.path);
    Ok((backup, recovered))
}

/// Marks the home, and removes what an earlier attempt has left. Nothing else is ever removed.
fn begin(disk: &dyn Disk, home: &Path, restored: Restored) -> Result<()> {
    let marker = home.join(RESTORING_FILE);
    match unless_missing(fs::read_to_string(&marker), &marker)? {
        Some(earlier) if earlier == restored.name() => remove_restored(home, restored)?,
        Some(earlier) if !earlier.is_empty() => {
            return Err(Error::Invalid(format!(
                "{} is in the middle of a restore of {earlier}. Run that one again.",
                home.display()
            )));
        }
        _ => require_room(home, restored)?,
    }
    // SQLite would take a log that the lost registry has left for one of the restored registry's.
    for extension in ["sqlite-wal", "sqlite-shm"] {
        let path = home.join(REGISTRY_FILE).with_extension(extension);
        unless_missing(fs::remove_file(&path), &path)?;
    }
    let mut file = files::create(&marker)?;
    file.write_all(restored.name().as_bytes())?;
    disk.sync_file(&file)?;
    Ok(disk.sync_folder(home)?)
}

fn require_room(home: &Path, restored: Restored) -> Result<()> {
    let has_data = [BUCKET_FOLDER, WAREHOUSE_FOLDER].iter().any(|name| home.join(name).exists());
    let problem = match restored {
        Restored::Registry if Home::exists(home) => {
            "has a registry, and a restore overwrites none. Move registry.sqlite away first"
        }
        Restored::Everything if Home::exists(home) => {
            "is a home already, and a restore overwrites none. Name a new folder with --home, or move this one away"
        }
        Restored::Everything if has_data => {
            "has no registry, but still has files, which may be newer than the backup's. Keep them with \
             --registry-only, or name a new folder with --home"
        }
        Restored::Registry if !has_data => "has no bucket, so the registry alone would be of no use there",
        Restored::Everything | Restored::Registry => return Ok(()),
    };
    Err(Error::Invalid(format!("{} {problem}.", home.display())))
}

/// The earlier attempt may have been of another backup, whose files must not be mixed with this one's.
fn remove_restored(home: &Path, restored: Restored) -> Result<()> {
    if restored == Restored::Everything {
        for path in [BUCKET_FOLDER, WAREHOUSE_FOLDER].map(|name| home.join(name)) {
            unless_missing(fs::remove_dir_all(&path), &path)?;
        }
    }
    Ok(())
}

fn restore_file(disk: &dyn Disk, folder: &Path, home: &Path, listed: &ListedFile) -> Result<()> {
    let (from, to) = (folder.join(&listed.path), home.join(&listed.path));
    if !from.is_file() {
        return Err(Error::Invalid(format!("The backup is damaged: {} is missing.", from.display())));
    }
    files::copy(&from, &to)?;
    let file = File::open(&to).map_err(outage_at(&to))?;
    if Hasher::read(&file)?.0 != listed.sha256 {
        return Err(damaged(&from));
    }
    let since_1970 = listed.modified.as_duration().try_into().unwrap_or_default();
    file.set_modified(SystemTime::UNIX_EPOCH + since_1970).map_err(outage_at(&to))?;
    disk.sync_file(&file).map_err(outage_at(&to))
}

/// A copy has another ETag than its original, so each restored object would otherwise be taken for a new one.
fn keep_objects_seen(home: &Home) -> Result<()> {
    let mut seen = Vec::new();
    for zone in [paths::INBOX, paths::LANDING, paths::RAW] {
        home.folder.tree.for_each_object(zone, &mut |object| {
            if home.queue.seen_etag(&object.key)?.is_some_and(|etag| are_etags_of_copies(&etag, &object.etag))
            {
                seen.push(object);
            }
            if seen.len() == MARKED_AT_ONCE {
                home.queue.mark_all_seen(&std::mem::take(&mut seen))?;
            }
            Ok(())
        })?;
    }
    home.queue.mark_all_seen(&seen)
}
