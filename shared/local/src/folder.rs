//! A plain folder as the bucket. A key is a path, and an object appears whole, by a rename or a link.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fleet_model::paths;
use fleet_store::{Body, Copied, Error, Mode, Object, ObjectWriter, Objects, Page, PreparedCopy, Result};
use jiff::Timestamp;
use tempfile::NamedTempFile;

const PAGE: usize = 5000;

#[derive(Clone)]
pub struct Folder {
    root: PathBuf,
    /// On the same file system, and outside the bucket.
    scratch: PathBuf,
}

fn outage(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Outage(format!("{}: {error}", path.display()))
}

/// None where no file can be, whatever the reason in the path.
fn found<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(e)
            if matches!(
                e.kind(),
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some).map_err(outage(path)),
    }
}

fn object(key: &str, metadata: &Metadata) -> Object {
    let modified = Timestamp::new(metadata.mtime(), metadata.mtime_nsec() as i32).unwrap_or_default();
    let etag = format!("{:x}-{:x}-{:x}", metadata.len(), modified.as_nanosecond(), metadata.ino());
    Object { key: key.into(), etag, version: None, size: metadata.len(), modified }
}

impl Folder {
    pub fn open(root: PathBuf, scratch: PathBuf) -> Result<Self> {
        for folder in [&root, &scratch] {
            fs::create_dir_all(folder).map_err(outage(folder))?;
        }
        Ok(Self { root, scratch })
    }

