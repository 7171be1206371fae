//! Makes many small reads side by side, since on AWS each one spends its time waiting.

use std::panic::resume_unwind;
use std::thread;

use fleet_store::Result;

const THREADS: usize = 16;

/// The results are in the order of `items`.
pub fn map<T: Sync, U: Send>(items: &[T], read: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let share = items.len().div_ceil(THREADS).max(1);
    thread::scope(|scope| {
        let read_all = |items: &[T]| items.iter().map(&read).collect::<Result<Vec<U>>>();
        let threads: Vec<_> = items.chunks(share).map(|items| scope.spawn(move || read_all(items))).collect();
        let mut results = Vec::new();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(results)
    })
}
