//! The port for the table under the registry: a get, an ordered query, and an atomic conditional write.

use crate::{Page, Result};

/// Where an item is in the table. A key also serves as a prefix, which stands for all the items of its
/// partition whose sort key starts with `sort`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl ToString) -> Self {
        Self { partition: partition.into(), sort: sort.to_string() }
    }

    /// Makes a key within this prefix, by appending `suffix` to the sort key.
    pub(crate) fn followed_by(mut self, suffix: &str) -> Self {
        self.sort.push_str(suffix);
        self
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub key: Key,
    /// Identifies this state of the item. The writer chooses it, and revisions have no order.
    pub revision: u64,
    pub body: String,
}

/// The state in which a write must find its item.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expect {
    Anything,
    Absent,
    Revision(u64),
}

impl Expect {
    /// `revision` is that of the stored item, or `None` if there is no such item.
    pub fn is_met_by(self, revision: Option<u64>) -> bool {
        match self {
            Self::Anything => true,
            Self::Absent => revision.is_none(),
            Self::Revision(expected) => revision == Some(expected),
        }
    }
}

/// What a write does to its item.
#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Put {
        revision: u64,
        body: String,
    },
    Delete,
    /// Leaves the item as it is, so that the write only checks its expectation.
    Keep,
}

/// A conditional change to one item.
#[derive(Debug, Clone)]
pub struct Write {
    pub key: Key,
    pub expect: Expect,
    pub change: Change,
}

/// A table of items. Every read must be strongly consistent.
pub trait Metadata: Send + Sync {
    fn get(&self, key: &Key) -> Result<Option<Item>>;

    /// Lists the partition's items whose sort key starts with `prefix`, in order, from just after `after`.
    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>>;

    /// Makes all the changes and returns true. If an expectation is not met or another writer got in the way,
    /// it makes none and returns false. No key may appear twice in `writes`.
    fn write(&self, writes: &[Write]) -> Result<bool>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expectation_is_met_only_by_the_state_that_it_names() {
        let cases = [
            (Expect::Anything, None, true),
            (Expect::Anything, Some(1), true),
            (Expect::Absent, None, true),
            (Expect::Absent, Some(1), false),
            (Expect::Revision(1), None, false),
            (Expect::Revision(1), Some(1), true),
            (Expect::Revision(1), Some(2), false),
        ];
        for (expect, revision, is_met) in cases {
            assert_eq!(expect.is_met_by(revision), is_met, "{expect:?} {revision:?}");
        }
    }
}
