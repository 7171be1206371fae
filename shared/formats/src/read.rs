//! Reads a file as it is declared, and hands its rows to the caller's workers, a part at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::chunk::RowChunk;
use crate::dispatch::format_of;
use crate::error::{Error, Result};
use crate::metered::MeteredInput;
use crate::parallel::{Gate, Parallelism};
use crate::pass::{Consume, Pass};
use crate::reshape::Reshaper;
use crate::rules;
use crate::source::SourceFile;
use crate::table::Table;

/// The parts of a file whose rows multiply are at least this many times shorter than usual.
const MIN_RESHAPING_FACTOR: usize = 8;

/// How much of a file is read.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// The reading ends with the part in which it reaches this many rows. [`Table::is_whole`] says whether that
    /// was the file's last.
    Head {
        rows: u64,
    },
}

/// Gives each chunk of rows to `consume`, in order. Only the parsing runs on several cores.
pub fn read(
    source: SourceFile,
    parallelism: Parallelism,
    consume: impl FnMut(&RowChunk) -> Result<()> + Send,
) -> Result<Table> {
    let gate = Gate::new(consume);
    read_in_parts(source, parallelism, Extent::Whole, || {
        |chunk: &RowChunk| {
            let mut turn = gate.turn(chunk.part());
            turn.wait()?(chunk)?;
            turn.end()
        }
    })
}

/// Gives each chunk of rows to one of the consumers, which `new_consumer` makes for the workers.
///
/// Each consumer gets its own chunks in the file's order. To merge its results with those of the others, it
/// passes a [`Gate`] with the chunk's [`RowChunk::part`].
pub fn read_in_parts<C: FnMut(&RowChunk) -> Result<()>>(
    source: SourceFile,
    parallelism: Parallelism,
    extent: Extent,
    new_consumer: impl Fn() -> C + Sync,
) -> Result<Table> {
    let contract_columns = source.contract.map_or(0, |contract| contract.columns.len());
    let parallelism = parallelism.for_columns(contract_columns);
    let (mut parallelism, enough_rows) = match extent {
        Extent::Whole => (parallelism, u64::MAX),
        // Further workers would only read past the head.
        Extent::Head { rows } => (Parallelism { workers: 1, ..parallelism }, rows),
    };

    let input = MeteredInput::new(source.input);
    let source = SourceFile { input: &input, ..source };
    let parsing = catch_parser_panic(&input, || rules::in_effect(source))?;
    let source = SourceFile { parsing: &parsing, ..source };
    let reshaper = Reshaper::new(source)?.map(Gate::new);
    if parsing.unpivot.is_some() || parsing.explode.is_some() {
        // Each cell or item may become a row with all the other columns.
        parallelism.part_bytes = parallelism.part_bytes.div_ceil(contract_columns.max(MIN_RESHAPING_FACTOR));
    }

    let new_consumer = || -> Consume {
        match &reshaper {
            Some(reshaper) => Box::new(reshaping(reshaper, &input, new_consumer())),
            None => Box::new(new_consumer()),
        }
    };
    let pass = Pass { input: &input, parallelism, enough_rows, new_consumer: &new_consumer };
    let table = catch_parser_panic(&input, || format_of(parsing.file_type).read(source, &pass))?;
    match reshaper {
        Some(reshaper) => reshaper.into_inner().finish(table),
        None => Ok(table),
    }
}

/// Returns a consumer that gives `consume` what the reshaper makes of each chunk.
fn reshaping(
    reshaper: &Gate<Reshaper>,
    input: &MeteredInput,
    mut consume: impl FnMut(&RowChunk) -> Result<()>,
) -> impl FnMut(&RowChunk) -> Result<()> {
    let mut reshaped = RowChunk::default();
    move |chunk| {
        let mut turn = reshaper.turn(chunk.part());
        turn.wait()?.reshape(chunk, input.bytes_read(), &mut reshaped)?;
        turn.end()?;
        consume(&reshaped)
    }
}

/// A panic while the bytes are being fetched is Fleet's own fault. Any other is the parser's.
pub(crate) fn catch_parser_panic<T>(input: &MeteredInput, parse: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(parse)) {
        Ok(result) => result,
        Err(_) if input.is_fetching() => Err(Error::panicked()),
        Err(_) => Err(Error::reader_panicked()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use fleet_model::{FileType, Parsing};

    use super::*;
    use crate::error::ErrorKind;
    use crate::input::Input;

    struct PanickingInput;

    impl Input for PanickingInput {
        fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
            panic!("on purpose")
        }
    }

    #[test]
    fn only_a_parsers_panic_is_blamed_on_the_file() {
        for (file_type, text) in [(FileType::Jsonl, "{\"a\": 1}"), (FileType::Xml, "<a><b>1</b><b>2</b></a>")]
        {
            let file = text.as_bytes();
            let in_parser = catch_parser_panic::<()>(&MeteredInput::new(&file), || panic!("on purpose"));
            assert!(
                matches!(in_parser, Err(Error::Unreadable(problem)) if problem.kind == ErrorKind::ReaderPanic)
            );

            let source = SourceFile { input: &file, parsing: &Parsing::of(file_type), contract: None };
            let in_consumer = read(source, Parallelism::default(), |_| panic!("on purpose"));
            assert!(matches!(in_consumer, Err(Error::Fault(_))));

            let source = SourceFile { input: &PanickingInput, ..source };
            assert!(matches!(read(source, Parallelism::default(), |_| Ok(())), Err(Error::Fault(_))));
        }
    }
}
