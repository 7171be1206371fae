//! Random choices for tests that run once for each seed.

use fastrand::Rng;

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

pub fn one_in(random: &mut Rng, times: usize) -> bool {
    random.usize(..times) == 0
}

/// Runs `check` once for each seed, and names the seed if it fails.
pub fn for_each_seed(seeds: u64, check: fn(&mut Rng)) {
    for seed in 0..seeds {
        let result = std::panic::catch_unwind(move || check(&mut Rng::with_seed(seed)));
        assert!(result.is_ok(), "the case with seed {seed} failed");
    }
}
