//! Typed records over the metadata port. Each change is a transaction that is tried again when
//! anything it read has changed, so a rule is written once, as plain code, for every backend.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Change, Clock, Error, Expect, Item, Key, Metadata, Page, Result, Write};

/// The version of the stored records. A release opens every format up to its own.
pub const FORMAT: u32 = 1;

const ATTEMPTS: usize = 25;

pub trait Record: Serialize + DeserializeOwned {
    fn key(&self) -> Key;

    /// Adds what must change in the same transaction as this record.
    fn on_put(&self, _before: Option<&Self>, _transaction: &mut Transaction) {}
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    record: T,
}

fn decode<R: Record>(item: &Item) -> Result<R> {
    let Key { partition, sort } = &item.key;
    let damaged =
        |error| Error::Fault(format!("the registry's item {partition} {sort} cannot be read: {error}"));
    let stored: Stored<&serde_json::value::RawValue> = serde_json::from_str(&item.body).map_err(damaged)?;
    if stored.format > FORMAT {
        return Err(Error::Fault(format!(
            "the registry has format {}, which needs a newer Fleet",
            stored.format
        )));
    }
    serde_json::from_str(stored.record.get()).map_err(damaged)
}

/// A hash of the body, so that two different states of an item never share a revision. A counter would start
/// again when the item is written unread or is deleted. Every store can hold 62 bits.
fn revision_of(body: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(body.as_bytes()) >> 2
}

#[derive(Clone)]
pub struct Registry {
    metadata: Arc<dyn Metadata>,
    clock: Arc<dyn Clock>,
}

impl Registry {
    pub fn new(metadata: Arc<dyn Metadata>, clock: Arc<dyn Clock>) -> Self {
        Self { metadata, clock }
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn get<R: Record>(&self, key: &Key) -> Result<Option<R>> {
        self.metadata.get(key)?.as_ref().map(decode).transpose()
    }

    /// Visits the records whose sort key starts with `prefix.sort`, in order.
    pub fn each<R: Record>(&self, prefix: &Key, mut visit: impl FnMut(R) -> Result<()>) -> Result<()> {
        Page::each(
            |after| self.metadata.query(&prefix.partition, &prefix.sort, after),
            |item| visit(decode(&item)?),
        )
    }

    /// The first records for which `is_wanted` holds. No further page is read than is needed.
    pub fn first<R: Record>(
        &self,
        prefix: &Key,
        most: usize,
        is_wanted: impl Fn(&R) -> bool,
    ) -> Result<Vec<R>> {
        let (mut records, mut after) = (Vec::new(), None);
        loop {
            let page = self.metadata.query(&prefix.partition, &prefix.sort, after.as_deref())?;
            for item in &page.items {
                records.extend(Some(decode(item)?).filter(&is_wanted));
                if records.len() == most {
                    return Ok(records);
                }
            }
            after = page.next;
            if after.is_none() {
                return Ok(records);
            }
        }
    }

    pub fn page<R: Record>(&self, prefix: &Key, after: Option<&str>) -> Result<Page<R>> {
        let Page { items, next } = self.metadata.query(&prefix.partition, &prefix.sort, after)?;
        Ok(Page { items: items.iter().map(decode).collect::<Result<_>>()?, next })
    }

    /// Of whatever records there are.
    pub fn keys(&self, prefix: &Key) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        let add = |item: Item| {
            keys.push(item.key);
            Ok(())
        };
        Page::each(|after| self.metadata.query(&prefix.partition, &prefix.sort, after), add).map(|()| keys)
    }

    pub fn all<R: Record>(&self, prefix: &Key) -> Result<Vec<R>> {
        let mut records = Vec::new();
        self.each(prefix, |record| {
            records.push(record);
            Ok(())
        })?;
        Ok(records)
    }

    /// `decide` may run several times, so it must have no effect outside the transaction.
    pub fn transact<T>(&self, mut decide: impl FnMut(&mut Transaction) -> Result<T>) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let mut transaction = Transaction {
                metadata: &*self.metadata,
                now: self.now(),
                read: BTreeMap::new(),
                changes: BTreeMap::new(),
            };
            let result = decide(&mut transaction)?;
            if transaction.commit()? {
                return Ok(result);
            }
        }
        Err(Error::Outage("the registry is too busy: another writer won each attempt".into()))
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.transact(|transaction| {
            transaction.put(record);
            Ok(())
        })
    }

    pub fn delete(&self, key: &Key) -> Result<()> {
        self.transact(|transaction| {
            transaction.delete(key.clone());
            Ok(())
        })
    }
}

pub struct Transaction<'a> {
    metadata: &'a dyn Metadata,
    pub now: Timestamp,
    read: BTreeMap<Key, Option<Item>>,
    /// The new body, or None to delete.
    changes: BTreeMap<Key, Option<String>>,
}

impl Transaction<'_> {
    /// The record as it was when this transaction first asked. It must be unchanged at the commit.
    pub fn get<R: Record>(&mut self, key: &Key) -> Result<Option<R>> {
        if !self.read.contains_key(key) {
            self.read.insert(key.clone(), self.metadata.get(key)?);
        }
        self.read[key].as_ref().map(decode).transpose()
    }

    /// A record that was not read first is written whatever is there.
    pub fn put<R: Record>(&mut self, record: &R) {
        let key = record.key();
        let body =
            serde_json::to_string(&Stored { format: FORMAT, record }).expect("records have only string keys");
        let before = self.read.get(&key).and_then(Option::as_ref);
        if before.is_some_and(|before| before.body == body) {
            return;
        }
        let before = before.and_then(|item| decode::<R>(item).ok());
        self.changes.insert(key, Some(body));
        record.on_put(before.as_ref(), self);
    }

    pub fn delete(&mut self, key: Key) {
        self.changes.insert(key, None);
    }

    fn commit(self) -> Result<bool> {
        let Self { metadata, mut read, changes, .. } = self;
        if changes.is_empty() {
            return Ok(true);
        }
        let expect = |item: &Option<Item>| {
            item.as_ref().map_or(Expect::Absent, |item| Expect::Revision(item.revision))
        };
        let mut writes = Vec::new();
        for (key, body) in changes {
            let expect = read.remove(&key).as_ref().map_or(Expect::Anything, expect);
            let change = match body {
                Some(body) => Change::Put { revision: revision_of(&body), body },
                None => Change::Delete,
            };
            writes.push(Write { key, expect, change });
        }
        writes.extend(read.into_iter().map(|(key, item)| Write {
            key,
            expect: expect(&item),
            change: Change::Keep,
        }));
        metadata.write(&writes)
    }
}
