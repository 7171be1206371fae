//! Cuts a text file into parts, and has the workers parse them at the same time.
//!
//! Only a reader that has come from the start of a file knows where a record ends, since a line break may be
//! quoted. So the text is cut where a record is *likely* to end, and a worker reads its part with a fork of the
//! main reader. The parts then pass a gate in order, where the main reader checks each guess.
//!
//! Invariants:
//! - A fork's rows count only if the part before ended with a whole record, the fork started in the state that
//!   the main reader is now in, and the fork ended in that state too, without an error.
//! - Any other part is read again by the main reader, after the unfinished record of the part before it.
//! - So every error, new column and change of layout comes from the main reader, and the rows are those that it
//!   would give if it read the whole file by itself.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Consume, Pass};
use crate::chunk::RowChunk;
use crate::error::{Error, Result};
use crate::issue::Issue;
use crate::parallel::{Gate, work_on_parts};
use crate::row_sink::RowSink;
use crate::table::Table;
use crate::text::{Cursor, Part, TextWindow};

/// A reader that can stop at the end of any piece of text, and go on with the next.
pub trait PartReader: Send + Sized {
    /// All that decides how the reader takes the next record.
    type State: PartialEq;

    /// Returns `None` while the layout is not settled.
    fn state(&self) -> Option<Self::State>;

    /// Returns a reader in the same state, which has counted nothing.
    fn fork(&self) -> Self;

    /// Reads all that can be read of `text`, and stops before a record that it holds only a part of.
    fn read(&mut self, text: &mut Cursor) -> Result<()>;

    /// Takes over what a fork has counted besides its rows.
    fn take_counts(&mut self, _fork: &mut Self) {}

    fn rows(&mut self) -> &mut RowSink;

    /// Describes the table that was read. Its own issues follow `issues`.
    fn finish(self, issues: Vec<Issue>) -> Result<Table>;
}

impl Pass<'_> {
    /// Reads the rest of `text`. `likely_cut` returns where the last whole record of a text seems to end.
    pub fn cut<R: PartReader>(
        &self,
        text: TextWindow,
        reader: R,
        likely_cut: impl Fn(&str) -> Option<usize> + Send,
        issues: Vec<Issue>,
    ) -> Result<Table> {
        let mut cutter =
            Cutter { text, part_bytes: self.parallelism.part_bytes, failure: None, has_ended: false };
        let gate = Gate::new(MainReader { reader, unread: Part::default(), has_ended: false });
        let has_enough = AtomicBool::new(false);
        let has_enough = &has_enough;

        work_on_parts(
            self.parallelism.workers,
            || Worker::new((self.new_consumer)()),
            move |worker| {
                if has_enough.load(Ordering::Relaxed) {
                    return Ok(false);
                }
                cutter.next_part(&mut worker.part, &likely_cut)
            },
            |worker, number| {
                let ending = worker.read_part(&gate, number)?;
                // The rows before an error go on too, since one of them may break a limit first.
                (worker.consume)(&worker.chunk)?;
                if worker.chunk.rows_before() + worker.chunk.row_count() as u64 >= self.enough_rows {
                    has_enough.store(true, Ordering::Relaxed);
                }
                match ending {
                    Ending::Sound => Ok(()),
                    Ending::Unreadable(error) => Err(error),
                }
            },
        )?;

        let main = gate.into_inner();
        Ok(Table { is_whole: main.has_ended, ..main.reader.finish(issues)? })
    }
}

struct Cutter<'a> {
    text: TextWindow<'a>,
    part_bytes: usize,
    /// Why there is no more text. It is reported once the text before it has been handed out.
    failure: Option<Error>,
    has_ended: bool,
}

impl Cutter<'_> {
    fn next_part(&mut self, part: &mut Part, likely_cut: impl Fn(&str) -> Option<usize>) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        while self.text.rest().len() <= self.part_bytes && !self.text.has_ended() && self.failure.is_none() {
            self.failure = self.text.fill().err();
        }
        let rest = self.text.rest();
        if let Some(error) = self.failure.take_if(|_| rest.is_empty()) {
            return Err(error);
        }

        let most_bytes = rest.ceil_char_boundary(self.part_bytes.max(1));
        let is_all = most_bytes == rest.len();
        let bytes = if is_all { most_bytes } else { likely_cut(&rest[..most_bytes]).unwrap_or(most_bytes) };
        self.has_ended = is_all && self.text.has_ended() && self.failure.is_none();

        self.text.move_to(part, bytes);
        part.is_last = self.has_ended;
        Ok(true)
    }
}

