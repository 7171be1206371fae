//! One pass over a file, in which its parts go to the workers as chunks of rows.
//!
//! A format whose text can be cut is parsed by the workers themselves (`cut`). Any other is decoded by one
//! thread, which hands out the parts (`stream`). Either way each part has one chunk, which may be empty.

mod cut;
mod stream;

pub use cut::PartReader;
pub use stream::{Flow, Outlet};

use crate::chunk::RowChunk;
use crate::error::Result;
use crate::metered::MeteredInput;
use crate::parallel::Parallelism;

/// What one worker does with each of its chunks.
pub type Consume<'a> = Box<dyn FnMut(&RowChunk) -> Result<()> + 'a>;

pub struct Pass<'a> {
    pub input: &'a MeteredInput<'a>,
    pub parallelism: Parallelism,
    /// The pass ends with the part in which it has read this many rows.
    pub enough_rows: u64,
    pub new_consumer: &'a (dyn Fn() -> Consume<'a> + Sync),
}
