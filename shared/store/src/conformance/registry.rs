//! The rule that transactions must keep over every adapter of [`Metadata`].

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Key, Metadata, Record, Registry, Result, SystemClock};

#[derive(Serialize, Deserialize)]
struct Counter {
    scope: String,
    count: u32,
}

impl Counter {
    fn new(scope: &str, count: u32) -> Self {
        Self { scope: scope.into(), count }
    }

    fn key_of(scope: &str) -> Key {
        Key::new(scope, "counter")
    }
}

impl Record for Counter {
    fn key(&self) -> Key {
        Self::key_of(&self.scope)
    }
}

/// What another writer does to an item between a transaction's read and its commit.
#[derive(Clone, Copy, PartialEq)]
enum Interference {
    OverwriteUnread,
    DeleteAndRecreate,
}

/// Tests that a transaction runs again if an item that it read is overwritten unread, or is deleted and made anew.
/// Those are the two changes that a counted revision would miss.
pub fn registry(metadata: Arc<dyn Metadata>, scope: &str) -> Result<()> {
    let registry = Registry::new(metadata, Arc::new(SystemClock));
    an_increment_sees_the_other_write(&registry, scope, Interference::OverwriteUnread)?;
    an_increment_sees_the_other_write(&registry, scope, Interference::DeleteAndRecreate)
}

fn an_increment_sees_the_other_write(
    registry: &Registry,
    scope: &str,
    interference: Interference,
) -> Result<()> {
    let key = Counter::key_of(scope);
    registry.delete(&key)?;
    registry.put(&Counter::new(scope, 1))?;

    let mut is_first_attempt = true;
    registry.transact(|transaction| {
        let counter: Option<Counter> = transaction.get(&key)?;
        if is_first_attempt {
            is_first_attempt = false;
            if interference == Interference::DeleteAndRecreate {
                registry.delete(&key)?;
            }
            registry.put(&Counter::new(scope, 10))?;
        }

        let count = counter.map_or(0, |counter| counter.count);
        transaction.put(&Counter::new(scope, count + 1));
        Ok(())
    })?;

    let stored: Option<Counter> = registry.get(&key)?;
    assert_eq!(stored.map(|counter| counter.count), Some(11));
    Ok(())
}
