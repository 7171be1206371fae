//! The bucket.

use std::fs::File;
use std::io::{self, Read};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Page, Result};

/// One state of one key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub key: String,
    /// Changes whenever the bytes do.
    pub etag: String,
    /// Keeps this state readable after the key is overwritten, where the store has versions.
    pub version: Option<String>,
    pub size: u64,
    pub modified: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Overwrite,
    CreateOnly,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Copied {
    Done,
    TargetExists,
    SourceGone,
}

pub type PreparedCopy<'a> = Box<dyn FnOnce() -> Result<Copied> + Send + 'a>;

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

/// An object of any size on its way in. Nothing is visible before `commit`, and dropping it leaves nothing.
pub trait ObjectWriter: io::Write + Send {
    fn commit(self: Box<Self>) -> Result<Object>;
}

pub trait Objects: Send + Sync {
    /// How artifacts and people refer to `key`.
    fn url(&self, key: &str) -> String;

    fn head(&self, key: &str) -> Result<Option<Object>>;

    /// Whether exactly this state can still be read.
    fn holds(&self, object: &Object) -> Result<bool>;

    /// Exactly this state, or None if it is gone. A stream that breaks gives an error, never a short read.
    fn open(&self, object: &Object) -> Result<Option<Body>>;

    /// False if `mode` is create-only and the key exists.
    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool>;

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>>;

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied>;

    /// Does all of an overwriting copy that can be done unseen, and returns the rest, which may be dropped.
    fn prepare_copy<'a>(&'a self, from: &'a Object, to: &'a str) -> Result<PreparedCopy<'a>> {
        Ok(Box::new(move || self.copy(from, to, Mode::Overwrite)))
    }

    /// In order of key, from just after `after`. A listed object may lack its version.
    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>>;

    fn delete(&self, key: &str) -> Result<()>;

    /// Of the objects under a prefix that ends with `/`, with the earlier versions that the store keeps.
    fn count_versions(&self, prefix: &str) -> Result<u64>;

    /// Removes all of those for good, and returns how many there were.
    fn erase(&self, prefix: &str) -> Result<u64>;
}

impl dyn Objects + '_ {
    /// At most `limit` + 1 bytes of `object`, so that the caller can tell that it is too large.
    pub fn read(&self, object: &Object, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(body) = self.open(object)? else { return Ok(None) };
        let mut bytes = Vec::new();
        body.take(limit + 1).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// One of Fleet's own small files.
    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let Some(object) = self.head(key)? else { return Ok(None) };
        let bytes = self.read(&object, 64 << 20)?;
        bytes.ok_or_else(|| Error::Outage(format!("{key} changed while it was read"))).map(Some)
    }

    pub fn get_json<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).map_err(|error| Error::Fault(format!("{key}: {error}")))
        };
        self.get(key)?.map(parse).transpose()
    }

    pub fn put_json(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.put(key, &fleet_model::to_json(value), Mode::Overwrite).map(drop)
    }

    pub fn each(&self, prefix: &str, mut visit: impl FnMut(Object) -> Result<()>) -> Result<()> {
        Page::each(|after| self.list(prefix, after), &mut visit)
    }

    /// At most `most` objects under `prefix`.
    pub fn first(&self, prefix: &str, most: usize) -> Result<Vec<Object>> {
        let (mut found, mut after) = (Vec::new(), None);
        loop {
            let page = self.list(prefix, after.as_deref())?;
            found.extend(page.items);
            after = page.next;
            if after.is_none() || found.len() >= most {
                found.truncate(most);
                return Ok(found);
            }
        }
    }
}
