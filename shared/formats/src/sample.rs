//! The start of a file, from which the formats guess how it should be declared.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use fleet_model::{Parsing, encoding_named};

use crate::encoding::{self, Utf8Check};
use crate::error::Result;
use crate::input::Input;

const SAMPLE_BYTES: u64 = 256 << 10;

/// From fewer bytes outside ASCII than this, a code page is often guessed wrongly.
const MIN_BYTES_TO_TRUST_A_GUESS: usize = 100;

pub struct Sample<'a> {
    /// The whole file, for the guesses that its start cannot settle.
    pub input: &'a dyn Input,
    /// What follows the last dot of the file's name, or the whole name if it has no dot, in lower case.
    pub extension: String,
    /// The file's first bytes.
    pub head: Vec<u8>,
    /// Whether `head` is all of the file.
    pub is_complete: bool,
    /// `head` as text, before the encoding is known. Only its ASCII characters can be relied on.
    pub preview: String,
}

impl<'a> Sample<'a> {
    pub fn read(input: &'a dyn Input, file_name: &str) -> Result<Self> {
        let mut head = Vec::new();
        input.stream()?.take(SAMPLE_BYTES).read_to_end(&mut head)?;
        let is_complete = (head.len() as u64) < SAMPLE_BYTES;

        let encoding = encoding::evident(&head).unwrap_or(UTF_8);
        let preview = encoding.decode(&head).0.into_owned();
        let extension = file_name.rsplit('.').next().unwrap_or("").to_ascii_lowercase();
        Ok(Self { input, extension, head, is_complete, preview })
    }

    /// Returns the first character that is not white space.
    pub fn first_character(&self) -> Option<char> {
        self.preview.trim_start().chars().next()
    }

    /// Works out the file's encoding.
    ///
    /// It reads on until the bytes prove not to be UTF-8, because the first accent may be on the last line.
    pub fn detect_encoding(&self, usual: Option<&Parsing>) -> Result<&'static Encoding> {
        if let Some(evident) = encoding::evident(&self.head) {
            return Ok(evident);
        }
        let usual_code_page = declared_encoding(usual).filter(|&usual| encoding::is_code_page(usual));

        let mut stream = self.input.stream()?;
        let mut utf8_check = Utf8Check::default();
        let mut chunk = Vec::new();
        while stream.by_ref().take(SAMPLE_BYTES).read_to_end(&mut chunk)? > 0 {
            utf8_check.feed(&chunk);
            if utf8_check.is_ruled_out() {
                return Ok(usual_code_page.unwrap_or_else(|| encoding::guess(&chunk)));
            }
            chunk.clear();
        }

        match usual_code_page {
            Some(code_page) if !utf8_check.is_utf8_rather_than(code_page) => Ok(code_page),
            _ => Ok(UTF_8),
        }
    }

    /// Returns the name of the file's encoding, for a format in which UTF-8 need not be declared.
    pub fn encoding_unless_utf8(&self, usual: Option<&Parsing>) -> Result<Option<String>> {
        let encoding = self.detect_encoding(usual)?;
        if encoding == UTF_8 {
            return Ok(None);
        }
        Ok(Some(encoding.name().to_owned()))
    }
}

/// Whether the file's start has enough text in its `guessed` encoding to doubt the `usual` one, which would give other
/// characters.
pub fn contradicts_code_page(input: &dyn Input, guessed: &Parsing, usual: &Parsing) -> Result<bool> {
    let Some(guessed) = declared_encoding(Some(guessed)) else { return Ok(false) };
    let Some(usual) = declared_encoding(Some(usual)) else { return Ok(false) };
    if guessed == usual {
        return Ok(false);
    }
    let head = Sample::read(input, "")?.head;
    let evidence = head.iter().filter(|byte| !byte.is_ascii()).count();
    Ok(evidence >= MIN_BYTES_TO_TRUST_A_GUESS && guessed.decode(&head).0 != usual.decode(&head).0)
}

/// Returns the encoding that the rules declare, if there are rules and they name a known one.
pub fn declared_encoding(parsing: Option<&Parsing>) -> Option<&'static Encoding> {
    encoding_named(parsing?.encoding.as_deref()?)
}
