//! Turns a file of any of the five types into rows of named cells.

mod csv;
mod delimiter;
mod encoding;
mod excel;
mod fields;
mod grid;
mod json;
mod metered;
mod record_path;
mod rows;
mod sniff;
mod text;
mod xml;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fleet_model::contract::Contract;
use fleet_model::{FileType, Parsing};

pub(crate) use json::compact as compact_json;
pub(crate) use json::scan::{self, first_special};
pub use sniff::sniff;

use crate::batch::Batch;
use crate::error::{Result, unreadable};
use crate::relay::relay;
use crate::{Input, Issue};
use metered::MeteredInput;
use rows::Rows;

/// A file and how to read it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub input: &'a dyn Input,
    pub parsing: &'a Parsing,
    /// Pins what would otherwise be worked out from the file: where the records are, which nested
    /// values stay whole, and which empty columns count.
    pub contract: Option<&'a Contract>,
}

/// What is known of a file once all of it has been read.
#[derive(Debug)]
pub struct Table {
    /// The declared rules, with the record path and margin that were used.
    pub parsing: Parsing,
    /// In order, each with the number that its cells carry.
    pub columns: Vec<(usize, String)>,
    pub rows: u64,
    pub issues: Vec<Issue>,
    /// How the document differs from one with an empty list, if it has no records and is no such one.
    pub missing_records: Option<String>,
}

/// Reads on another thread, and gives each batch to `consume` in order.
pub fn read(source: Source, consume: impl FnMut(&Batch) -> Result<()>) -> Result<Table> {
    let input = MeteredInput::new(source.input);
    let source = Source { input: &input, ..source };
    let expected_columns = source.contract.map_or(0, |contract| contract.columns.len());
    let produce = |outlet| {
        let rows = Rows::new(outlet, input.bytes_read(), expected_columns);
        catch_parser_panic(&input, || match source.parsing.file_type {
            FileType::Csv => csv::read(source, rows),
            FileType::Excel => excel::read(source, rows),
            FileType::Json => json::read_document(source, rows),
            FileType::Jsonl => json::read_lines(source, rows),
            FileType::Xml => xml::read(source, rows),
        })
    };
    relay(produce, consume)
}

/// A parser's panic is the only one that is the sender's: the same bytes would cause it again.
fn catch_parser_panic<T>(input: &MeteredInput, parse: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(parse)) {
        Ok(result) => result,
        Err(panic) if input.is_fetching() => resume_unwind(panic),
        Err(_) => unreadable("The file is damaged in a way that stopped the reader."),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Read};

    use super::*;
    use crate::Error;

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
        assert!(matches!(in_parser, Err(Error::Unreadable(_))));

        let source = Source { input: &file, parsing: &Parsing::of(FileType::Jsonl), contract: None };
        assert!(matches!(read(source, |_| panic!("on purpose")), Err(Error::Fault(_))));
        let in_input = read(Source { input: &PanickingInput, ..source }, |_| Ok(()));
        assert!(matches!(in_input, Err(Error::Fault(_))));
    }
}
