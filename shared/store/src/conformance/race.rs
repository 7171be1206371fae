//! Races writers against each other, to show that a conditional write lets only one of them through.

use std::thread;

use crate::Result;

const RACERS: u8 = 8;

/// Runs `write` on several threads at once, each with its own number, and counts those that were told that they
/// had won. A writer that fails or panics has not won.
pub(super) fn count_winners(write: impl Fn(u8) -> Result<bool> + Sync) -> usize {
    let write = &write;
    thread::scope(|scope| {
        let mut racers = Vec::new();
        for number in 0..RACERS {
            racers.push(scope.spawn(move || write(number)));
        }

        let mut winners = 0;
        for racer in racers {
            if matches!(racer.join(), Ok(Ok(true))) {
                winners += 1;
            }
        }
        winners
    })
}
