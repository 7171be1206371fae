//! Keeps a row group's finished pages on disk until the group is whole.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use parquet::arrow::arrow_writer::{PageKey, PageStore, PageStoreArgs, PageStoreFactory};
use parquet::errors::Result;

/// The columns of a row group share one file, which goes when the last of them is written.
#[derive(Debug, Default)]
pub struct OnDisk(Mutex<Weak<Group>>);

#[derive(Debug)]
struct Group {
    file: File,
    length: AtomicU64,
}

impl PageStoreFactory for OnDisk {
    fn create(&self, args: &PageStoreArgs) -> Result<Box<dyn PageStore>> {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let group = match current.upgrade().filter(|_| args.column_index() > 0) {
            Some(group) => group,
            None => Arc::new(Group { file: tempfile::tempfile()?, length: AtomicU64::new(0) }),
        };
        *current = Arc::downgrade(&group);
        Ok(Box::new(Pages(group)))
    }
}

/// A page's key is its offset and its length, in 32 bits each.
struct Pages(Arc<Group>);

impl PageStore for Pages {
    fn put(&mut self, page: Bytes) -> Result<PageKey> {
        let offset = self.0.length.fetch_add(page.len() as u64, Ordering::Relaxed);
        self.0.file.write_all_at(&page, offset)?;
        Ok(PageKey::new(u64::from(u32::try_from(offset)?) << 32 | u64::from(u32::try_from(page.len())?)))
    }

    fn take(&mut self, key: PageKey) -> Result<Bytes> {
        let mut page = vec![0; key.get() as u32 as usize];
        self.0.file.read_exact_at(&mut page, key.get() >> 32)?;
        Ok(page.into())
    }
}
