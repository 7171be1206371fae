//! Reads an object's body ahead of its reader, by a bounded amount.

use std::io::{self, Read};

use aws_sdk_s3::primitives::ByteStream;
use bytes::{Buf, Bytes, BytesMut};
use fleet_store::Object;
use tokio::sync::mpsc::{Receiver, channel};

use crate::sdk::RUNTIME;

const CHUNK_BYTES: usize = 512 << 10;
const CHUNKS_AHEAD: usize = 16;

pub struct Download {
    chunks: Receiver<Bytes>,
    current: Bytes,
    remaining: u64,
    key: String,
}

impl Download {
    pub fn start(mut body: ByteStream, object: &Object) -> Self {
        let (sender, chunks) = channel(CHUNKS_AHEAD);
        // If the connection breaks, the channel closes early, and the reader finds bytes missing.
        RUNTIME.spawn(async move {
            let mut chunk = BytesMut::new();
            while let Ok(Some(piece)) = body.try_next().await {
                chunk.extend_from_slice(&piece);
                if chunk.len() >= CHUNK_BYTES {
                    sender.send(chunk.split().freeze()).await?;
                }
            }
            sender.send(chunk.freeze()).await
        });
        Self { chunks, current: Bytes::new(), remaining: object.size, key: object.key.clone() }
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() && self.remaining > 0 {
            let broken = || io::Error::other(format!("the download of {} broke off", self.key));
            self.current = self.chunks.blocking_recv().ok_or_else(broken)?;
            self.remaining = self.remaining.saturating_sub(self.current.len() as u64);
        }
        let count = buffer.len().min(self.current.len());
        self.current.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_that_ends_early_is_an_error() {
        let object = super::super::object("key", None, None, Some(4), None);
        let read =
            |body: &'static [u8]| io::read_to_string(Download::start(ByteStream::from_static(body), &object));
        assert_eq!(read(b"four").unwrap(), "four");
        assert!(read(b"fou").is_err());
    }
}
