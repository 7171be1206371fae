//! Runs two steps of a stream side by side, in order and in bounded memory.
//!
//! - The consumer sees the items in the order in which they were sent.
//! - The producer waits while `MAX_WAITING_ITEMS` are waiting for the consumer.
//! - Once the consumer has stopped, sending fails with a broken pipe, which stops the producer. The
//!   consumer's error is the cause, so it is the one that is returned.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::{io, thread};

use crate::error::{Error, Result};

const MAX_WAITING_ITEMS: usize = 2;

/// The producer's end of a relay.
pub struct Outlet<T> {
    to_consumer: SyncSender<T>,
    reusable: Receiver<T>,
}

impl<T> Outlet<T> {
    /// Hands `item` on. Returns one that the consumer has finished with, so that it can be reused.
    pub fn send(&self, item: T) -> Result<Option<T>> {
        self.to_consumer.send(item).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))?;
        Ok(self.reusable.try_recv().ok())
    }
}

/// Runs `produce` on a thread of its own and `consume` on this one. A panic in either is a fault.
pub fn relay<T: Send, R: Send>(
    produce: impl FnOnce(Outlet<T>) -> Result<R> + Send,
    mut consume: impl FnMut(&T) -> Result<()>,
) -> Result<R> {
    let (to_consumer, items) = sync_channel(MAX_WAITING_ITEMS);
    let (give_back, reusable) = channel();

    thread::scope(|scope| {
        let producer = scope.spawn(move || produce(Outlet { to_consumer, reusable }));
        let consumed = catch_unwind(AssertUnwindSafe(move || {
            for item in items {
                consume(&item)?;
                // Giving an item back fails only if the producer has finished, which is no error.
                give_back.send(item).ok();
            }
            Ok::<(), Error>(())
        }));
        let produced = producer.join();

        consumed.map_err(panic_as_fault)??;
        produced.map_err(panic_as_fault)?
    })
}

/// The panic's own message may quote a cell, so it is left out here and goes only to the log.
fn panic_as_fault(_panic: Box<dyn Any + Send>) -> Error {
    Error::Fault("Fleet panicked while it worked on the rows; its log says where".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send_numbers(outlet: Outlet<u8>) -> Result<()> {
        for number in 0..9 {
            outlet.send(number)?;
        }
        Ok(())
    }

    #[test]
    fn a_panic_on_either_side_is_a_fault() {
        let in_producer = relay::<u8, ()>(|_| panic!("on purpose"), |_| Ok(()));
        assert!(matches!(in_producer, Err(Error::Fault(_))));

        let in_consumer = relay(send_numbers, |_| panic!("on purpose"));
        assert!(matches!(in_consumer, Err(Error::Fault(_))));
    }
}
