//! Takes a SHA-256 on a thread of its own. Without SHA instructions, that is the slowest step of a stream.

use std::io;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

use fleet_model::{Digest, Hasher};

const PIECE_BYTES: usize = 120 << 10;
const PIECES_AHEAD: usize = 32;

/// Dropping it ends the thread.
pub struct HashThread {
    pieces: SyncSender<Vec<u8>>,
    /// Used again, since the allocator would hand their pages back, and fault them in anew.
    spent: Receiver<Vec<u8>>,
    thread: JoinHandle<Digest>,
}

impl HashThread {
    pub fn start() -> io::Result<Self> {
        let (pieces, received) = sync_channel::<Vec<u8>>(PIECES_AHEAD);
        let (give_back, spent) = channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut hasher = Hasher::default();
            for piece in received {
                hasher.update(&piece);
                give_back.send(piece).ok();
            }
            hasher.finish()
        })?;
        Ok(Self { pieces, spent, thread })
    }

    pub fn update(&mut self, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(PIECE_BYTES).try_for_each(|some| {
            let mut piece = self.spent.try_recv().unwrap_or_default();
            some.clone_into(&mut piece);
            self.pieces.send(piece).map_err(io::Error::other)
        })
    }

    pub fn finish(self) -> Digest {
        drop(self.pieces);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_that_of_all_the_bytes_in_order() {
        let bytes: Vec<u8> = (0..2 * PIECES_AHEAD * PIECE_BYTES).map(|at| (at % 251) as u8).collect();
        let mut hasher = HashThread::start().unwrap();
        bytes.chunks(1_000_003).for_each(|some| hasher.update(some).unwrap());
        assert_eq!(hasher.finish(), Digest::of(&bytes));
    }
}
