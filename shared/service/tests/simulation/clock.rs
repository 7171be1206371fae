//! A clock that moves only when the simulation advances it.

use std::sync::atomic::{AtomicI64, Ordering};

use fleet_store::Clock;
use jiff::{SignedDuration, Timestamp};

/// Each run starts on 1 June 2026.
const START_MILLISECOND: i64 = 1_780_272_000_000;

#[derive(Default)]
pub struct SimulatedClock {
    elapsed_milliseconds: AtomicI64,
}

impl SimulatedClock {
    pub fn advance(&self, duration: SignedDuration) {
        self.elapsed_milliseconds.fetch_add(duration.as_millis() as i64, Ordering::SeqCst);
    }
}

impl Clock for SimulatedClock {
    fn now(&self) -> Timestamp {
        let elapsed = self.elapsed_milliseconds.load(Ordering::SeqCst);
        Timestamp::from_millisecond(START_MILLISECOND + elapsed).unwrap()
    }
}