struct Worker<'a, R> {
    part: Part,
    fork: Option<R>,
    chunk: RowChunk,
    consume: Consume<'a>,
}

/// What a fork made of a part. The rows are in the worker's chunk.
struct Guess<R: PartReader> {
    fork: R,
    state: R::State,
    bytes_read: usize,
}

/// How the reading of a part ended. Either way, the worker's chunk has the rows that were read.
enum Ending {
    Sound,
    Unreadable(Error),
}

struct MainReader<R> {
    reader: R,
    /// The start of the record that the last part left unfinished.
    unread: Part,
    has_ended: bool,
}

impl<'a, R: PartReader> Worker<'a, R> {
    fn new(consume: Consume<'a>) -> Self {
        Self { part: Part::default(), fork: None, chunk: RowChunk::default(), consume }
    }

    /// Turns the part into the chunk. It fails only if an earlier part has.
    fn read_part(&mut self, gate: &Gate<MainReader<R>>, number: u64) -> Result<Ending> {
        let mut turn = gate.turn(number);
        let guess = self.guess(number);
        let main = turn.wait()?;

        self.fork = guess.and_then(|guess| main.accept(guess, &self.part, &mut self.chunk));
        if self.fork.is_none() {
            let read = main.read(&self.part, &mut self.chunk);
            self.chunk.seal(number);
            if let Err(error) = read {
                return Ok(Ending::Unreadable(error));
            }
            if !main.has_ended && main.reader.state().is_some() {
                self.fork = Some(main.reader.fork());
            }
        }
        turn.end()?;
        Ok(Ending::Sound)
    }

    /// Reads the part as if it started with a record, in the state in which the worker last saw the main reader.
    fn guess(&mut self, number: u64) -> Option<Guess<R>> {
        let mut fork = self.fork.take().filter(|_| !self.part.is_last)?;
        let state = fork.state()?;
        let bytes_read = read_into(&mut fork, &self.part, &mut self.chunk).ok()?;
        if fork.state()? != state {
            return None;
        }
        self.chunk.seal(number);
        Some(Guess { fork, state, bytes_read })
    }
}

impl<R: PartReader> MainReader<R> {
    /// Takes the guessed rows if they are right, and then gives the fork back.
    fn accept(&mut self, guess: Guess<R>, part: &Part, chunk: &mut RowChunk) -> Option<R> {
        let is_right = self.unread.text.is_empty() && self.reader.state()? == guess.state;
        if !is_right || !self.reader.rows().adopt(chunk, part.start.offset) {
            return None;
        }

        let mut fork = guess.fork;
        self.reader.take_counts(&mut fork);
        if guess.bytes_read < part.text.len() {
            self.unread.append(part);
            self.unread.drop_start(guess.bytes_read);
        }
        Some(fork)
    }

    fn read(&mut self, part: &Part, chunk: &mut RowChunk) -> Result<()> {
        self.unread.append(part);
        let bytes_read = read_into(&mut self.reader, &self.unread, chunk)?;
        self.unread.drop_start(bytes_read);
        self.has_ended = part.is_last;
        Ok(())
    }
}

/// Replaces the chunk's rows with the part's, and returns how many of the part's bytes were read.
fn read_into(reader: &mut impl PartReader, part: &Part, chunk: &mut RowChunk) -> Result<usize> {
    let mut cursor = part.cursor();
    reader.rows().start_chunk(std::mem::take(chunk), &part.text);
    let result = catch_unwind(AssertUnwindSafe(|| reader.read(&mut cursor)));
    *chunk = reader.rows().take_chunk();

    result.unwrap_or_else(|_| Err(Error::reader_panicked()))?;
    Ok(cursor.index())
}
