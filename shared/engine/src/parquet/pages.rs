//! Keeps the finished pages of a row group on disk until the group is complete.
//!
//! The columns of one row group share one temporary file. Only their stores keep that file open, so it is
//! deleted when the last of the columns has been written. A page's key holds its offset in the file in the
//! upper 32 bits, and its length in the lower 32.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use parquet::arrow::arrow_writer::{PageKey, PageStore, PageStoreArgs, PageStoreFactory};
use parquet::errors::Result;

/// Makes the page store of each column of each row group.
#[derive(Debug, Default)]
pub struct DiskPageStoreFactory {
    current_group: Mutex<Weak<GroupFile>>,
}

#[derive(Debug)]
struct GroupFile {
    file: File,
    length: AtomicU64,
}

impl PageStoreFactory for DiskPageStoreFactory {
    fn create(&self, args: &PageStoreArgs) -> Result<Box<dyn PageStore>> {
        let mut current_group = self.current_group.lock().unwrap_or_else(PoisonError::into_inner);
        let starts_new_group = args.column_index() == 0;
        let group = match current_group.upgrade() {
            Some(group) if !starts_new_group => group,
            _ => Arc::new(GroupFile { file: tempfile::tempfile()?, length: AtomicU64::new(0) }),
        };
        *current_group = Arc::downgrade(&group);
        Ok(Box::new(DiskPageStore { group }))
    }
}

struct DiskPageStore {
    group: Arc<GroupFile>,
}

impl PageStore for DiskPageStore {
    fn put(&mut self, page: Bytes) -> Result<PageKey> {
        let offset = self.group.length.fetch_add(page.len() as u64, Ordering::Relaxed);
        self.group.file.write_all_at(&page, offset)?;

        let offset = u32::try_from(offset)?;
        let length = u32::try_from(page.len())?;
        Ok(PageKey::new((u64::from(offset) << 32) | u64::from(length)))
    }

    fn take(&mut self, key: PageKey) -> Result<Bytes> {
        let offset = key.get() >> 32;
        let length = key.get() as u32;

        let mut page = vec![0; length as usize];
        self.group.file.read_exact_at(&mut page, offset)?;
        Ok(page.into())
    }
}
