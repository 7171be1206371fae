//! Stores the bucket's objects as files in a plain folder, where a key is a relative path.
//!
//! Any number of processes may use the folder at once, without a lock, because of these invariants:
//!
//! - An object is written in the scratch folder, and gets its key in one atomic step. A reader sees all of it
//!   or none of it, and a killed writer leaves nothing in the bucket.
//! - In a home, a write returns only once the object would outlast a power loss, and a sender's file is synced when
//!   it is first opened. So neither the registry nor a manifest names a file that could be lost.
//! - A create-only write takes that step in a way that fails if the key exists. Of several racing writers,
//!   exactly one succeeds.
//! - Fleet never writes into a file that has a key. It replaces the file. Only a customer may change a file
//!   in place, and only in landing or the inbox.
//! - An ETag is made of a file's length, modification time and inode, so it changes when the file is changed
//!   or replaced. Opening or copying an object checks the ETag. There are no versions, so an earlier state is
//!   gone.

mod io_errors;
mod lasting;
mod scratch;
mod still_written;
mod tree;
mod writer;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use fleet_store::{Body, Copied, Mode, Object, ObjectWriter, Objects, Page, PreparedCopy, Result};
use tempfile::NamedTempFile;

use crate::disk::{Disk, Unsynced};
pub(crate) use io_errors::{outage_at, unless_missing};
pub(crate) use scratch::Scratch;
pub(crate) use still_written::{QUIET_TIME, time_until_quiet};
use tree::is_senders;
pub(crate) use tree::{FileTree, Walk, are_etags_of_copies, etag_of, modification_time, object_of};
use writer::Writer;

const PAGE_SIZE: usize = 5000;

/// The bucket of an embedded home.
#[derive(Clone)]
pub struct Folder {
    pub(crate) tree: FileTree,
    pub(crate) scratch: Scratch,
}

impl Folder {
    /// Creates both folders if they are new. `scratch` must be outside `root`, and on the same file system.
    /// Nothing is synced, so this is not for a folder that must last.
    pub fn open(root: PathBuf, scratch: PathBuf) -> Result<Self> {
        Self::open_on(Arc::new(Unsynced), root, scratch)
    }

    pub(crate) fn open_on(disk: Arc<dyn Disk>, root: PathBuf, scratch: PathBuf) -> Result<Self> {
        for folder in [&root, &scratch] {
            fs::create_dir_all(folder).map_err(outage_at(folder))?;
        }
        Ok(Self { tree: FileTree::new(root, disk), scratch: Scratch::new(scratch) })
    }

    /// Returns `None` if that state of the object is gone, or if it changed during the copy.
    fn copy_to_scratch(&self, from: &Object) -> Result<Option<NamedTempFile>> {
        let Some(mut source) = self.tree.open(from)? else { return Ok(None) };
        let mut copy = self.scratch.new_file()?;
        io::copy(&mut source, copy.as_file_mut())?;

        if etag_of(&source.metadata()?) != from.etag {
            return Ok(None);
        }
        self.tree.sync_contents(&copy)?;
        Ok(Some(copy))
    }

    /// Returns `None` if no hard link can be made, or if the file is no longer in that state.
    fn link_in_scratch(&self, from: &Object) -> Result<Option<NamedTempFile<()>>> {
        let path = self.tree.path(&from.key)?;
        let Ok(link) = self.scratch.new_link(&path) else { return Ok(None) };
        match fs::metadata(link.path()) {
            Ok(metadata) if etag_of(&metadata) == from.etag => Ok(Some(link)),
            _ => Ok(None),
        }
    }

    fn place_copy<F>(&self, copy: NamedTempFile<F>, to: &str, mode: Mode) -> Result<Copied> {
        let is_placed = self.tree.place(copy, to, mode)?;
        Ok(if is_placed { Copied::Done } else { Copied::TargetExists })
    }
}

impl Objects for Folder {
    fn url(&self, key: &str) -> String {
        self.tree.url(key)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        self.tree.head(key)
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        let stored = self.tree.head(&object.key)?;
        Ok(stored.is_some_and(|stored| stored.etag == object.etag))
    }

    fn is_whole(&self, object: &Object) -> bool {
        let is_open = self.tree.path(&object.key).is_ok_and(|path| still_written::is_open_for_writing(&path));
        !is_open && time_until_quiet(object, QUIET_TIME).is_zero()
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        Ok(self.tree.open(object)?.map(Body::File))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        let mut file = self.scratch.new_file()?;
        file.write_all(bytes)?;
        self.tree.sync_contents(&file)?;
        self.tree.place(file, key, mode)
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        let file = self.scratch.new_file()?;
        Ok(Box::new(Writer::new(self.tree.clone(), key, file)))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        // A hard link is as good as a copy of a file that nobody writes into, which holds outside a customer's zones.
        let may_link = !is_senders(&from.key) && mode == Mode::CreateOnly;
        if may_link && let Some(link) = self.link_in_scratch(from)? {
            return self.place_copy(link, to, mode);
        }

        match self.copy_to_scratch(from)? {
            Some(copy) => self.place_copy(copy, to, mode),
            None => Ok(Copied::SourceGone),
        }
    }

    fn prepare_copy<'a>(&'a self, from: &'a Object, to: &'a str) -> Result<PreparedCopy<'a>> {
        let copy = self.copy_to_scratch(from)?;
        Ok(Box::new(move || match copy {
            Some(copy) => self.place_copy(copy, to, Mode::Overwrite),
            None => Ok(Copied::SourceGone),
        }))
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        // A prefix may end in the middle of a name, so the walk starts in the last folder that it names in
        // full.
        let folder = match prefix.rfind('/') {
            Some(slash) => &prefix[..=slash],
            None => "",
        };

        let mut items = Vec::new();
        let ending = self.tree.walk(folder, &|key| is_listed(key, prefix, after), &mut |found| {
            items.push(found?);
            Ok(if items.len() < PAGE_SIZE { Walk::Continue } else { Walk::Stop })
        })?;

        let next = match ending {
            Walk::Continue => None,
            Walk::Stop => items.last().map(|last| last.key.clone()),
        };
        Ok(Page { items, next })
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.tree.remove_file(key)
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        let mut count = 0;
        self.tree.for_each_object(prefix, &mut |_| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        let count = self.count_versions(prefix)?;
        self.tree.remove_folder(prefix)?;
        Ok(count)
    }
}

/// Returns whether a listing includes the file `key`, or must enter the folder `key`.
fn is_listed(key: &str, prefix: &str, after: Option<&str>) -> bool {
    if !key.starts_with(prefix) {
        return false;
    }
    let Some(after) = after else { return true };

    // The folder that holds `after` sorts before it, and may still hold later keys.
    let is_folder_of_after = key.ends_with('/') && after.starts_with(key);
    key > after || is_folder_of_after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_resumes_inside_the_folder_of_its_last_key() {
        let cases = [
            ("a/b/1", None, true),
            ("b/1", None, false),
            ("a/a/", Some("a/b/2"), false),
            ("a/b/", Some("a/b/2"), true),
            ("a/b/1", Some("a/b/2"), false),
            ("a/b/2", Some("a/b/2"), false),
            ("a/b/2", Some("a/b/20"), false),
            ("a/b/3", Some("a/b/2"), true),
            ("a/c/", Some("a/b/2"), true),
        ];
        for (key, after, expected) in cases {
            assert_eq!(is_listed(key, "a/", after), expected, "{key} after {after:?}");
        }
    }
}
