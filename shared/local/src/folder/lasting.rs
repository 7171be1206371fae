//! Makes the bucket's files and their names outlast a power loss, and remembers what needs no second sync.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fleet_store::Result;

use super::io_errors::{outage_at, unless_missing};
use crate::disk::Disk;

/// Beyond this, all is forgotten, which costs only some syncs.
const MAX_REMEMBERED: usize = 4096;

pub struct Lasting {
    disk: Arc<dyn Disk>,
    root: PathBuf,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// The folders whose names have been synced, all the way up to the root.
    folders: HashSet<PathBuf>,
    /// The senders' files that have been synced, each with the ETag that it had then.
    senders_files: HashSet<(PathBuf, String)>,
}

impl Lasting {
    pub fn new(disk: Arc<dyn Disk>, root: PathBuf) -> Self {
        Self { disk, root, known: Mutex::default() }
    }

    pub fn sync_contents(&self, file: &File, path: &Path) -> Result<()> {
        self.disk.sync_file(file).map_err(outage_at(path))
    }

    /// Syncs the name of the file at `path`, and that of each folder above it. Another writer may have made a folder
    /// and not yet synced it, so it is not enough that the folder exists.
    pub fn sync_name(&self, path: &Path) -> Result<()> {
        self.sync_parent(path)?;
        let unknown: Vec<&Path> = {
            let known = self.known();
            self.folders_above(path).take_while(|folder| !known.folders.contains(*folder)).collect()
        };
        for folder in &unknown {
            self.sync_parent(folder)?;
        }
        self.known().folders.extend(unknown.into_iter().map(Path::to_owned));
        Ok(())
    }

    /// A sender's tool need not sync, so Fleet does so before it relies on the file.
    pub fn sync_senders_file(&self, file: &File, path: &Path, etag: &str) -> Result<()> {
        let state = (path.to_owned(), etag.to_owned());
        if self.known().senders_files.contains(&state) {
            return Ok(());
        }
        self.sync_contents(file, path)?;
        // The sender may have made one of its folders anew since that was last synced.
        for folder in self.folders_above(path) {
            self.known().folders.remove(folder);
        }
        self.sync_name(path)?;
        self.known().senders_files.insert(state);
        Ok(())
    }

    /// This must be called before the missing folders above `path` are made, since they may have existed once.
    pub fn forget_missing_folders(&self, path: &Path) {
        for folder in self.folders_above(path).take_while(|folder| !folder.exists()) {
            self.known().folders.remove(folder);
        }
    }

    /// Makes it last that `path` is there, or that it is gone.
    pub fn sync_parent(&self, path: &Path) -> Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        unless_missing(self.disk.sync_folder(parent), parent)?;
        Ok(())
    }

    /// The innermost folder comes first, and the root is left out.
    fn folders_above<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().skip(1).take_while(|folder| *folder != self.root)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if known.folders.len() + known.senders_files.len() > MAX_REMEMBERED {
            *known = Known::default();
        }
        known
    }
}
