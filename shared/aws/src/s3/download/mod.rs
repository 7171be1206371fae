//! Streams an object's body ahead of its reader, in several ranges at once, and resumes where a connection broke.
//!
//! - Every request names the object's version and ETag, so the reader never gets bytes of two different
//!   states.
//! - The reader gets each byte once and in order, even from a server that ignores the requested range.
//! - A body that ends early gives the reader an error, never a short read.
//! - At most `MAX_RANGES_AT_ONCE` ranges wait for the reader, and dropping the reader ends the download.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::primitives::ByteStream;
use bytes::{Buf, Bytes, BytesMut};
use fleet_store::{Error, Object, Result};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::errors::{NOT_FOUND, PRECONDITION_FAILED, describe_with_causes, http_status, request_error};
use crate::sdk::{RUNTIME, block_on};

/// An object up to this size is fetched whole.
const RANGE_BYTES: u64 = 8 << 20;
/// No other range is asked for until this one has been read, since many readers want only the head of a file.
const FIRST_RANGE_BYTES: u64 = 2 << 20;
const MAX_RANGES_AT_ONCE: usize = 4;
const CHUNK_BYTES: usize = 512 << 10;
/// A whole range fits in this many chunks, so its connection need not wait for the reader.
const MAX_CHUNKS_AHEAD: usize = RANGE_BYTES as usize / CHUNK_BYTES + 1;
/// A download fails after this many connections in a row that brought no new byte.
const MAX_TRIES_WITHOUT_PROGRESS: u32 = 3;

/// The reading end of a download.
pub struct Download {
    request: GetObjectFluentBuilder,
    object: Object,
    /// The ranges that have been asked for and not yet read, in order.
    ranges: VecDeque<IncomingRange>,
    /// Where the last of them ends.
    requested_to: u64,
    current_chunk: Bytes,
}

struct IncomingRange {
    chunks: Receiver<Result<Bytes>>,
    /// The number of the range's bytes that are still to be taken from `chunks`.
    bytes_to_come: u64,
}

impl Download {
    /// Returns `None` if this state of the object is gone. `request` must already name the bucket.
    pub fn start(request: GetObjectFluentBuilder, object: &Object) -> Result<Option<Self>> {
        let request = request.key(&object.key).set_version_id(object.version.clone()).if_match(&object.etag);
        let mut download = Self {
            request,
            object: object.clone(),
            ranges: VecDeque::new(),
            requested_to: 0,
            current_chunk: Bytes::new(),
        };

        let mut fetcher =
            download.fetcher(if object.size > RANGE_BYTES { FIRST_RANGE_BYTES } else { RANGE_BYTES });
        let Some(connection) = block_on(fetcher.connect())? else { return Ok(None) };
        // A server that ignores ranges would send the whole object for each of them.
        if connection.is_whole_object {
            fetcher.missing.end = object.size;
        }
        download.run(fetcher, Some(connection));
        Ok(Some(download))
    }

    /// Returns a fetcher for the next range, which is at most this long.
    fn fetcher(&self, max_bytes: u64) -> Fetcher {
        let missing = self.requested_to..self.object.size.min(self.requested_to + max_bytes);
        Fetcher { request: self.request.clone(), object: self.object.clone(), missing }
    }

