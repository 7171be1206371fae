//! The bucket in memory, which notes each write that must never happen.

use std::io::{self, Cursor};
use std::ops::Bound;
use std::sync::Arc;

use fleet_model::{Digest, paths};
use fleet_store::records::Tombstone;
use fleet_store::{Body, Clock, Copied, Mode, Object, ObjectWriter, Objects, Page, Result};

use super::{Contents, Memory, StoredObject, StoredVersion};
use crate::scenario::inbox_dataset;

impl Memory {
    /// Writes without looking for violations, as suits a customer, who may change landing.
    pub fn put_unchecked(&self, key: &str, bytes: &[u8]) -> Object {
        let mut contents = self.contents();
        let mut object = Object {
            key: key.into(),
            etag: Digest::of(bytes).prefix(16).into(),
            version: None,
            size: bytes.len() as u64,
            modified: self.clock.now(),
        };
        let bytes: Arc<[u8]> = bytes.into();

        if self.is_versioned {
            object.version = Some(contents.versions.len().to_string());
            contents.versions.push(Some(StoredVersion { key: key.into(), bytes: bytes.clone() }));
        }
        contents.objects.insert(key.into(), StoredObject { object: object.clone(), bytes });
        if [paths::INBOX, paths::LANDING, paths::RAW].iter().any(|zone| key.starts_with(zone)) {
            contents.new_keys.push(key.into());
        }
        object
    }

    /// Notes each rule that Fleet breaks by writing or deleting `key` now.
    fn note_violations(&self, key: &str) {
        let mut contents = self.contents();
        let exists = contents.objects.contains_key(key);
        // Fleet itself writes the package of a file in the inbox, but only once.
        let is_from_inbox = key.contains(&format!("/dataset={}/", inbox_dataset()));
        let changes_landing = key.starts_with(paths::LANDING) && (exists || !is_from_inbox);
        if key.starts_with(paths::INBOX) || changes_landing || (key.starts_with(paths::RAW) && exists) {
            contents.violations.push(format!("{key} was changed"));
        }
        if alters_committed_package(&contents, key) {
            contents.violations.push(format!("{key} was written after its package was committed"));
        }
    }

    /// Returns the bytes of exactly this state of the object, if it can still be read.
    fn bytes_of(&self, object: &Object) -> Option<Arc<[u8]>> {
        let contents = self.contents();
        if let Some(version_id) = &object.version {
            let index: usize = version_id.parse().unwrap();
            let version = contents.versions[index].as_ref()?;
            return Some(version.bytes.clone());
        }

        let stored = contents.objects.get(&object.key)?;
        if stored.object.etag != object.etag {
            return None;
        }
        Some(stored.bytes.clone())
    }
}

/// A raw package is committed by its manifest. Only a retraction or a load rule may be added to it from then on.
fn alters_committed_package(contents: &Contents, key: &str) -> bool {
    let Ok((batch, file)) = paths::Batch::parse(key) else {
        return false;
    };
    if file == paths::RETRACTION || file.starts_with(paths::LOAD_RULES) {
        return false;
    }
    // A purge may erase a package from under two publishers, and removes the rest in its next pass.
    if contents.items.contains_key(&Tombstone::key_of(batch.tenant())) {
        return false;
    }
    contents.objects.contains_key(&batch.manifest())
}

struct BufferedWriter {
    memory: Memory,
    key: String,
    buffer: Vec<u8>,
}

impl io::Write for BufferedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ObjectWriter for BufferedWriter {
    fn commit(self: Box<Self>) -> Result<Object> {
        self.memory.note_violations(&self.key);
        Ok(self.memory.put_unchecked(&self.key, &self.buffer))
    }

    fn take_back(self: Box<Self>) -> Result<Body> {
        Ok(Body::Stream(Box::new(Cursor::new(self.buffer))))
    }
}

impl Objects for Memory {
    fn url(&self, key: &str) -> String {
        format!("s3://bucket/{key}")
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        Ok(self.contents().objects.get(key).map(|stored| stored.object.clone()))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        Ok(self.bytes_of(object).is_some())
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        Ok(self.bytes_of(object).map(|bytes| Body::Stream(Box::new(Cursor::new(bytes)))))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        if mode == Mode::CreateOnly && self.head(key)?.is_some() {
            return Ok(false);
        }
        self.note_violations(key);
        self.put_unchecked(key, bytes);
        Ok(true)
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        Ok(Box::new(BufferedWriter { memory: self.clone(), key: key.into(), buffer: Vec::new() }))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        let Some(bytes) = self.bytes_of(from) else {
            return Ok(Copied::SourceGone);
        };
        if self.put(to, &bytes, mode)? { Ok(Copied::Done) } else { Ok(Copied::TargetExists) }
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        let start = match after {
            Some(after) => Bound::Excluded(after),
            None => Bound::Included(prefix),
        };
        let contents = self.contents();
        let listing = contents
            .objects
            .range::<str, _>((start, Bound::Unbounded))
            .take_while(|(key, _)| key.starts_with(prefix))
            .map(|(_, stored)| Object { version: None, ..stored.object.clone() });
        Ok(self.first_page(listing, |object| object.key.clone()))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.note_violations(key);
        self.contents().objects.remove(key);
        Ok(())
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        let contents = self.contents();
        let versions =
            contents.versions.iter().flatten().filter(|version| version.key.starts_with(prefix)).count();
        let objects = contents.objects.keys().filter(|key| key.starts_with(prefix)).count();
        Ok(versions.max(objects) as u64)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        let count = self.count_versions(prefix)?;

        let mut contents = self.contents();
        contents.objects.retain(|key, _| !key.starts_with(prefix));
        for entry in &mut contents.versions {
            if entry.as_ref().is_some_and(|version| version.key.starts_with(prefix)) {
                *entry = None;
            }
        }
        Ok(count)
    }
}
