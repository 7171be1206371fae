//! A bucket and a table in memory. The bucket notes each write that must never happen.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Write as _};
use std::ops::Bound;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use fleet_model::{Digest, paths};
use fleet_store::{
    Body, Change, Clock, Copied, Item, Key, Metadata, Mode, Object, ObjectWriter, Objects, Page, Result,
    Write,
};
use jiff::{SignedDuration, Timestamp};

/// Milliseconds since 1 June 2026.
#[derive(Default)]
pub struct Time(AtomicI64);

impl Time {
    pub fn pass(&self, duration: SignedDuration) {
        self.0.fetch_add(duration.as_millis() as i64, Ordering::SeqCst);
    }
}

impl Clock for Time {
    fn now(&self) -> Timestamp {
        Timestamp::from_millisecond(1_780_272_000_000 + self.0.load(Ordering::SeqCst)).unwrap()
    }
}

type Stored = (Object, Arc<[u8]>);

#[derive(Default)]
pub struct Contents {
    pub current: BTreeMap<String, Stored>,
    /// Each with its key. None once it is erased.
    pub versions: Vec<Option<(String, Arc<[u8]>)>>,
    pub items: BTreeMap<Key, Item>,
    /// The keys of which S3 would raise an event.
    pub created: Vec<String>,
    pub breaches: Vec<String>,
}

#[derive(Clone)]
pub struct Memory {
    contents: Arc<Mutex<Contents>>,
    pub time: Arc<Time>,
    pub is_versioned: bool,
    page_size: usize,
}

impl Memory {
    pub fn new(is_versioned: bool, page_size: usize) -> Self {
        Self { contents: Arc::default(), time: Arc::default(), is_versioned, page_size }
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    /// Writes as a customer does, who may change landing.
    pub fn land(&self, key: &str, bytes: &[u8]) -> Object {
        let mut contents = self.contents();
        let object = Object {
            key: key.into(),
            etag: Digest::of(bytes).prefix(16).into(),
            version: self.is_versioned.then(|| contents.versions.len().to_string()),
            size: bytes.len() as u64,
            modified: self.time.now(),
        };
        let bytes: Arc<[u8]> = bytes.into();
        let version = self.is_versioned.then(|| (key.to_owned(), bytes.clone()));
        contents.versions.push(version);
        contents.current.insert(key.into(), (object.clone(), bytes));
        if key.starts_with(paths::LANDING) || key.starts_with(paths::RAW) {
            contents.created.push(key.into());
        }
        object
    }

    fn guard(&self, key: &str) {
        let mut contents = self.contents();
        if key.starts_with(paths::LANDING)
            || key.starts_with(paths::RAW) && contents.current.contains_key(key)
        {
            contents.breaches.push(format!("{key} was changed"));
        }
        if let Ok((batch, file)) = paths::Batch::parse(key)
            && file != paths::RETRACTION
            && !file.starts_with(paths::LOAD_RULES)
            // A purge may erase a package from under two publishers, and removes the rest in its next pass.
            && !contents.items.contains_key(&fleet_store::records::Tombstone::key_of(batch.tenant()))
            && contents.current.contains_key(&batch.manifest())
        {
            contents.breaches.push(format!("{key} was written after its package was committed"));
        }
    }

    fn bytes(&self, object: &Object) -> Option<Arc<[u8]>> {
        let contents = self.contents();
        match &object.version {
            Some(version) => {
                contents.versions[version.parse::<usize>().unwrap()].clone().map(|(_, bytes)| bytes)
            }
            None => contents
                .current
                .get(&object.key)
                .filter(|now| now.0.etag == object.etag)
                .map(|now| now.1.clone()),
        }
    }

    fn page<T>(&self, items: impl Iterator<Item = T>, name: impl Fn(&T) -> String) -> Page<T> {
        let items: Vec<T> = items.take(self.page_size).collect();
        Page { next: items.last().filter(|_| items.len() == self.page_size).map(name), items }
    }
}

struct Writer(Memory, String, Vec<u8>);

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.2.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.2.flush()
    }
}

impl ObjectWriter for Writer {
    fn commit(mut self: Box<Self>) -> Result<Object> {
        self.flush()?;
        self.0.guard(&self.1);
        Ok(self.0.land(&self.1, &self.2))
    }
}

impl Objects for Memory {
    fn url(&self, key: &str) -> String {
        format!("s3://bucket/{key}")
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        Ok(self.contents().current.get(key).map(|stored| stored.0.clone()))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        Ok(self.bytes(object).is_some())
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        Ok(self.bytes(object).map(|bytes| Body::Stream(Box::new(Cursor::new(bytes)))))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        if mode == Mode::CreateOnly && self.head(key)?.is_some() {
            return Ok(false);
        }
        self.guard(key);
        self.land(key, bytes);
        Ok(true)
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        Ok(Box::new(Writer(self.clone(), key.into(), Vec::new())))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        let Some(bytes) = self.bytes(from) else { return Ok(Copied::SourceGone) };
        Ok(if self.put(to, &bytes, mode)? { Copied::Done } else { Copied::TargetExists })
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        let (contents, from) = (self.contents(), after.map_or(Bound::Included(prefix), Bound::Excluded));
        let found = contents.current.range::<str, _>((from, Bound::Unbounded));
        let found = found.take_while(|(key, _)| key.starts_with(prefix));
        Ok(self.page(found.map(|(_, stored)| Object { version: None, ..stored.0.clone() }), |last| {
            last.key.clone()
        }))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.guard(key);
        self.contents().current.remove(key);
        Ok(())
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        let contents = self.contents();
        let versions = contents.versions.iter().flatten().filter(|(key, _)| key.starts_with(prefix)).count();
        Ok(versions.max(contents.current.keys().filter(|key| key.starts_with(prefix)).count()) as u64)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        let (count, mut contents) = (self.count_versions(prefix)?, self.contents());
        contents.current.retain(|key, _| !key.starts_with(prefix));
        contents
            .versions
            .iter_mut()
            .for_each(|version| drop(version.take_if(|(key, _)| key.starts_with(prefix))));
        Ok(count)
    }
}

impl Metadata for Memory {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        Ok(self.contents().items.get(key).cloned())
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let (contents, at) = (self.contents(), |sort| Key::new(partition, sort));
        let from = after.map_or(Bound::Included(at(prefix)), |after| Bound::Excluded(at(after)));
        let found = contents.items.range((from, Bound::Unbounded));
        let found = found.take_while(|(key, _)| key.partition == partition && key.sort.starts_with(prefix));
        Ok(self.page(found.map(|(_, item)| item.clone()), |last| last.key.sort.clone()))
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let items = &mut self.contents().items;
        if !writes.iter().all(|write| write.expect.is_met_by(items.get(&write.key).map(|item| item.revision)))
        {
            return Ok(false);
        }
        for Write { key, change, .. } in writes.iter().cloned() {
            match change {
                Change::Put { revision, body } => items.insert(key.clone(), Item { key, revision, body }),
                Change::Delete => items.remove(&key),
                Change::Keep => None,
            };
        }
        Ok(true)
    }
}

#[test]
fn memory_behaves_like_the_real_ports() {
    for memory in [Memory::new(true, 1000), Memory::new(false, 1)] {
        fleet_store::conformance::objects(&memory, "scope").unwrap();
        fleet_store::conformance::metadata(&memory, "scope").unwrap();
    }
}
