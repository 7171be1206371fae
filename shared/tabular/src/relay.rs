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

/// Runs `produce` on a thread of its own and `consume` on this one. A panic in either becomes a
/// refusal: the same bytes would cause it again, so a retry cannot help.
pub fn relay<T: Send, R: Send>(
    produce: impl FnOnce(Outlet<T>) -> Result<R> + Send,
    mut consume: impl FnMut(&T) -> Result<()>,
) -> Result<R> {
    let (full, items) = sync_channel(2);
    let (give_back, spent) = channel();
    let panicked = |_| Error::Unreadable("The file is damaged in a way that stopped the reader.".into());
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
    fn a_panic_on_either_side_is_a_refusal() {
        let in_producer = relay::<u8, ()>(|_| panic!("on purpose"), |_| Ok(()));
        let in_consumer =
            relay(|out| (0..9).try_for_each(|n| out.send(n).map(drop)), |_| panic!("on purpose"));
        assert!(matches!((in_producer, in_consumer), (Err(Error::Unreadable(_)), Err(Error::Unreadable(_)))));
    }
}
