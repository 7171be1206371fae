//! Keeps the files that are being written and have no key yet.
//!
//! A writer locks its file for as long as it has it open. An old file that nobody has locked was therefore
//! left by a killed process, and may be removed. A hard link is not locked, and may be removed early. Its copy
//! then fails as an outage, and is tried again.

use std::fs::{self, DirEntry, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fleet_store::Result;
use tempfile::NamedTempFile;

use super::io_errors::{outage_at, unless_missing};

/// A younger file is never removed, because its writer may not have locked it yet.
const GRACE_SECONDS: u64 = 5;

#[derive(Clone)]
pub struct Scratch {
    path: PathBuf,
}

impl Scratch {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Creates a locked file, which is removed when it is dropped unless it has been given a key.
    pub fn new_file(&self) -> Result<NamedTempFile> {
        // A temporary file is private by default, but an object should have the permissions that the umask
        // gives.
        let file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&self.path)
            .map_err(outage_at(&self.path))?;
        file.as_file().lock().map_err(outage_at(file.path()))?;
        Ok(file)
    }

    /// Creates a hard link to `original`.
    pub fn new_link(&self, original: &Path) -> io::Result<NamedTempFile<()>> {
        tempfile::Builder::new().make_in(&self.path, |link| fs::hard_link(original, link))
    }

    /// Removes the files that killed processes have left.
    pub fn remove_abandoned(&self) -> Result<()> {
        let entries = fs::read_dir(&self.path).map_err(outage_at(&self.path))?;
        for entry in entries.flatten() {
            let path = entry.path();
            if is_past_grace(&entry) && is_unlocked(&path) {
                unless_missing(fs::remove_file(&path), &path)?;
            }
        }
        Ok(())
    }
}

fn is_past_grace(entry: &DirEntry) -> bool {
    let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified()) else { return false };
    modified.elapsed().is_ok_and(|age| age.as_secs() > GRACE_SECONDS)
}

fn is_unlocked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}
