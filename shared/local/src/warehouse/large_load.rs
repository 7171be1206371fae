//! Says when a load into SQLite or PostgreSQL is large enough for a short cut. No short cut changes a result.
//!
//! - A table's indexes are built by one sort after its rows are in, and not row by row, if the load at least triples it.
//! - A load may lock queries out, but only if none is running, and only if it ends within seconds.

use fleet_engine::parquet::count_rows_and_columns;
use fleet_etl::Step;
use fleet_store::{Objects, Result};

use super::bucket_files::open_load_file;

const MIN_ROWS: u64 = 50_000;
const MAX_CELLS_WHILE_QUERIES_WAIT: u64 = 30_000_000;

#[derive(Clone, Copy)]
pub struct LargeLoad {
    rows: u64,
    cells: u64,
}

impl LargeLoad {
    /// Returns `None` unless the steps copy many rows.
    pub fn in_steps(objects: &dyn Objects, steps: &[Step]) -> Result<Option<Self>> {
        for step in steps {
            if let Step::Copy { parquet, .. } = step {
                let (rows, columns) = count_rows_and_columns(open_load_file(objects, parquet)?)?;
                return Ok((rows >= MIN_ROWS).then_some(Self { rows, cells: rows * columns }));
            }
        }
        Ok(None)
    }

    /// The most rows that a table may have before the load, for its indexes to be built anew.
    pub fn max_rows_to_reindex(self) -> u64 {
        self.rows / 2
    }

    pub fn may_make_queries_wait(self) -> bool {
        self.cells <= MAX_CELLS_WHILE_QUERIES_WAIT
    }
}
