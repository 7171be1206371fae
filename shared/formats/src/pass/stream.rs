//! Hands out the parts of a file that cannot be cut, while one thread decodes it.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::{io, thread};

use super::Pass;
use crate::chunk::RowChunk;
use crate::error::{Error, Result};
use crate::metered::MeteredInput;
use crate::parallel::{Gate, work_on_parts};
use crate::row_sink::RowSink;
use crate::table::Table;

/// The decoder waits while this many chunks are waiting for a worker.
const MAX_WAITING_CHUNKS: usize = 2;

/// Whether a reader should go on after a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Continue,
    /// The pass wants only the head of the file, and has it.
    Enough,
}

/// The decoder's end of the pass.
pub struct Outlet<'a> {
    input: &'a MeteredInput<'a>,
    part_bytes: usize,
    enough_rows: u64,
    to_workers: SyncSender<RowChunk>,
    reusable: Receiver<RowChunk>,
    is_whole: bool,
}

impl Pass<'_> {
    /// Runs `decode` on this thread, and the workers beside it.
    pub fn stream(&self, decode: impl FnOnce(&mut Outlet) -> Result<Table>) -> Result<Table> {
        let (to_workers, chunks) = sync_channel(MAX_WAITING_CHUNKS);
        let (give_back, reusable) = channel();

        let work = move || {
            // A consumer that never got its chunk would keep the later ones waiting, so they must fail here.
            let sealed = Gate::new(());
            work_on_parts(
                self.parallelism.workers,
                || (RowChunk::default(), (self.new_consumer)()),
                move |(chunk, _): &mut (RowChunk, _)| {
                    let Ok(next) = chunks.recv() else { return Ok(false) };
                    // Giving a chunk back fails only if the decoder has finished, which is no error.
                    give_back.send(std::mem::replace(chunk, next)).ok();
                    Ok(true)
                },
                |(chunk, consume), number| {
                    let mut turn = sealed.turn(number);
                    chunk.seal(number);
                    turn.end()?;
                    consume(chunk)
                },
            )
        };

        thread::scope(|scope| {
            let workers = thread::Builder::new().spawn_scoped(scope, work)?;
            let mut outlet = Outlet {
                input: self.input,
                part_bytes: self.parallelism.part_bytes,
                enough_rows: self.enough_rows,
                to_workers,
                reusable,
                is_whole: true,
            };
            let decoded = decode(&mut outlet);
            let is_whole = outlet.is_whole;
            drop(outlet);

            // A worker's failure comes first, since it is what stopped the decoder.
            workers.join().map_err(|_| Error::panicked())??;
            Ok(Table { is_whole, ..decoded? })
        })
    }
}

impl Outlet<'_> {
    /// Holds the rows so far to the limits on expansion, and sends them on if they fill a part.
    #[inline]
    pub fn after_row(&mut self, rows: &mut RowSink) -> Result<Flow> {
        rows.check_expansion(self.input.bytes_read())?;
        if rows.chunk_bytes() < self.part_bytes {
            return Ok(Flow::Continue);
        }

        self.send(rows)?;
        self.is_whole = rows.row_count() < self.enough_rows;
        Ok(if self.is_whole { Flow::Continue } else { Flow::Enough })
    }

    /// Sends on the rows that have not been sent yet. A reader calls this once more after its last row.
    pub fn send(&mut self, rows: &mut RowSink) -> Result<()> {
        self.to_workers.send(rows.take_chunk()).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))?;
        rows.start_chunk(self.reusable.try_recv().unwrap_or_default(), "");
        Ok(())
    }
}
