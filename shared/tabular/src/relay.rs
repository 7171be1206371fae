//! Runs two steps of a stream side by side, in order and in bounded memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::{io, thread};

use crate::error::{Error, Result};

/// The producer's end of a relay.
pub struct Outlet<T> {
    full: SyncSender<T>,
    spent: Receiver<T>,
}

impl<T> Outlet<T> {
    /// Hands `item` on. Returns one that the consumer has finished with, so that it can be reused.
    pub fn send(&self, item: T) -> Result<Option<T>> {
        self.full.send(item).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))?;
        Ok(self.spent.try_recv().ok())
    }
}

/// Runs `produce` on a thread of its own and `consume` on this one. A panic in either is a fault.
pub fn relay<T: Send, R: Send>(
    produce: impl FnOnce(Outlet<T>) -> Result<R> + Send,
    mut consume: impl FnMut(&T) -> Result<()>,
) -> Result<R> {
    let (full, items) = sync_channel(2);
    let (give_back, spent) = channel();
    // The panic's own message may quote a cell, so it goes to the log alone.
    let panicked = |_| Error::Fault("Fleet panicked while it worked on the rows; its log says where".into());
    thread::scope(|scope| {
        let producer = scope.spawn(move || produce(Outlet { full, spent }));
        let consumed = catch_unwind(AssertUnwindSafe(move || {
            for item in items {
                consume(&item)?;
                // The producer has merely finished if this fails.
                give_back.send(item).ok();
            }
            Ok::<(), Error>(())
        }));
        let produced = producer.join();
        consumed.map_err(panicked)??;
        produced.map_err(panicked)?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_either_side_is_a_fault() {
        let in_producer = relay::<u8, ()>(|_| panic!("on purpose"), |_| Ok(()));
        let in_consumer =
            relay(|out| (0..9).try_for_each(|n| out.send(n).map(drop)), |_| panic!("on purpose"));
        assert!(matches!((in_producer, in_consumer), (Err(Error::Fault(_)), Err(Error::Fault(_)))));
    }
}
