//! Carries validation's output from the thread that checks rows to the thread that writes them.

use std::io::Write;

use fleet_formats::relay::Outlet;
use fleet_formats::{Error, ErrorKind, Position, Result};
use fleet_model::limits;

/// Output is sent on by its own size rather than once for each chunk of rows, because nearly empty rows may
/// become a thousand times larger as records.
const FULL_CHUNK_BYTES: usize = 384 << 10;

/// Whole lines for `records.jsonl` and for `rejected-rows.jsonl`.
#[derive(Default)]
pub struct OutputChunk {
    pub records: Vec<u8>,
    pub rejected: Vec<u8>,
}

impl OutputChunk {
    #[inline]
    pub fn send_if_full(&mut self, outlet: &Outlet<Self>) -> Result<()> {
        if self.records.len() + self.rejected.len() < FULL_CHUNK_BYTES {
            return Ok(());
        }

        let full = std::mem::take(self);
        if let Some(reusable) = outlet.send(full)? {
            *self = reusable;
            self.records.clear();
            self.rejected.clear();
        }
        Ok(())
    }
}

/// Writes the chunks of one pass, and refuses the file once either output is over its limit.
pub struct OutputWriter<A, R> {
    records: A,
    rejected: R,
    records_bytes: u64,
    rejected_bytes: u64,
}

impl<A: Write, R: Write> OutputWriter<A, R> {
    pub fn new(records: A, rejected: R) -> Self {
        Self { records, rejected, records_bytes: 0, rejected_bytes: 0 }
    }

    pub fn write(&mut self, chunk: &OutputChunk) -> Result<()> {
        self.records_bytes += chunk.records.len() as u64;
        self.rejected_bytes += chunk.rejected.len() as u64;
        if self.records_bytes > limits::OUTPUT_BYTES || self.rejected_bytes > limits::OUTPUT_BYTES {
            let limit = limits::describe(limits::OUTPUT_BYTES);
            let message = format!(
                "The rows come to more than {limit} as JSON Lines, which is the limit. {}",
                limits::ADVICE
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }

        self.records.write_all(&chunk.records)?;
        self.rejected.write_all(&chunk.rejected)?;
        Ok(())
    }
}
