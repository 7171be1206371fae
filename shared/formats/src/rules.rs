//! Works out the rules by which a file is read, from what its sender declared and what its contract says.

use fleet_model::Parsing;
use fleet_model::parsing::Guess;

use crate::dispatch::format_of;
use crate::error::{Error, Result};
use crate::sample::Sample;
use crate::source::SourceFile;

pub fn in_effect(source: SourceFile) -> Result<Parsing> {
    let declared = source.parsing;
    let Some(contract) = source.contract else { return Ok(declared.for_proposal()) };
    let Some(approved) = &contract.source else { return Ok(declared.normalized()) };

    let mut parsing = declared.normalized();
    if approved.file_type == declared.file_type && with_guesses_of(declared, approved) != parsing {
        parsing = guess_again(source, approved)?;
    }
    Ok(parsing.under(approved))
}

/// Guesses as if the contract had been known when the file was sent, so that it wins wherever the bytes allow.
fn guess_again(source: SourceFile, approved: &Parsing) -> Result<Parsing> {
    let sample = Sample::read(source.input, "")?;
    match format_of(approved.file_type).sniff(&sample, Some(approved)) {
        Ok(found) => Ok(with_guesses_of(source.parsing, &found)),
        // The reader says what is wrong with the file.
        Err(Error::Unreadable(_)) => Ok(source.parsing.normalized()),
        Err(error) => Err(error),
    }
}

/// Returns `declared`, with the rules of `other` in place of those that were guessed.
fn with_guesses_of(declared: &Parsing, other: &Parsing) -> Parsing {
    let mut parsing = declared.clone();
    for guess in &declared.guessed {
        match guess {
            Guess::SheetName => parsing.sheet_name.clone_from(&other.sheet_name),
            Guess::Delimiter => parsing.delimiter.clone_from(&other.delimiter),
            Guess::Encoding => parsing.encoding.clone_from(&other.encoding),
            Guess::HasHeader => parsing.has_header = other.has_header,
        }
    }
    parsing.normalized()
}
