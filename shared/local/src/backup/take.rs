//! Takes a backup in two passes: one while the home works, and one of what has changed since, while it pauses.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fleet_model::artifacts::Actor;
use fleet_service::tenants;
use fleet_store::{Error, Result};

use super::databases::{self, WarehouseCopies};
use super::files;
use super::listing::Backup;
use crate::disk;
use crate::folder::outage_at;
use crate::home::Home;
use crate::layout::{BUCKET_FOLDER, EVENTS_FILE, MAIL_FILE, REGISTRY_FILE};

/// A backup has every customer's files, and the secrets of their webhooks.
const OWNER_ONLY: u32 = 0o700;

/// `folder` must be new or empty.
pub fn back_up(home: &Home, folder: &Path, actor: &Actor) -> Result<Backup> {
    let folder = &prepare(home, folder)?;
    let bucket = Path::new(BUCKET_FOLDER);
    let mut warehouses = WarehouseCopies::default();

    let first_pass = SystemTime::now();
    {
        // This keeps a purge from removing a warehouse in the middle of its copy.
        let _lock = home.locks.lock_home_shared()?;
        files::mirror(&home.path, folder, bucket, None)?;
        warehouses.update(&home.path, folder)?;
    }

    let pause = home.locks.pause_home()?;
    let audit = actor.did("back up", home.fleet.now());
    databases::copy(&home.path.join(REGISTRY_FILE), &folder.join(REGISTRY_FILE))?;
    let mut on_postgres = tenants::all(&home.fleet)?;
    on_postgres.retain(|tenant| tenant.is_on_postgres());
    files::mirror(&home.path, folder, bucket, Some(first_pass))?;
    warehouses.update(&home.path, folder)?;
    for name in [EVENTS_FILE, MAIL_FILE] {
        files::copy(&home.path.join(name), &folder.join(name))?;
    }
    drop(pause);

    let postgres_tenants = on_postgres.into_iter().map(|tenant| tenant.tenant_id).collect();
    let disk = disk::from_environment();
    let backup = Backup::finish(&*disk, &home.path, folder, audit, postgres_tenants)?;
    disk::sync_folders_above(&*disk, folder);
    Ok(backup)
}

/// Returns the folder's whole path.
fn prepare(home: &Home, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder).map_err(outage_at(folder))?;
    let whole = folder.canonicalize().map_err(outage_at(folder))?;
    if whole.starts_with(&home.path) {
        fs::remove_dir(&whole).ok();
        return Err(Error::Invalid(format!(
            "{} is in the home. Name a folder outside it.",
            folder.display()
        )));
    }
    if fs::read_dir(&whole).map_err(outage_at(folder))?.next().is_some() {
        return Err(Error::Invalid(format!(
            "{} is not empty. Each backup needs a new folder.",
            folder.display()
        )));
    }
    // Some file systems have no permissions to set.
    fs::set_permissions(&whole, Permissions::from_mode(OWNER_ONLY)).ok();
    Ok(whole)
}
