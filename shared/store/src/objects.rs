//! The port for the bucket, which is S3 or a folder.

use std::fs::File;
use std::io::{self, Read};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Page, Result};

/// The size limit for a file of Fleet's own that is read into memory.
const MAX_SMALL_FILE_BYTES: u64 = 64 << 20;

/// One state of one key: the object as it was when it was looked at. Overwriting the key makes a new state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub key: String,
    /// A tag that changes whenever the bytes do.
    pub etag: String,
    /// Where the bucket keeps versions, the id by which this state can be read after the key is overwritten.
    pub version: Option<String>,
    pub size: u64,
    pub modified: Timestamp,
}

/// Whether a write may replace an object that exists.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Overwrite,
    CreateOnly,
}

/// How a copy ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Copied {
    Done,
    /// The copy was create-only, and its target was left as it was.
    TargetExists,
    /// The state that was to be copied can no longer be read.
    SourceGone,
}

/// The last step of a copy, which makes the target visible. Dropping it abandons the copy.
pub type PreparedCopy<'a> = Box<dyn FnOnce() -> Result<Copied> + Send + 'a>;

/// The bytes of an object. A local file is given as such, so that a reader that must seek needs no copy of it.
pub enum Body {
    File(File),
    Stream(Box<dyn Read + Send>),
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Stream(stream) => stream.read(buffer),
        }
    }
}

/// Writes an object of any size. Nothing is visible before `commit`, and dropping the writer leaves nothing.
pub trait ObjectWriter: io::Write + Send {
    fn commit(self: Box<Self>) -> Result<Object>;

    /// Gives up the object, and returns what was written, for a caller who will write the key again.
    ///
    /// S3 cannot read an upload that is not complete. A large object is therefore completed first, and is the key's
    /// present state until the caller has written it again. Only a reader by [`crate::Pin`] is sure not to see it.
    fn take_back(self: Box<Self>) -> Result<Body>;
}

/// A bucket of objects. A method that takes an [`Object`] acts on exactly that state, never on a later one.
pub trait Objects: Send + Sync {
    /// Returns the address by which artifacts and people refer to `key`.
    fn url(&self, key: &str) -> String;

    /// Returns the present state of `key`, or `None` if there is no such object.
    fn head(&self, key: &str) -> Result<Option<Object>>;

    /// Whether exactly this state can still be read.
    fn holds(&self, object: &Object) -> Result<bool>;

    /// Whether whoever wrote this state has finished. In S3 that is so of any object that can be seen.
    fn is_whole(&self, _object: &Object) -> bool {
        true
    }

    /// Opens exactly this state, or returns `None` if it is gone. A stream that breaks gives an error, never a
    /// short read.
    fn open(&self, object: &Object) -> Result<Option<Body>>;

    /// Writes an object from memory. Returns false if `mode` is create-only and the key exists.
    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool>;

    /// Starts to write an object as a stream.
    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>>;

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied>;

    /// Does as much of an overwriting copy as can be done without changing the target, and returns the rest.
    fn prepare_copy<'a>(&'a self, from: &'a Object, to: &'a str) -> Result<PreparedCopy<'a>> {
        Ok(Box::new(move || self.copy(from, to, Mode::Overwrite)))
    }

    /// Lists the objects under `prefix` in the order of their keys, from just after the key `after`. A listed
    /// object may lack its `version`.
    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>>;

    /// Deletes the object, if there is one. The bucket may keep its earlier versions.
    fn delete(&self, key: &str) -> Result<()>;

    /// Counts the objects under `prefix`, together with the earlier versions that the bucket keeps. The prefix
    /// must end with `/`.
    fn count_versions(&self, prefix: &str) -> Result<u64>;

    /// Removes for good all that [`Objects::count_versions`] counts, and returns how many there were.
    fn erase(&self, prefix: &str) -> Result<u64>;
}

impl dyn Objects + '_ {
    /// Reads at most `limit` + 1 bytes of `object`, so that the caller can tell when it is too large. Returns
    /// `None` if this state is gone.
    pub fn read(&self, object: &Object, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(body) = self.open(object)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        body.take(limit + 1).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Reads one of Fleet's own small files. Returns `None` if there is no such object.
    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let Some(object) = self.head(key)? else {
            return Ok(None);
        };
        let Some(bytes) = self.read(&object, MAX_SMALL_FILE_BYTES)? else {
            return Err(Error::Outage(format!("{key} changed while it was read")));
        };
        Ok(Some(bytes))
    }

    /// Reads one of Fleet's own JSON files. It is a fault if the file does not hold a `T`.
    pub fn get_json<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let Some(bytes) = self.get(key)? else {
            return Ok(None);
        };
        match serde_json::from_slice::<T>(&bytes) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(Error::Fault(format!("{key}: {error}"))),
        }
    }

    /// Writes `value` as JSON, over any object that has this key.
    pub fn put_json(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.put(key, &fleet_model::to_json(value), Mode::Overwrite)?;
        Ok(())
    }

    /// Visits each object under `prefix`, in the order of their keys.
    pub fn each(&self, prefix: &str, visit: impl FnMut(Object) -> Result<()>) -> Result<()> {
        Page::each(|after| self.list(prefix, after), visit)
    }

    /// Returns the first objects under `prefix`, and at most `limit` of them.
    pub fn first(&self, prefix: &str, limit: usize) -> Result<Vec<Object>> {
        let mut found = Vec::new();
        let mut after: Option<String> = None;
        loop {
            let page = self.list(prefix, after.as_deref())?;
            found.extend(page.items);

            after = page.next;
            if after.is_none() || found.len() >= limit {
                found.truncate(limit);
                return Ok(found);
            }
        }
    }
}
