//! Pins a file: hashes its bytes once, so that every later step reads those bytes and no others.
//!
//! A sender can overwrite a file at any time. Without a pin, Fleet could check one file and load another.
//!
//! # Invariants
//!
//! - A pin's `sha256` is the hash of all the bytes of its `object`. If that state is lost while it is hashed, no
//!   pin is made.
//! - A later step reads the state that [`Pin::locate`] gives, and never the key alone.
//! - What is pinned is the bytes. A later state of the key with the same hash is as good as the pinned one, and
//!   a state with any other hash is never given in its place.

use std::io::{self, Write};

use fleet_model::{Digest, Hasher};
use serde::{Deserialize, Serialize};

use crate::checksum::{Checksum, QuickHasher};
use crate::{Body, Error, Object, ObjectWriter, Objects, Result};

/// One state of an object, together with the hash of its bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub object: Object,
    pub sha256: Digest,
}

impl Pin {
    /// Pins what is at `key` now, which reads all of it. Returns `None` if there is no such object.
    pub fn take(objects: &dyn Objects, key: &str) -> Result<Option<Self>> {
        let Some(object) = objects.head(key)? else {
            return Ok(None);
        };
        match Self::of(objects, &object)? {
            Some(pin) => Ok(Some(pin)),
            None => Err(Error::Outage(format!("{key} changed while it was hashed"))),
        }
    }

    /// Pins this state, which reads all of it. Returns `None` if it is gone before that is done.
    pub fn of(objects: &dyn Objects, object: &Object) -> Result<Option<Self>> {
        let Some(body) = objects.open(object)? else { return Ok(None) };
        let (sha256, size) = Hasher::read(body)?;
        if size != object.size || !objects.holds(object)? {
            return Ok(None);
        }
        Ok(Some(Self { object: object.clone(), sha256 }))
    }

    /// Finds where the pinned bytes can be read: in the pinned state, or else in the key's present state if that
    /// has the same hash. Returns `None` if the bytes are gone.
    pub fn locate(&self, objects: &dyn Objects) -> Result<Option<Object>> {
        if objects.holds(&self.object)? {
            return Ok(Some(self.object.clone()));
        }

        match Self::take(objects, &self.object.key)? {
            Some(present) if present.sha256 == self.sha256 => Ok(Some(present.object)),
            _ => Ok(None),
        }
    }
}

/// Hashes an object as it is written, so that it need not be read back to be pinned.
pub struct PinningWriter {
    writer: Box<dyn ObjectWriter>,
    sha256_hasher: Hasher,
    quick_hasher: QuickHasher,
}

impl PinningWriter {
    pub fn create(objects: &dyn Objects, key: &str) -> Result<Self> {
        let writer = objects.create(key)?;
        Ok(Self { writer, sha256_hasher: Hasher::default(), quick_hasher: QuickHasher::default() })
    }

    /// Makes the object visible. Returns its pin, and the checksum by which its bytes can be checked quickly.
    pub fn commit(self) -> Result<(Pin, Checksum)> {
        let object = self.writer.commit()?;
        let sha256 = self.sha256_hasher.finish();
        let checksum = Checksum { sha256: sha256.clone(), xxh3: self.quick_hasher.finish() };
        Ok((Pin { object, sha256 }, checksum))
    }

    /// Does as [`ObjectWriter::take_back`].
    pub fn take_back(self) -> Result<Body> {
        self.writer.take_back()
    }
}

impl Write for PinningWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer.write(bytes)?;
        let written = &bytes[..count];
        self.sha256_hasher.update(written);
        self.quick_hasher.update(written);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
