//! Keeps the bucket and the registry's table in memory.

mod bucket;
mod table;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use fleet_store::{Item, Key, Object, Page, conformance};

use crate::clock::SimulatedClock;

pub struct StoredObject {
    pub object: Object,
    pub bytes: Arc<[u8]>,
}

pub struct StoredVersion {
    pub key: String,
    pub bytes: Arc<[u8]>,
}

#[derive(Default)]
pub struct Contents {
    /// The present state of each key in the bucket.
    pub objects: BTreeMap<String, StoredObject>,
    /// A version's id is its index here, so an erased version leaves a `None` in its place.
    pub versions: Vec<Option<StoredVersion>>,
    pub items: BTreeMap<Key, Item>,
    /// The keys for which S3 would raise an event, and that the scheduler has yet to take.
    pub new_keys: Vec<String>,
    /// A description of each write to the bucket that must never happen.
    pub violations: Vec<String>,
}

/// Clones share their contents and their clock.
#[derive(Clone)]
pub struct Memory {
    contents: Arc<Mutex<Contents>>,
    pub clock: Arc<SimulatedClock>,
    pub is_versioned: bool,
    page_size: usize,
}

impl Memory {
    pub fn new(is_versioned: bool, page_size: usize) -> Self {
        Self { contents: Arc::default(), clock: Arc::default(), is_versioned, page_size }
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    /// A full page always has a `next`, so the last page of a listing may be empty.
    fn first_page<T>(&self, listing: impl Iterator<Item = T>, cursor_of: impl Fn(&T) -> String) -> Page<T> {
        let items: Vec<T> = listing.take(self.page_size).collect();
        let is_full = items.len() == self.page_size;
        let next = if is_full { items.last().map(cursor_of) } else { None };
        Page { items, next }
    }
}

#[test]
fn memory_behaves_like_the_real_ports() {
    let versioned = Memory::new(true, 1000);
    let unversioned = Memory::new(false, 1);
    for memory in [versioned, unversioned] {
        conformance::objects(&memory, "scope").unwrap();
        conformance::metadata(&memory, "scope").unwrap();
    }
}
