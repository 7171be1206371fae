//! Limits the temporary disk space that one validation uses to find its repeats.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fleet_formats::{Error, ErrorKind, Position, Result};
use fleet_model::limits::{self, ADVICE};

/// Clones share one budget. Its size also bounds the number of a sorter's runs, so that all of them can be
/// merged at once.
#[derive(Clone)]
pub struct DiskBudget {
    max_bytes: u64,
    used_bytes: Arc<AtomicU64>,
}

impl DiskBudget {
    pub fn new(max_bytes: u64) -> Self {
        Self { max_bytes, used_bytes: Arc::default() }
    }

    /// Refuses the file if the budget has no room for `bytes` more.
    pub fn reserve(&self, bytes: u64) -> Result<()> {
        if self.used_bytes.load(Ordering::Relaxed) + bytes > self.max_bytes {
            let limit = limits::describe(self.max_bytes);
            let message = format!(
                "The keys and unique values take more than {limit} to check, which is the limit. {ADVICE}"
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }
        self.used_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }

    pub fn is_half_used(&self) -> bool {
        self.used_bytes.load(Ordering::Relaxed) >= self.max_bytes / 2
    }

    pub fn release(&self, bytes: u64) {
        self.used_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }
}
