//! Runs the workers that take a file's parts, one after another, until there are no more.
//!
//! - The parts are numbered from 0, in the order in which they are taken.
//! - After a failure no further part is taken, and those that are under way run to their end.
//! - The error is that of the earliest part that failed. A panic is a fault of its part.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use super::gate::lock;
use crate::error::{Error, Result};

/// Has `workers` threads, the caller's among them, work on every part.
///
/// `take` moves the next part into a worker, or returns false if there is none. Only one worker takes at a time.
/// `work` then gets that worker and the part's number.
pub fn work_on_parts<W>(
    workers: usize,
    new_worker: impl Fn() -> W + Sync,
    take: impl FnMut(&mut W) -> Result<bool> + Send,
    work: impl Fn(&mut W, u64) -> Result<()> + Sync,
) -> Result<()> {
    let supply = Mutex::new(Supply { take, next_part: 0, has_ended: false, failure: None });
    let run = |before_part: &dyn Fn(u64)| {
        let mut worker = new_worker();
        loop {
            let Some(part) = lock(&supply).next(&mut worker) else { return };
            before_part(part);
            if let Err(error) = panic_as_fault(|| work(&mut worker, part)) {
                lock(&supply).fail(part, error);
            }
        }
    };

    thread::scope(|scope| {
        // Most files have only one part, and need no other thread.
        run(&|part| {
            if part == 1 {
                for _ in 1..workers {
                    // If the system has no thread to give, the other workers take that share.
                    thread::Builder::new().spawn_scoped(scope, || run(&|_| {})).ok();
                }
            }
        });
    });

    match lock(&supply).failure.take() {
        Some(failure) => Err(failure.error),
        None => Ok(()),
    }
}

struct Supply<F> {
    take: F,
    next_part: u64,
    has_ended: bool,
    failure: Option<Failure>,
}

struct Failure {
    part: u64,
    error: Error,
}

impl<F> Supply<F> {
    /// Gives the worker the next part, and returns that part's number.
    fn next<W>(&mut self, worker: &mut W) -> Option<u64>
    where
        F: FnMut(&mut W) -> Result<bool>,
    {
        if self.has_ended {
            return None;
        }
        let part = self.next_part;
        match panic_as_fault(|| (self.take)(worker)) {
            Ok(true) => {
                self.next_part += 1;
                return Some(part);
            }
            Ok(false) => self.has_ended = true,
            Err(error) => self.fail(part, error),
        }
        None
    }

    fn fail(&mut self, part: u64, error: Error) {
        self.has_ended = true;
        if self.failure.as_ref().is_none_or(|known| part < known.part) {
            self.failure = Some(Failure { part, error });
        }
    }
}

fn panic_as_fault<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err(Error::panicked()))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::parallel::Gate;

    const PARTS: u64 = 200;

    /// Returns how the work ended, and the parts that passed a gate after `work`.
    fn run(workers: usize, work: impl Fn(u64) -> Result<()> + Sync) -> (Result<()>, Vec<u64>) {
        let gate = Gate::new(Vec::new());
        let mut parts = 0..PARTS;
        let result = work_on_parts(
            workers,
            || (),
            |_| Ok(parts.next().is_some()),
            |_, part| {
                let mut turn = gate.turn(part);
                work(part)?;
                turn.wait()?.push(part);
                turn.end()
            },
        );
        (result, gate.into_inner())
    }

    #[test]
    fn parts_are_worked_on_at_once_and_pass_a_gate_in_order() {
        let all_at_work = Barrier::new(4);
        let (result, passed) = run(4, |part| {
            if (1..=4).contains(&part) {
                all_at_work.wait();
            }
            Ok(())
        });
        result.unwrap();
        assert_eq!(passed, Vec::from_iter(0..PARTS));
    }

    #[test]
    fn the_earliest_failure_is_reported_and_no_later_part_passes() {
        let both_at_work = Barrier::new(2);
        let (result, passed) = run(4, |part| {
            if part == 50 || part == 52 {
                both_at_work.wait();
                return Err(Error::Fault(format!("part {part}")));
            }
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "part 50");
        assert_eq!(passed, Vec::from_iter(0..50));
    }

    #[test]
    fn a_panic_is_a_fault_and_leaves_no_worker_waiting() {
        let (result, passed) = run(4, |part| if part == 9 { panic!("on purpose") } else { Ok(()) });
        assert!(matches!(result, Err(Error::Fault(_))));
        assert_eq!(passed, Vec::from_iter(0..9));
    }
}
