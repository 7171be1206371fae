//! One attempt at changing the registry: what it has read, and what it is to write.
//!
//! # Invariants
//!
//! - Nothing is written before the commit, which is one atomic write: all changes are made, or none.
//! - A commit succeeds only if every item that the transaction read is still as it was read. That includes the
//!   items that it does not change, and those that it found absent.
//! - A read gives the item as it was at the transaction's first read of it. A transaction does not see its own
//!   changes.
//! - An item that was not read is written or deleted whatever its state.
//! - Putting a record exactly as it was read does nothing, so a repeated step writes nothing and raises no event.
//!   Any other put runs [`Record::on_put`], whose changes join the same commit.
//! - A transaction with no changes commits without a check. Its reads need not be of one moment.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::stored_format::{decode, encode, revision_of};
use crate::{Change, Expect, Item, Key, Metadata, Result, Write};

/// A type that is stored as an item in the registry.
pub trait Record: Serialize + DeserializeOwned {
    fn key(&self) -> Key;

    /// Adds what must change in the same transaction as this record, such as its open work and its events.
    ///
    /// `_before` is the record as the transaction read it. It is `None` for a new record, and also for one
    /// that is put without having been read.
    fn on_put(&self, _before: Option<&Self>, _transaction: &mut Transaction) {}
}

pub struct Transaction<'a> {
    metadata: &'a dyn Metadata,
    /// When this attempt began.
    pub now: Timestamp,
    /// What the first read of each key found, which is `None` where there was no item.
    reads: BTreeMap<Key, Option<Item>>,
    changes: BTreeMap<Key, Change>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn begin(metadata: &'a dyn Metadata, now: Timestamp) -> Self {
        Self { metadata, now, reads: BTreeMap::new(), changes: BTreeMap::new() }
    }

    /// Returns the record as it was when this transaction first asked for it. The commit fails if it has
    /// changed since.
    pub fn get<R: Record>(&mut self, key: &Key) -> Result<Option<R>> {
        if !self.reads.contains_key(key) {
            let item = self.metadata.get(key)?;
            self.reads.insert(key.clone(), item);
        }

        match self.item_as_read(key) {
            Some(item) => Ok(Some(decode(item)?)),
            None => Ok(None),
        }
    }

    /// Writes the record at the commit. If it was not read first, it replaces whatever is there.
    pub fn put<R: Record>(&mut self, record: &R) {
        let key = record.key();
        let body = encode(record);
        let before: Option<R> = match self.item_as_read(&key) {
            Some(item) if item.body == body => return,
            Some(item) => decode(item).ok(),
            None => None,
        };

        let revision = revision_of(&body);
        self.changes.insert(key, Change::Put { revision, body });
        record.on_put(before.as_ref(), self);
    }

    /// Deletes the item at the commit, if there is one.
    pub fn delete(&mut self, key: Key) {
        self.changes.insert(key, Change::Delete);
    }

    /// Returns false, having written nothing, if another writer got in the way.
    pub(crate) fn commit(mut self) -> Result<bool> {
        if self.changes.is_empty() {
            return Ok(true);
        }

        let mut writes = Vec::new();
        for (key, change) in self.changes {
            let expect = match self.reads.remove(&key) {
                Some(found) => expect_unchanged(found),
                None => Expect::Anything,
            };
            writes.push(Write { key, expect, change });
        }

        // The reads that remain are of items that do not change, but on which the changes may depend.
        for (key, found) in self.reads {
            writes.push(Write { key, expect: expect_unchanged(found), change: Change::Keep });
        }

        self.metadata.write(&writes)
    }

    fn item_as_read(&self, key: &Key) -> Option<&Item> {
        self.reads.get(key)?.as_ref()
    }
}

fn expect_unchanged(found: Option<Item>) -> Expect {
    match found {
        Some(item) => Expect::Revision(item.revision),
        None => Expect::Absent,
    }
}
