//! Watches the bytes that a parser takes: how many there were, and whether fetching them panicked.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use fleet_model::edits::Edit;

use crate::Input;

/// Wraps the input that a parser reads.
pub struct MeteredInput<'a> {
    input: &'a dyn Input,
    /// The furthest that any pass has read into the file.
    bytes_read: AtomicU64,
    /// This is set during each call to the wrapped input. A panic there leaves it set, which shows that the
    /// panic did not come from the parser.
    is_fetching: AtomicBool,
}

struct MeteredStream<'a> {
    stream: Box<dyn Read + Send + 'a>,
    position: u64,
    meter: &'a MeteredInput<'a>,
}

impl<'a> MeteredInput<'a> {
    pub fn new(input: &'a dyn Input) -> Self {
        Self { input, bytes_read: AtomicU64::new(0), is_fetching: AtomicBool::new(false) }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    pub fn is_fetching(&self) -> bool {
        self.is_fetching.load(Ordering::Relaxed)
    }

    fn fetch<T>(&self, fetch: impl FnOnce() -> T) -> T {
        self.is_fetching.store(true, Ordering::Relaxed);
        let fetched = fetch();
        self.is_fetching.store(false, Ordering::Relaxed);
        fetched
    }
}

impl Input for MeteredInput<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let stream = self.fetch(|| self.input.stream())?;
        Ok(Box::new(MeteredStream { stream, position: 0, meter: self }))
    }

    fn file(&self) -> io::Result<File> {
        let file = self.fetch(|| self.input.file())?;
        self.bytes_read.fetch_max(file.metadata()?.len(), Ordering::Relaxed);
        Ok(file)
    }

    fn edits(&self) -> &[Edit] {
        self.input.edits()
    }
}

impl Read for MeteredStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.meter.fetch(|| self.stream.read(buffer))?;
        self.position += count as u64;
        self.meter.bytes_read.fetch_max(self.position, Ordering::Relaxed);
        Ok(count)
    }
}
