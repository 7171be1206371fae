//! Takes a SHA-256 on a thread of its own. On a processor without SHA instructions, the hash is the slowest step
//! in writing a stream.

use std::io;
use std::panic;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

use fleet_model::{Digest, Hasher};

const BUFFER_BYTES: usize = 120 << 10;
/// How far the writer may get ahead of the hash before it has to wait.
const MAX_QUEUED_BUFFERS: usize = 32;

/// A SHA-256 that is being taken on another thread. Dropping it ends that thread.
pub struct HashThread {
    filled_buffers: SyncSender<Vec<u8>>,
    /// The buffers that the thread has hashed. They are used again, because the allocator would hand their pages
    /// back to the system, and each new buffer would then cost page faults.
    free_buffers: Receiver<Vec<u8>>,
    thread: JoinHandle<Digest>,
}

impl HashThread {
    pub fn start() -> io::Result<Self> {
        let (filled_sender, filled_receiver) = sync_channel(MAX_QUEUED_BUFFERS);
        let (free_sender, free_receiver) = channel();
        let thread = thread::Builder::new().spawn(move || hash_buffers(filled_receiver, free_sender))?;
        Ok(Self { filled_buffers: filled_sender, free_buffers: free_receiver, thread })
    }

    pub fn update(&mut self, bytes: &[u8]) -> io::Result<()> {
        for chunk in bytes.chunks(BUFFER_BYTES) {
            let mut buffer = self.free_buffers.try_recv().unwrap_or_default();
            chunk.clone_into(&mut buffer);
            self.filled_buffers.send(buffer).map_err(io::Error::other)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Digest {
        // Closing the channel tells the thread that no more bytes will come.
        drop(self.filled_buffers);
        match self.thread.join() {
            Ok(digest) => digest,
            Err(payload) => panic::resume_unwind(payload),
        }
    }
}

fn hash_buffers(filled_buffers: Receiver<Vec<u8>>, free_buffers: Sender<Vec<u8>>) -> Digest {
    let mut hasher = Hasher::default();
    for buffer in filled_buffers {
        hasher.update(&buffer);
        // Sending fails only once the `HashThread` has been dropped, and then nobody needs the buffer.
        let _ = free_buffers.send(buffer);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_that_of_all_the_bytes_in_order() {
        let length = 2 * MAX_QUEUED_BUFFERS * BUFFER_BYTES;
        let bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();

        let mut hasher = HashThread::start().unwrap();
        for chunk in bytes.chunks(1_000_003) {
            hasher.update(chunk).unwrap();
        }
        assert_eq!(hasher.finish(), Digest::of(&bytes));
    }
}
