//! Walks and copies plain files, with their modification times.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use fleet_store::Result;

use crate::folder::{outage_at, unless_missing};

/// A file system's clock may be this coarse, so a file can change within this time and keep its modification time.
const CLOCK_STEP: Duration = Duration::from_secs(2);

pub enum Entry<'a> {
    File(&'a Path),
    /// A folder comes after all that is in it.
    Folder(&'a Path),
}

/// Visits what lies under `folder`, and then that folder, by paths that are relative to `root`. Symbolic links are
/// passed over, as is whatever is removed meanwhile.
pub fn walk(root: &Path, folder: &Path, visit: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
    let path = root.join(folder);
    let Some(entries) = unless_missing(fs::read_dir(&path), &path)? else { return Ok(()) };
    for entry in entries {
        let entry = entry.map_err(outage_at(&path))?;
        let kind = entry.file_type().map_err(outage_at(&path))?;
        let relative = folder.join(entry.file_name());
        if kind.is_dir() {
            walk(root, &relative, visit)?;
        } else if kind.is_file() {
            visit(Entry::File(&relative))?;
        }
    }
    visit(Entry::Folder(folder))
}

/// Does nothing if `from` is gone. A file's modification time is kept, since the order of batches depends on it.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let Some(mut source) = unless_missing(File::open(from), from)? else { return Ok(()) };
    let modified = source.metadata().and_then(|metadata| metadata.modified()).map_err(outage_at(from))?;
    let mut target = create(to)?;
    io::copy(&mut source, &mut target).map_err(outage_at(to))?;
    target.set_modified(modified).map_err(outage_at(to))
}

/// Makes the folders above it too.
pub fn create(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(outage_at(folder))?;
    }
    File::create(path).map_err(outage_at(path))
}

/// Whether a later change to the file is sure to give it another modification time than it had at `moment`.
pub fn was_settled_at(metadata: &Metadata, moment: SystemTime) -> bool {
    metadata.modified().is_ok_and(|modified| modified + CLOCK_STEP < moment)
}

/// Makes `folder` in `copy_root` the same as in `home`. It spares the files that have not changed since a mirroring that
/// began at `earlier`.
pub fn mirror(home: &Path, copy_root: &Path, folder: &Path, earlier: Option<SystemTime>) -> Result<()> {
    walk(copy_root, folder, &mut |entry| {
        match entry {
            Entry::File(path) if !home.join(path).is_file() => fs::remove_file(copy_root.join(path))?,
            // This fails harmlessly unless the folder has become empty. Its name may be a purged tenant's.
            Entry::Folder(path) => fs::remove_dir(copy_root.join(path)).unwrap_or_default(),
            Entry::File(_) => {}
        }
        Ok(())
    })?;
    walk(home, folder, &mut |entry| {
        let Entry::File(path) = entry else { return Ok(()) };
        let (from, to) = (home.join(path), copy_root.join(path));
        if earlier.is_some_and(|earlier| is_copied(&from, &to, earlier)) { Ok(()) } else { copy(&from, &to) }
    })
}

fn is_copied(from: &Path, to: &Path, earlier: SystemTime) -> bool {
    let (Ok(original), Ok(copied)) = (fs::metadata(from), fs::metadata(to)) else { return false };
    original.len() == copied.len()
        && original.modified().ok() == copied.modified().ok()
        && was_settled_at(&original, earlier)
}
