//! Reads and changes typed records in the table behind the [`Metadata`] port.
//!
//! # Invariants
//!
//! - Every change is a [`Transaction`], which commits whole, and only if all that it read is unchanged. Otherwise
//!   it runs again from the start. A rule is therefore written once, as plain code, for every backend.
//! - The code of a transaction may run several times, so it has no effect outside the transaction.
//! - A transaction whose code returns an error writes nothing, and is not run again.
//! - A transaction reads single keys. A listing is no part of one, so records may come and go during a listing.

use std::sync::Arc;

use jiff::Timestamp;

use crate::stored_format::decode;
use crate::{Clock, Error, Item, Key, Metadata, Page, Record, Result, Transaction};

/// How often a transaction may lose to another writer before that counts as an outage.
const MAX_ATTEMPTS: usize = 25;

/// All that Fleet knows apart from files. The types of its records are in [`crate::records`].
///
/// A `prefix` stands for the records of its partition whose sort key starts with `prefix.sort`. They are
/// always given in the order of their sort keys.
#[derive(Clone)]
pub struct Registry {
    metadata: Arc<dyn Metadata>,
    clock: Arc<dyn Clock>,
}

impl Registry {
    pub fn new(metadata: Arc<dyn Metadata>, clock: Arc<dyn Clock>) -> Self {
        Self { metadata, clock }
    }

    /// A registry over the table that `wrap` makes of this one's.
    pub(crate) fn over(&self, wrap: impl FnOnce(Arc<dyn Metadata>) -> Arc<dyn Metadata>) -> Self {
        Self::new(wrap(self.metadata.clone()), self.clock.clone())
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn get<R: Record>(&self, key: &Key) -> Result<Option<R>> {
        match self.metadata.get(key)? {
            Some(item) => Ok(Some(decode(&item)?)),
            None => Ok(None),
        }
    }

    /// Visits each record under `prefix`, with only one page in memory at a time.
    pub fn each<R: Record>(&self, prefix: &Key, mut visit: impl FnMut(R) -> Result<()>) -> Result<()> {
        Page::each(|after| self.query(prefix, after), |item| visit(decode(&item)?))
    }

    pub fn all<R: Record>(&self, prefix: &Key) -> Result<Vec<R>> {
        Page::collect_all(|after| self.page(prefix, after))
    }

    /// Returns the first `limit` records for which `is_wanted` holds, and reads no more pages than that takes.
    /// `limit` must be at least 1.
    pub fn first<R: Record>(
        &self,
        prefix: &Key,
        limit: usize,
        is_wanted: impl Fn(&R) -> bool,
    ) -> Result<Vec<R>> {
        let mut records = Vec::new();
        let mut after: Option<String> = None;
        loop {
            let page = self.query(prefix, after.as_deref())?;
            for item in &page.items {
                let record: R = decode(item)?;
                if is_wanted(&record) {
                    records.push(record);
                }
                if records.len() == limit {
                    return Ok(records);
                }
            }

            after = page.next;
            if after.is_none() {
                return Ok(records);
            }
        }
    }

    /// Returns one page of the records under `prefix`, from just after the sort key `after`.
    pub fn page<R: Record>(&self, prefix: &Key, after: Option<&str>) -> Result<Page<R>> {
        let page = self.query(prefix, after)?;
        let mut records = Vec::new();
        for item in &page.items {
            records.push(decode(item)?);
        }
        Ok(Page { items: records, next: page.next })
    }

    /// Returns the keys under `prefix`. No record is decoded, so the records may be of any type.
    pub fn keys(&self, prefix: &Key) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        Page::each(
            |after| self.query(prefix, after),
            |item: Item| {
                keys.push(item.key);
                Ok(())
            },
        )?;
        Ok(keys)
    }

    /// Runs `decide` and commits its changes. It may run several times, so it must have no effect outside the
    /// transaction.
    pub fn transact<T>(&self, mut decide: impl FnMut(&mut Transaction) -> Result<T>) -> Result<T> {
        for _ in 0..MAX_ATTEMPTS {
            let mut transaction = Transaction::begin(&*self.metadata, self.now());
            let result = decide(&mut transaction)?;
            let is_committed = transaction.commit()?;
            if is_committed {
                return Ok(result);
            }
        }
        Err(Error::Outage("the registry is too busy: another writer won each attempt".into()))
    }

    /// Writes the record, whatever is stored under its key.
    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.transact(|transaction| {
            transaction.put(record);
            Ok(())
        })
    }

    /// Deletes whatever is stored under the key.
    pub fn delete(&self, key: &Key) -> Result<()> {
        self.transact(|transaction| {
            transaction.delete(key.clone());
            Ok(())
        })
    }

    fn query(&self, prefix: &Key, after: Option<&str>) -> Result<Page<Item>> {
        self.metadata.query(&prefix.partition, &prefix.sort, after)
    }
}
