//! The table under the registry: get, ordered query, and an atomic conditional write.

use crate::Result;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl ToString) -> Self {
        Self { partition: partition.into(), sort: sort.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub key: Key,
    pub revision: u64,
    pub body: String,
}

/// A page may be short, or even empty, and still have a `next`.
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn each(
        mut fetch: impl FnMut(Option<&str>) -> Result<Self>,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut after = None;
        loop {
            let page = fetch(after.as_deref())?;
            page.items.into_iter().try_for_each(&mut visit)?;
            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expect {
    Anything,
    Absent,
    Revision(u64),
}

impl Expect {
    pub fn is_met_by(self, revision: Option<u64>) -> bool {
        match self {
            Self::Anything => true,
            Self::Absent => revision.is_none(),
            Self::Revision(expected) => revision == Some(expected),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Put {
        revision: u64,
        body: String,
    },
    Delete,
    /// Only the expectation counts.
    Keep,
}

#[derive(Debug, Clone)]
pub struct Write {
    pub key: Key,
    pub expect: Expect,
    pub change: Change,
}

/// Every read is strongly consistent.
pub trait Metadata: Send + Sync {
    fn get(&self, key: &Key) -> Result<Option<Item>>;

    /// The partition's items whose sort key starts with `prefix`, in order, from just after `after`.
    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>>;

    /// Makes all changes, or none if an expectation is not met or another writer got in the way.
    /// Each key appears once.
    fn write(&self, writes: &[Write]) -> Result<bool>;
}
