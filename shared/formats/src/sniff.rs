//! Works out how a file should be declared, for a sender who has not said.

use fleet_model::parsing::{Guess, Stated};
use fleet_model::{FileType, Parsing};

use crate::chunk::RowChunk;
use crate::dispatch::format_of;
use crate::error::{Error, Result};
use crate::format::Confidence;
use crate::input::Input;
use crate::metered::MeteredInput;
use crate::parallel::Parallelism;
use crate::read::{Extent, catch_parser_panic, read_in_parts};
use crate::sample::Sample;
use crate::source::SourceFile;

/// Guesses the parsing rules that are not `stated` for `input`, which is the file called `name`.
///
/// `usual` is how earlier files were declared. It settles what the bytes leave open, such as the encoding
/// of plain ASCII, so that a guess is not taken for drift.
pub fn sniff(
    input: &dyn Input,
    name: &str,
    file_type: Option<FileType>,
    stated: Stated,
    usual: Option<&Parsing>,
) -> Result<Parsing> {
    let input = MeteredInput::new(input);
    let sample = Sample::read(&input, name)?;
    let file_type = file_type.unwrap_or_else(|| likeliest_type(&sample));
    let usual = usual.filter(|usual| usual.file_type == file_type);

    let found = catch_parser_panic(&input, || format_of(file_type).sniff(&sample, usual))?;
    let mut parsing = stated.complete(found);
    if parsing.guessed.contains(&Guess::HasHeader) && usual.is_none() && seems_headerless(&input, &parsing)? {
        parsing.has_header = Some(false);
    }
    Ok(parsing)
}

/// Whether the row that would be the header is of the same kinds as the rest.
fn seems_headerless(input: &dyn Input, parsing: &Parsing) -> Result<bool> {
    let source = SourceFile { input, parsing, contract: None };
    match read_in_parts(source, Parallelism::default(), Extent::Head { rows: 1 }, || |_: &RowChunk| Ok(())) {
        Ok(table) => Ok(table.layout.is_some_and(|layout| layout.seems_headerless)),
        // Whoever reads the file is told what is wrong with it.
        Err(Error::Unreadable(_)) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Returns the type whose format is surest of the file. Among equals, the first in `FileType::ALL` wins.
fn likeliest_type(sample: &Sample) -> FileType {
    // Any text can be read as CSV, so that is what a file is if no format recognizes it.
    let mut best_type = FileType::Csv;
    let mut best_confidence = Confidence::NoSign;
    for file_type in FileType::ALL {
        let confidence = format_of(file_type).recognize(sample);
        if confidence > best_confidence {
            best_type = file_type;
            best_confidence = confidence;
        }
    }
    best_type
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_sign_decides_a_files_type() {
        let two_objects = "{\"a\": 1}\n\n{\"a\": 2}\n";
        let cases = [
            ("data.csv", "PK\x03\x04", FileType::Excel),
            ("data.CSV", two_objects, FileType::Csv),
            ("data.tsv", "<a>", FileType::Csv),
            ("data.ndjson", "{\"a\": 1}", FileType::Jsonl),
            ("data.jsonl", "[{\"a\": 1}]", FileType::Json),
            ("data.json", two_objects, FileType::Jsonl),
            ("data.json", "<a/>", FileType::Json),
            ("data.xml", " {\"a\": 1}", FileType::Json),
            ("data.xml", "", FileType::Xml),
            ("data.txt", "<a/>", FileType::Xml),
            ("data.xlsx", "a,b\n1,2\n", FileType::Csv),
        ];
        for (name, text, expected) in cases {
            let bytes = text.as_bytes();
            let sample = Sample::read(&bytes, name).unwrap();
            assert_eq!(likeliest_type(&sample), expected, "{name}: {text}");
        }
    }
}
