//! Finds, places, lists and removes the bucket's files by their keys. A folder's key ends with `/`.

use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use fleet_model::paths;
use fleet_store::{Error, Mode, Object, Result};
use jiff::Timestamp;
use tempfile::{NamedTempFile, PersistError};

use super::io_errors::{outage_at, unless_missing};
use super::lasting::Lasting;
use crate::disk::Disk;

#[derive(Clone)]
pub struct FileTree {
    root: PathBuf,
    lasting: Arc<Lasting>,
}

/// Whether a walk goes on after a visit.
#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    Continue,
    Stop,
}

impl FileTree {
    pub fn new(root: PathBuf, disk: Arc<dyn Disk>) -> Self {
        Self { lasting: Arc::new(Lasting::new(disk, root.clone())), root }
    }

    pub fn url(&self, key: &str) -> String {
        self.root.join(key).display().to_string()
    }

    /// Fails for a key that could name a file outside the bucket.
    pub fn path(&self, key: &str) -> Result<PathBuf> {
        if key.starts_with('/') || key.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(Error::Fault(format!("the key {key} leaves the bucket")));
        }
        Ok(self.root.join(key))
    }

    pub fn head(&self, key: &str) -> Result<Option<Object>> {
        let path = self.path(key)?;
        // A link that a sender makes could lead to another tenant's file.
        let metadata =
            if key.starts_with(paths::INBOX) { fs::symlink_metadata(&path) } else { fs::metadata(&path) };
        match unless_missing(metadata, &path)? {
            Some(metadata) if metadata.is_file() => Ok(Some(object_of(key, &metadata))),
            _ => Ok(None),
        }
    }

    /// Returns `None` if the file is gone or is no longer in the state that `object` describes.
    pub fn open(&self, object: &Object) -> Result<Option<File>> {
        let path = self.path(&object.key)?;
        let Some(file) = unless_missing(File::open(&path), &path)? else { return Ok(None) };
        if etag_of(&file.metadata()?) != object.etag {
            return Ok(None);
        }
        if is_senders(&object.key) {
            self.lasting.sync_senders_file(&file, &path, &object.etag)?;
        }
        Ok(Some(file))
    }

    /// Makes a file that another program has written outlast a power loss. It does nothing if the file is gone.
    pub fn sync_found(&self, object: &Object) -> Result<()> {
        let path = self.path(&object.key)?;
        let Some(file) = unless_missing(File::open(&path), &path)? else { return Ok(()) };
        self.lasting.sync_senders_file(&file, &path, &object.etag)
    }

    /// This must come between the last write to a scratch file and [`Self::place`].
    pub fn sync_contents(&self, file: &NamedTempFile) -> Result<()> {
        self.lasting.sync_contents(file.as_file(), file.path())
    }

    /// Gives a scratch file its key in one atomic step, and waits until that lasts. Returns false if `mode` is
    /// create-only and the key exists.
    pub fn place<F>(&self, file: NamedTempFile<F>, key: &str, mode: Mode) -> Result<bool> {
        let path = self.path(key)?;

        // The folder usually exists, so it is created only after a first try has missed it.
        let result = match persist(file, &path, mode) {
            Err(failure) if failure.error.kind() == ErrorKind::NotFound => {
                let folder = path.parent().unwrap_or(&self.root);
                self.lasting.forget_missing_folders(&path);
                fs::create_dir_all(folder).map_err(outage_at(&path))?;
                persist(failure.file, &path, mode)
            }
            result => result,
        };

        let is_placed = match result {
            Ok(_) => true,
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => false,
            Err(failure) => return Err(outage_at(&path)(failure.error)),
        };
        // The writer that came first may have been killed before its own sync.
        self.lasting.sync_name(&path)?;
        Ok(is_placed)
    }

    pub fn remove_file(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        if unless_missing(fs::remove_file(&path), &path)?.is_some() {
            self.lasting.sync_parent(&path)?;
        }
        remove_parent_if_empty(&path);
        Ok(())
    }

    /// Removes a folder with all that is in it.
    pub fn remove_folder(&self, folder: &str) -> Result<()> {
        let path = self.path(folder)?;
        if unless_missing(fs::remove_dir_all(&path), &path)?.is_some() {
            self.lasting.sync_parent(&path)?;
        }
        remove_parent_if_empty(&path);
        Ok(())
    }

    /// Returns when an entry last came into `folder` or left it, or `None` if that cannot be read.
    pub fn modified(&self, folder: &str) -> Option<SystemTime> {
        let path = self.path(folder).ok()?;
        let metadata = fs::metadata(path).ok()?;
        metadata.modified().ok()
    }

    /// Returns the sorted keys of the wanted files and folders that lie directly in `folder`.
    pub fn children(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let path = self.path(folder)?;
        let Some(entries) = unless_missing(fs::read_dir(&path), &path)? else { return Ok(Vec::new()) };

        let mut keys = Vec::new();
        for entry in entries {
            let entry = entry.map_err(outage_at(&path))?;
            let is_folder = entry.file_type().map_err(outage_at(&path))?.is_dir();
            let slash = if is_folder { "/" } else { "" };
            let key = format!("{folder}{}{slash}", entry.file_name().to_string_lossy());
            if is_wanted(&key) {
                keys.push(key);
            }
        }
        keys.sort();
        Ok(keys)
    }

    /// Visits the wanted files under `folder` in order of key, and enters only wanted folders.
    ///
    /// A file or folder that cannot be read is given to `visit` as an error, so that the caller may pass over
    /// it. The result is `Walk::Stop` if a visit stopped the walk.
    pub fn walk(
        &self,
        folder: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Result<Object>) -> Result<Walk>,
    ) -> Result<Walk> {
        let keys = match self.children(folder, is_wanted) {
            Ok(keys) => keys,
            Err(error) => return visit(Err(error)),
        };

        for key in keys {
            let next = if key.ends_with('/') {
                self.walk(&key, is_wanted, visit)?
            } else {
                match self.head(&key) {
                    Ok(Some(object)) => visit(Ok(object))?,
                    // The entry is no regular file, or has been removed since the folder was listed.
                    Ok(None) => Walk::Continue,
                    Err(error) => visit(Err(error))?,
                }
            };
            if next == Walk::Stop {
                return Ok(Walk::Stop);
            }
        }
        Ok(Walk::Continue)
    }

    /// Visits every file under `folder` in order of key, and fails at the first that cannot be read.
    pub fn for_each_object(&self, folder: &str, visit: &mut dyn FnMut(Object) -> Result<()>) -> Result<()> {
        self.walk(folder, &|_| true, &mut |found| {
            visit(found?)?;
            Ok(Walk::Continue)
        })?;
        Ok(())
    }
}

