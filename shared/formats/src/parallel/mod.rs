//! Works on the parts of a file on every core, with results that do not depend on how many there are.
//!
//! A worker takes a part from its bytes to its output. Whatever must happen in the file's order happens behind a
//! [`Gate`], which the parts pass one at a time, by their numbers.

mod gate;
mod workers;

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

pub use gate::{Gate, Turn};
pub use workers::work_on_parts;

/// The environment variable that sets the number of workers.
const WORKERS_VARIABLE: &str = "FLEET_WORKERS";
/// The steps that run in order would leave any further cores idle.
const MAX_USEFUL_CORES: usize = 8;
/// A core whose worker waits at a gate runs its other one, so a slow core does not hold back a fast one.
const WORKERS_PER_CORE: usize = 2;
const MAX_WORKERS: usize = 64;
/// A part of this size stays in a core's cache, together with its cells and its output.
const PART_BYTES: usize = 256 << 10;
/// A table with more columns than this is wide, and its parts are `WIDE_PART_FACTOR` times as long.
const MAX_NARROW_COLUMNS: usize = 200;
const WIDE_PART_FACTOR: usize = 4;

static WORKERS: LazyLock<usize> = LazyLock::new(|| {
    let asked = std::env::var(WORKERS_VARIABLE).ok().and_then(|text| text.parse::<NonZero<usize>>().ok());
    if let Some(workers) = asked {
        return workers.get().min(MAX_WORKERS);
    }
    match thread::available_parallelism().map_or(1, NonZero::get) {
        1 => 1,
        cores => cores.min(MAX_USEFUL_CORES) * WORKERS_PER_CORE,
    }
});

/// How the work on one file is divided. It changes the time and the memory that are needed, and no result.
#[derive(Debug, Clone, Copy)]
pub struct Parallelism {
    pub workers: usize,
    /// About how many bytes of the file make one part.
    pub part_bytes: usize,
}

impl Parallelism {
    /// Each column costs time in every part and memory in every worker. So a wide table gets longer parts, and one
    /// worker for each core.
    pub fn for_columns(self, columns: usize) -> Self {
        if columns <= MAX_NARROW_COLUMNS {
            return self;
        }
        Self {
            workers: self.workers.div_ceil(WORKERS_PER_CORE),
            part_bytes: self.part_bytes.saturating_mul(WIDE_PART_FACTOR),
        }
    }
}

impl Default for Parallelism {
    /// Uses every core, unless `FLEET_WORKERS` gives the number of workers.
    fn default() -> Self {
        Self { workers: *WORKERS, part_bytes: PART_BYTES }
    }
}
