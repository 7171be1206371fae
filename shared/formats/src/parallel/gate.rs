//! Lets the parts of a file use one value, each in its turn.
//!
//! Invariants:
//! - Part `n` gets the value only after every part before it has ended its turn.
//! - A worker takes its part's [`Turn`] at each gate before it does anything that can fail. A turn that is
//!   dropped without being ended closes the gate to all later parts, so that none of them waits for ever.
//! - A part never waits for a later one, so there is no deadlock.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

pub struct Gate<T> {
    queue: Mutex<Queue>,
    queue_moved: Condvar,
    value: Mutex<T>,
}

struct Queue {
    next_part: u64,
    first_failed_part: u64,
    waiting_workers: usize,
}

/// One part's place in the queue of a gate.
pub struct Turn<'g, T> {
    gate: &'g Gate<T>,
    part: u64,
    value: Option<MutexGuard<'g, T>>,
    has_ended: bool,
}

impl<T> Gate<T> {
    pub fn new(value: T) -> Self {
        let queue = Queue { next_part: 0, first_failed_part: u64::MAX, waiting_workers: 0 };
        Self { queue: Mutex::new(queue), queue_moved: Condvar::new(), value: Mutex::new(value) }
    }

    /// Returns the turn of the part with this number. It does not wait.
    pub fn turn(&self, part: u64) -> Turn<'_, T> {
        Turn { gate: self, part, value: None, has_ended: false }
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_for(&self, part: u64) -> Result<MutexGuard<'_, T>> {
        let mut queue = lock(&self.queue);
        while queue.next_part != part {
            if queue.first_failed_part < part {
                // Nobody sees this error, because that of the earliest part is the one that is reported.
                return Err(io::Error::other("an earlier part failed").into());
            }
            queue.waiting_workers += 1;
            queue = self.queue_moved.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiting_workers -= 1;
        }
        Ok(lock(&self.value))
    }

    fn change_queue(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = lock(&self.queue);
        change(&mut queue);
        let is_anyone_waiting = queue.waiting_workers > 0;
        drop(queue);

        if is_anyone_waiting {
            self.queue_moved.notify_all();
        }
    }
}

impl<T> Turn<'_, T> {
    /// Waits until it is this part's turn, which then lasts until `end`. It fails if an earlier part has.
    pub fn wait(&mut self) -> Result<&mut T> {
        if self.has_ended {
            return Err(Error::Fault("a part asked for a turn that it had ended".into()));
        }
        let value = match self.value.take() {
            Some(value) => value,
            None => self.gate.wait_for(self.part)?,
        };
        Ok(self.value.insert(value))
    }

    /// Lets the next part through, once it has been this part's turn.
    pub fn end(&mut self) -> Result<()> {
        self.wait()?;
        self.has_ended = true;
        self.value = None;
        self.gate.change_queue(|queue| queue.next_part += 1);
        Ok(())
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        if !self.has_ended {
            self.gate.change_queue(|queue| queue.first_failed_part = queue.first_failed_part.min(self.part));
        }
    }
}

/// A panic closes the gate, so the value that it may have left half changed is never used.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
