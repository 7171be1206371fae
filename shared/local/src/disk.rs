//! Waits for what has been written to reach the disk, so that it outlasts a power loss.
//!
//! A file's contents and its name are stored apart. The contents last once the file has been synced, and the name once
//! its folder has, along with every folder above it that is new.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

pub trait Disk: Send + Sync {
    fn sync_file(&self, file: &File) -> io::Result<()>;

    fn sync_folder(&self, path: &Path) -> io::Result<()>;
}

pub struct Synced;

impl Disk for Synced {
    fn sync_file(&self, file: &File) -> io::Result<()> {
        file.sync_all()
    }

    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }
}

/// Leaves it to the operating system to write when it likes.
pub struct Unsynced;

impl Disk for Unsynced {
    fn sync_file(&self, _file: &File) -> io::Result<()> {
        Ok(())
    }

    fn sync_folder(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }
}

pub fn is_sync_off() -> bool {
    std::env::var("FLEET_SYNC").is_ok_and(|value| value == "off")
}

pub fn from_environment() -> Arc<dyn Disk> {
    if is_sync_off() { Arc::new(Unsynced) } else { Arc::new(Synced) }
}

/// The folders above a home or a backup are not Fleet's, so it is no failure if one may not be opened.
pub fn sync_folders_above(disk: &dyn Disk, path: &Path) {
    for above in path.ancestors().skip(1) {
        disk.sync_folder(above).ok();
    }
}
