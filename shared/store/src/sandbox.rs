//! Ports that read through to the real ones and keep their writes in memory, for trying a change without making it.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fleet_model::Digest;
use fleet_model::stage::Message;
use jiff::Timestamp;

use crate::{
    Body, Change, Copied, Error, Executions, Item, Key, Metadata, Mode, Object, ObjectWriter, Objects, Page,
    Result, Services, Write,
};

impl Services {
    pub fn sandbox(&self) -> Self {
        Self {
            objects: Arc::new(SandboxBucket { real: self.objects.clone(), written: Mutex::default() }),
            registry: self.registry.over(|real| Arc::new(SandboxTable { real, written: Mutex::default() })),
            executions: Arc::new(NoExecutions),
            settings: self.settings.clone(),
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct NoExecutions;

impl Executions for NoExecutions {
    fn start(&self, _name: &str, _message: &Message) -> Result<()> {
        Ok(())
    }
}

/// It takes one writer at a time.
struct SandboxTable {
    real: Arc<dyn Metadata>,
    /// A deleted item is `None`.
    written: Mutex<BTreeMap<Key, Option<Item>>>,
}

impl Metadata for SandboxTable {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        let written = locked(&self.written).get(key).cloned();
        written.map_or_else(|| self.real.get(key), Ok)
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        let page = self.real.query(partition, prefix, after)?;
        let mut items: BTreeMap<Key, Option<Item>> =
            page.items.into_iter().map(|item| (item.key.clone(), Some(item))).collect();
        for (key, item) in locked(&self.written).range(Key::new(partition, prefix)..) {
            let is_beyond_page = page.next.as_ref().is_some_and(|last| key.sort > *last);
            if key.partition != partition || !key.sort.starts_with(prefix) || is_beyond_page {
                break;
            }
            if after.is_none_or(|after| key.sort.as_str() > after) {
                items.insert(key.clone(), item.clone());
            }
        }
        Ok(Page { items: items.into_values().flatten().collect(), next: page.next })
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        for write in writes {
            if !write.expect.is_met_by(self.get(&write.key)?.map(|item| item.revision)) {
                return Ok(false);
            }
        }
        for Write { key, change, .. } in writes {
            let item = match change {
                Change::Put { revision, body } => {
                    Some(Item { key: key.clone(), revision: *revision, body: body.clone() })
                }
                Change::Delete => None,
                Change::Keep => continue,
            };
            locked(&self.written).insert(key.clone(), item);
        }
        Ok(true)
    }
}

/// It takes only the small files that decisions write, and does not list them.
struct SandboxBucket {
    real: Arc<dyn Objects>,
    /// A deleted object is `None`.
    written: Mutex<BTreeMap<String, Option<Vec<u8>>>>,
}

fn unsupported<T>(key: &str) -> Result<T> {
    Err(Error::Fault(format!("{key} cannot be changed in that way while a change is only tried")))
}

impl Objects for SandboxBucket {
    fn url(&self, key: &str) -> String {
        self.real.url(key)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        let Some(written) = locked(&self.written).get(key).cloned() else { return self.real.head(key) };
        Ok(written.map(|bytes| Object {
            key: key.into(),
            etag: Digest::of(&bytes).to_string(),
            version: None,
            size: bytes.len() as u64,
            modified: Timestamp::UNIX_EPOCH,
        }))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        if !locked(&self.written).contains_key(&object.key) {
            return self.real.holds(object);
        }
        Ok(self.head(&object.key)?.as_ref() == Some(object))
    }

    fn is_whole(&self, object: &Object) -> bool {
        self.real.is_whole(object)
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        let Some(written) = locked(&self.written).get(&object.key).cloned() else {
            return self.real.open(object);
        };
        let is_same_state = self.holds(object)?;
        Ok(written.filter(|_| is_same_state).map(|bytes| Body::Stream(Box::new(Cursor::new(bytes)))))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        if mode == Mode::CreateOnly && self.head(key)?.is_some() {
            return Ok(false);
        }
        locked(&self.written).insert(key.into(), Some(bytes.to_vec()));
        Ok(true)
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        unsupported(key)
    }

    fn copy(&self, _from: &Object, to: &str, _mode: Mode) -> Result<Copied> {
        unsupported(to)
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        self.real.list(prefix, after)
    }

    fn delete(&self, key: &str) -> Result<()> {
        locked(&self.written).insert(key.into(), None);
        Ok(())
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        self.real.count_versions(prefix)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        unsupported(prefix)
    }
}
