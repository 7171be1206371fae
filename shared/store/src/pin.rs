//! Bytes that were hashed once, and that every later step must find unchanged.

use std::io::{self, Write};

use fleet_model::{Digest, Hasher};
use serde::{Deserialize, Serialize};

use crate::checksum::{Checksum, QuickHasher};
use crate::hash_thread::HashThread;
use crate::{Error, Object, ObjectWriter, Objects, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub object: Object,
    pub sha256: Digest,
}

impl Pin {
    /// Hashes what is at `key` now.
    pub fn take(objects: &dyn Objects, key: &str) -> Result<Option<Self>> {
        let Some(object) = objects.head(key)? else { return Ok(None) };
        let changed = || Error::Outage(format!("{key} changed while it was hashed"));
        let (sha256, size) = Hasher::read(objects.open(&object)?.ok_or_else(changed)?)?;
        if size != object.size || !objects.holds(&object)? {
            return Err(changed());
        }
        Ok(Some(Self { object, sha256 }))
    }

    /// Where the pinned bytes can be read: in the pinned state, or in a later one with the same hash.
    pub fn locate(&self, objects: &dyn Objects) -> Result<Option<Object>> {
        if objects.holds(&self.object)? {
            return Ok(Some(self.object.clone()));
        }
        Ok(Self::take(objects, &self.object.key)?
            .filter(|now| now.sha256 == self.sha256)
            .map(|now| now.object))
    }
}

/// Hashes an object as it is written.
pub struct PinningWriter {
    writer: Box<dyn ObjectWriter>,
    hasher: HashThread,
    quick: QuickHasher,
}

impl PinningWriter {
    pub fn create(objects: &dyn Objects, key: &str) -> Result<Self> {
        Ok(Self { writer: objects.create(key)?, hasher: HashThread::start()?, quick: QuickHasher::default() })
    }

    pub fn commit(self) -> Result<(Pin, Checksum)> {
        let pin = Pin { object: self.writer.commit()?, sha256: self.hasher.finish() };
        let checksum = Checksum { sha256: pin.sha256.clone(), xxh3: self.quick.finish() };
        Ok((pin, checksum))
    }
}

impl Write for PinningWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer.write(bytes)?;
        self.hasher.update(&bytes[..count])?;
        self.quick.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