    fn run(&mut self, fetcher: Fetcher, connection: Option<Connection>) {
        let (sender, chunks) = channel(MAX_CHUNKS_AHEAD);
        self.ranges
            .push_back(IncomingRange { chunks, bytes_to_come: fetcher.missing.end - fetcher.missing.start });
        self.requested_to = fetcher.missing.end;
        RUNTIME.spawn(fetcher.run(connection, sender));
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current_chunk.is_empty()
            && let Some(range) = self.ranges.front_mut()
        {
            if range.bytes_to_come == 0 {
                self.ranges.pop_front();
                while self.ranges.len() < MAX_RANGES_AT_ONCE && self.requested_to < self.object.size {
                    self.run(self.fetcher(RANGE_BYTES), None);
                }
                continue;
            }
            let Some(chunk) = range.chunks.blocking_recv() else {
                return Err(io::Error::other("a download ended before its last byte"));
            };
            self.current_chunk = chunk?;
            range.bytes_to_come -= self.current_chunk.len() as u64;
        }

        let count = buffer.len().min(self.current_chunk.len());
        self.current_chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

/// The background end of one range, which talks to S3.
struct Fetcher {
    request: GetObjectFluentBuilder,
    object: Object,
    /// The offsets of the range's bytes that have not come yet, over any connection.
    missing: Range<u64>,
}

struct Connection {
    body: ByteStream,
    /// A server may ignore the requested range, and the body then starts with bytes that have come before.
    bytes_to_skip: u64,
    is_whole_object: bool,
}

impl Fetcher {
    /// Sends the reader all the chunks or an error, and stops as soon as the reader is dropped.
    async fn run(self, connection: Option<Connection>, sender: Sender<Result<Bytes>>) {
        tokio::select! {
            result = self.fetch_all(connection, &sender) => {
                if let Err(error) = result {
                    sender.send(Err(error)).await.ok();
                }
            }
            () = sender.closed() => {}
        }
    }

    /// Asks for the bytes that are still missing. Returns `None` if this state of the object is gone.
    async fn connect(&self) -> Result<Option<Connection>> {
        let key = &self.object.key;
        let Range { start, end } = self.missing;
        let mut request = self.request.clone();
        if self.missing != (0..self.object.size) {
            request = request.range(format!("bytes={start}-{}", end - 1));
        }
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) if matches!(http_status(&error), Some(NOT_FOUND | PRECONDITION_FAILED)) => {
                return Ok(None);
            }
            Err(error) => return Err(request_error(format_args!("reading {key}"), error)),
        };

        let is_whole_object = response.content_range.is_none();
        let range = response.content_range.as_deref().unwrap_or("bytes 0-");
        match first_byte_of(range) {
            Some(first_byte) if first_byte <= start => Ok(Some(Connection {
                body: response.body,
                bytes_to_skip: start - first_byte,
                is_whole_object,
            })),
            _ => Err(Error::Outage(format!("reading {key}: {range} came, which was not asked for"))),
        }
    }

    async fn fetch_all(mut self, mut open: Option<Connection>, sender: &Sender<Result<Bytes>>) -> Result<()> {
        let mut tries_without_progress = 0;
        loop {
            if open.is_none() {
                open = self.connect().await?;
            }
            let Some(connection) = open.take() else {
                return Err(Error::Outage(format!("{} changed while it was read", self.object.key)));
            };

            let start = self.missing.start;
            let cause = self.forward_body(connection, sender).await;
            if self.missing.is_empty() {
                return Ok(());
            }

            if self.missing.start > start {
                tries_without_progress = 0;
            } else {
                tries_without_progress += 1;
            }
            if tries_without_progress == MAX_TRIES_WITHOUT_PROGRESS {
                return Err(Error::Outage(format!(
                    "reading {}: after {} of {} bytes, {cause}",
                    self.object.key, self.missing.start, self.object.size
                )));
            }
        }
    }

    /// Sends the reader every missing byte that one connection brings, and returns the reason why it brought no
    /// more.
    async fn forward_body(&mut self, mut connection: Connection, sender: &Sender<Result<Bytes>>) -> String {
        let mut chunk = BytesMut::new();
        // A body that is read to its end leaves its connection free for the next range.
        let cause = loop {
            let mut piece = match connection.body.try_next().await {
                Ok(Some(_)) if self.missing.is_empty() => break "the range is complete".to_owned(),
                Ok(Some(piece)) => piece,
                Ok(None) => break "the body ended".to_owned(),
                Err(error) => break describe_with_causes(&error),
            };

            let skipped = connection.bytes_to_skip.min(piece.len() as u64);
            connection.bytes_to_skip -= skipped;
            piece.advance(skipped as usize);
            piece.truncate((self.missing.end - self.missing.start) as usize);
            self.missing.start += piece.len() as u64;
            chunk.extend_from_slice(&piece);

            if chunk.len() >= CHUNK_BYTES {
                // A send fails only if the reader has been dropped, which `run` notices.
                sender.send(Ok(chunk.split().freeze())).await.ok();
            }
        };
        sender.send(Ok(chunk.freeze())).await.ok();
        cause
    }
}

/// Reads the first offset of a `Content-Range` header, such as `bytes 5-9/10`.
fn first_byte_of(content_range: &str) -> Option<u64> {
    let offsets = content_range.strip_prefix("bytes ")?;
    let first = offsets.split('-').next()?;
    first.parse().ok()
}

#[cfg(test)]
mod tests;