/// Whether a sender may have written the file, and may change it in place.
pub fn is_senders(key: &str) -> bool {
    key.starts_with(paths::LANDING) || key.starts_with(paths::INBOX)
}

pub fn object_of(key: &str, metadata: &Metadata) -> Object {
    // A sender's tool may keep a file's old modification time, while S3 dates an object by its arrival.
    let modified = if key.starts_with(paths::INBOX) {
        Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32).unwrap_or_default()
    } else {
        modification_time(metadata)
    };
    Object { key: key.into(), etag: etag_of(metadata), version: None, size: metadata.len(), modified }
}

pub fn etag_of(metadata: &Metadata) -> String {
    let modified = modification_time(metadata).as_nanosecond();
    format!("{:x}-{modified:x}-{:x}", metadata.len(), metadata.ino())
}

/// Whether two ETags may be those of a file and of a copy that kept its modification time.
pub fn are_etags_of_copies(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|etag| etag.rsplit_once('-').map(|(without_inode, _)| without_inode));
    one == other
}

pub fn modification_time(metadata: &Metadata) -> Timestamp {
    Timestamp::new(metadata.mtime(), metadata.mtime_nsec() as i32).unwrap_or_default()
}

fn persist<F>(file: NamedTempFile<F>, path: &Path, mode: Mode) -> std::result::Result<F, PersistError<F>> {
    match mode {
        Mode::CreateOnly => file.persist_noclobber(path),
        Mode::Overwrite => file.persist(path),
    }
}

/// In a bucket, a folder with nothing in it does not exist. The removal fails harmlessly if it is not empty.
fn remove_parent_if_empty(path: &Path) {
    if let Some(parent) = path.parent() {
        fs::remove_dir(parent).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_cannot_leave_the_bucket() {
        let tree = FileTree::new(PathBuf::from("bucket"), Arc::new(crate::disk::Unsynced));
        for key in ["/a", "..", "../a", "a/../b", "a/./b"] {
            assert!(tree.path(key).is_err(), "{key}");
        }
        for key in ["a", "a/b/", "a/..b", "a/.hidden"] {
            assert_eq!(tree.path(key).unwrap(), Path::new("bucket").join(key));
        }
    }
}