    /// Removes what killed processes left. A live writer holds a lock on its file.
    pub fn clear_scratch(&self) -> Result<()> {
        for entry in fs::read_dir(&self.scratch).map_err(outage(&self.scratch))?.flatten() {
            let is_old = entry
                .metadata()
                .and_then(|m| m.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() > 5));
            if is_old && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
                found(fs::remove_file(entry.path()), &entry.path())?;
            }
        }
        Ok(())
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        if key.starts_with('/') || key.split('/').any(|part| matches!(part, "." | "..")) {
            return Err(Error::Fault(format!("the key {key} leaves the bucket")));
        }
        Ok(self.root.join(key))
    }

    pub(crate) fn temporary(&self) -> Result<NamedTempFile> {
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let file = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(&self.scratch)
            .map_err(outage(&self.scratch))?;
        file.as_file().lock().map_err(outage(file.path()))?;
        Ok(file)
    }

    /// False if `mode` is create-only and the key exists.
    fn place<F>(&self, mut file: NamedTempFile<F>, key: &str, mode: Mode) -> Result<bool> {
        let path = self.path(key)?;
        for has_folder in [false, true] {
            let placed =
                if mode == Mode::CreateOnly { file.persist_noclobber(&path) } else { file.persist(&path) };
            match placed {
                Ok(_) => break,
                Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
                Err(failed) if failed.error.kind() == ErrorKind::NotFound && !has_folder => {
                    file = failed.file
                }
                Err(failed) => return Err(outage(&path)(failed.error)),
            }
            fs::create_dir_all(path.parent().unwrap_or(&self.root)).map_err(outage(&path))?;
        }
        Ok(true)
    }

    /// None if that state of the file is gone.
    fn duplicate(&self, from: &Object) -> Result<Option<NamedTempFile>> {
        let Some(Body::File(mut source)) = self.open(from)? else { return Ok(None) };
        let mut file = self.temporary()?;
        io::copy(&mut source, file.as_file_mut())?;
        Ok((object("", &source.metadata()?).etag == from.etag).then_some(file))
    }

    fn place_copy<F>(&self, file: Option<NamedTempFile<F>>, to: &str, mode: Mode) -> Result<Copied> {
        let Some(file) = file else { return Ok(Copied::SourceGone) };
        Ok(if self.place(file, to, mode)? { Copied::Done } else { Copied::TargetExists })
    }

    /// When a file or folder last came into or left `folder`. None if that cannot be read.
    pub(crate) fn modified(&self, folder: &str) -> Option<SystemTime> {
        fs::metadata(self.path(folder).ok()?).and_then(|metadata| metadata.modified()).ok()
    }

    /// The keys of what lies directly in `folder`, in order. A folder's ends with `/`.
    pub(crate) fn children(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let path = self.path(folder)?;
        let mut keys = Vec::new();
        for entry in found(fs::read_dir(&path), &path)?.into_iter().flatten() {
            let entry = entry.map_err(outage(&path))?;
            let slash = if entry.file_type().map_err(outage(&path))?.is_dir() { "/" } else { "" };
            let key = format!("{folder}{}{slash}", entry.file_name().to_string_lossy());
            if is_wanted(&key) {
                keys.push(key);
            }
        }
        keys.sort();
        Ok(keys)
    }

    /// Visits the files under `folder` in order of key, until `visit` returns false. Folders that `is_wanted`
    /// refuses are not entered.
    pub(crate) fn walk(
        &self,
        folder: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Object) -> Result<bool>,
    ) -> Result<bool> {
        self.walk_readable(folder, is_wanted, &mut |found| visit(found?))
    }

    /// The same, but a file or folder that cannot be read is given to `visit` as an error, and may be passed over.
    pub(crate) fn walk_readable(
        &self,
        folder: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Result<Object>) -> Result<bool>,
    ) -> Result<bool> {
        let keys = match self.children(folder, is_wanted) {
            Ok(keys) => keys,
            Err(error) => return visit(Err(error)),
        };
        for key in keys {
            let goes_on = match key.ends_with('/') {
                true => self.walk_readable(&key, is_wanted, visit)?,
                false => self.head(&key).transpose().map_or(Ok(true), &mut *visit)?,
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

struct Writer {
    folder: Folder,
    key: String,
    file: BufWriter<NamedTempFile>,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl ObjectWriter for Writer {
    fn commit(self: Box<Self>) -> Result<Object> {
        let file = self.file.into_inner().map_err(|error| error.into_error())?;
        let object = object(&self.key, &file.as_file().metadata()?);
        self.folder.place(file, &self.key, Mode::Overwrite).map(|_| object)
    }
}

impl Objects for Folder {
    fn url(&self, key: &str) -> String {
        self.root.join(key).display().to_string()
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        let path = self.path(key)?;
        Ok(found(fs::metadata(&path), &path)?
            .filter(Metadata::is_file)
            .map(|metadata| object(key, &metadata)))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        Ok(self.head(&object.key)?.is_some_and(|now| now.etag == object.etag))
    }

    fn open(&self, wanted: &Object) -> Result<Option<Body>> {
        let path = self.path(&wanted.key)?;
        let Some(file) = found(File::open(&path), &path)? else { return Ok(None) };
        Ok((object(&wanted.key, &file.metadata()?).etag == wanted.etag).then_some(Body::File(file)))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        let mut file = self.temporary()?;
        file.write_all(bytes)?;
        self.place(file, key, mode)
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        Ok(Box::new(Writer {
            folder: self.clone(),
            key: key.into(),
            file: BufWriter::with_capacity(64 << 10, self.temporary()?),
        }))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        // Fleet never writes into a file that it has placed, so a link is a copy. A customer may.
        if !from.key.starts_with(paths::LANDING) && mode == Mode::CreateOnly {
            let path = self.path(&from.key)?;
            let link = tempfile::Builder::new().make_in(&self.scratch, |link| fs::hard_link(&path, link));
            if let Some(link) = link
                .ok()
                .filter(|link| fs::metadata(link.path()).is_ok_and(|m| object("", &m).etag == from.etag))
            {
                return self.place_copy(Some(link), to, mode);
            }
        }
        self.place_copy(self.duplicate(from)?, to, mode)
    }

    fn prepare_copy<'a>(&'a self, from: &'a Object, to: &'a str) -> Result<PreparedCopy<'a>> {
        let file = self.duplicate(from)?;
        Ok(Box::new(move || self.place_copy(file, to, Mode::Overwrite)))
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        let is_wanted = |key: &str| {
            let is_passed =
                after.is_some_and(|after| key <= after && !(key.ends_with('/') && after.starts_with(key)));
            key.starts_with(prefix) && !is_passed
        };
        let mut items = Vec::new();
        let is_whole = self.walk(
            &prefix[..prefix.rfind('/').map_or(0, |slash| slash + 1)],
            &is_wanted,
            &mut |object| {
                items.push(object);
                Ok(items.len() < PAGE)
            },
        )?;
        let next = items.last().filter(|_| !is_whole).map(|object| object.key.clone());
        Ok(Page { items, next })
    }

    fn delete(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        found(fs::remove_file(&path), &path)?;
        // In a bucket, a folder with nothing in it does not exist.
        path.parent().into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        let mut count = 0;
        self.walk(prefix, &|_| true, &mut |_| {
            count += 1;
            Ok(true)
        })?;
        Ok(count)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        let (count, path) = (self.count_versions(prefix)?, self.path(prefix)?);
        found(fs::remove_dir_all(&path), &path)?;
        path.parent().into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(count)
    }
}
