//! Plays and checks a scenario for each of many seeds, and says how to reproduce a failure.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use crate::checks;
use crate::faults::FaultPlan;
use crate::scenario::Scenario;
use crate::scheduler::Run;

/// A run spends much of its time handing over between its threads, so one run does not fill a core.
const RUNS_PER_CORE: usize = 3;

pub fn number_from_environment(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// `reproduced_by` completes the message of a failure.
pub fn play_and_check(scenario: Scenario, seed: u64, plan: FaultPlan, reproduced_by: &str) -> Run {
    let mut run = Run::new(scenario, seed);
    let result = catch_unwind(AssertUnwindSafe(|| {
        run.play(plan);
        checks::check(&run);
    }));
    if result.is_ok() {
        return run;
    }

    if number_from_environment("FLEET_SEED").is_some() {
        let state = run.world.state.lock().unwrap_or_else(PoisonError::into_inner);
        eprintln!("{:?}\n{}", run.scenario, state.trace.join("\n"));
    }
    panic!("this failure is reproduced by {reproduced_by}");
}

/// Runs `test` for each seed below `count`, or only for the one that `FLEET_SEED` names.
pub fn for_seeds(count: u64, test: impl Fn(u64) + Sync) {
    let seeds = match number_from_environment("FLEET_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..count,
    };
    run_on_every_core(seeds, test);
}

fn run_on_every_core(seeds: Range<u64>, test: impl Fn(u64) + Sync) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let next_seed = AtomicU64::new(seeds.start);
    thread::scope(|scope| {
        for _ in 0..RUNS_PER_CORE * cores {
            scope.spawn(|| {
                loop {
                    let seed = next_seed.fetch_add(1, Ordering::SeqCst);
                    if seed >= seeds.end {
                        break;
                    }
                    test(seed);
                }
            });
        }
    });
}
