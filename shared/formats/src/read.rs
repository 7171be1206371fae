//! Runs a format's reader on a thread of its own, and hands the rows to the caller.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::chunk::RowChunk;
use crate::dispatch::format_of;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::metered::MeteredInput;
use crate::relay::relay;
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;

/// Reads the file on another thread, and gives each chunk of rows to `consume` in order.
pub fn read(source: SourceFile, consume: impl FnMut(&RowChunk) -> Result<()>) -> Result<Table> {
    let input = MeteredInput::new(source.input);
    let source = SourceFile { input: &input, ..source };
    let contract_columns = source.contract.map_or(0, |contract| contract.columns.len());

    let produce = |outlet| {
        let format = format_of(source.parsing.file_type);
        let rows = RowSink::new(outlet, input.bytes_read(), contract_columns);
        catch_parser_panic(&input, || format.read(source, rows))
    };
    relay(produce, consume)
}

/// Blames a parser's panic on the file, because the same bytes would cause it again. A panic while the
/// bytes are being fetched is Fleet's own fault, and goes on unwinding.
fn catch_parser_panic<T>(input: &MeteredInput, parse: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(parse)) {
        Ok(result) => result,
        Err(panic) if input.is_fetching() => resume_unwind(panic),
        Err(_) => {
            let message = "The file is damaged in a way that stopped the reader.";
            Err(Error::unreadable(ErrorKind::ReaderPanic, Position::WholeFile, message))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use fleet_model::{FileType, Parsing};

    use super::*;
    use crate::input::Input;

    struct PanickingInput;

    impl Input for PanickingInput {
        fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
            panic!("on purpose")
        }
    }

    #[test]
    fn only_a_parsers_panic_is_blamed_on_the_file() {
        let file: &[u8] = b"{\"a\": 1}";
        let in_parser = catch_parser_panic::<()>(&MeteredInput::new(&file), || panic!("on purpose"));
        assert!(
            matches!(in_parser, Err(Error::Unreadable(problem)) if problem.kind == ErrorKind::ReaderPanic)
        );

        let source = SourceFile { input: &file, parsing: &Parsing::of(FileType::Jsonl), contract: None };
        let in_consumer = read(source, |_| panic!("on purpose"));
        assert!(matches!(in_consumer, Err(Error::Fault(_))));

        let in_input = read(SourceFile { input: &PanickingInput, ..source }, |_| Ok(()));
        assert!(matches!(in_input, Err(Error::Fault(_))));
    }
}
