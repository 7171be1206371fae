//! The registry's table in memory.

use std::ops::Bound;

use fleet_store::{Change, Item, Key, Metadata, Page, Result, Write};

use super::Memory;

impl Metadata for Memory {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        Ok(self.contents().items.get(key).cloned())
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let start = match after {
            Some(after) => Bound::Excluded(Key::new(partition, after)),
            None => Bound::Included(Key::new(partition, prefix)),
        };
        let contents = self.contents();
        let listing = contents
            .items
            .range((start, Bound::Unbounded))
            .take_while(|(key, _)| key.partition == partition && key.sort.starts_with(prefix))
            .map(|(_, item)| item.clone());
        Ok(self.first_page(listing, |item| item.key.sort.clone()))
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let mut contents = self.contents();
        for write in writes {
            let revision = contents.items.get(&write.key).map(|item| item.revision);
            if !write.expect.is_met_by(revision) {
                return Ok(false);
            }
        }

        for write in writes {
            match &write.change {
                Change::Put { revision, body } => {
                    let item = Item { key: write.key.clone(), revision: *revision, body: body.clone() };
                    contents.items.insert(write.key.clone(), item);
                }
                Change::Delete => {
                    contents.items.remove(&write.key);
                }
                Change::Keep => {}
            }
        }
        Ok(true)
    }
}
