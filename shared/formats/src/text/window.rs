//! A sliding window of decoded text, which knows its line number.
//!
//! A reader takes what it can from `rest`, advances past that, and calls `fill` for more. It is up to the reader to
//! bound how much it leaves in `rest`.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use fleet_model::Parsing;

use super::cursor::Cursor;
use super::location::Location;
use super::part::Part;
use crate::encoding::{self, Utf8Check};
use crate::error::{Error, ErrorKind, Result};
use crate::input::read_fully;
use crate::issue::Issue;

const CHUNK_BYTES: u64 = 128 << 10;

pub struct TextWindow<'a> {
    source: Box<dyn Read + Send + 'a>,
    /// The bytes that were last read from `source`.
    raw: Vec<u8>,
    encoding: &'static Encoding,
    decoder: Decoder,
    /// Only a file that is decoded in a code page is checked for being UTF-8 after all.
    utf8_check: Option<Utf8Check>,
    had_bom: bool,
    window: String,
    /// Where `rest` starts in `window`.
    at: usize,
    has_ended: bool,
    /// Lines are counted only on demand. This is the location of `window[counted_to]`.
    counted: Location,
    counted_to: usize,
}

impl<'a> TextWindow<'a> {
    /// Chooses the encoding, and decodes the first chunk.
    pub fn open(mut source: Box<dyn Read + Send + 'a>, parsing: &Parsing) -> Result<Self> {
        let mut raw = Vec::with_capacity(CHUNK_BYTES as usize);
        source.by_ref().take(CHUNK_BYTES).read_to_end(&mut raw)?;

        let encoding = encoding::choose(&raw, parsing)?;
        let had_bom = Encoding::for_bom(&raw).is_some();
        let utf8_check = if encoding::is_code_page(encoding) { Some(Utf8Check::default()) } else { None };
        let mut text = Self {
            source,
            raw,
            encoding,
            decoder: encoding.new_decoder_with_bom_removal(),
            utf8_check,
            had_bom,
            window: String::new(),
            at: 0,
            has_ended: false,
            counted: Location::default(),
            counted_to: 0,
        };
        text.decode()?;
        Ok(text)
    }

    /// Returns the text that has been decoded and not yet advanced over.
    #[inline]
    pub fn rest(&self) -> &str {
        &self.window[self.at..]
    }

    /// Returns `rest` as bytes, for a parser that may stop within a character.
    #[inline]
    pub fn rest_bytes(&self) -> &[u8] {
        &self.window.as_bytes()[self.at..]
    }

    /// Whether `rest` is all that is left of the file.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Returns a cursor over `rest`. Moving it does not move the window.
    pub fn cursor(&mut self) -> Cursor<'_> {
        let start = self.location();
        Cursor::new(self.rest(), start, self.has_ended)
    }

    /// Makes the first `bytes` of `rest` the text of `part`, and advances past them.
    pub fn move_to(&mut self, part: &mut Part, bytes: usize) {
        part.start = self.location();
        self.rest()[..bytes].clone_into(&mut part.text);
        self.advance(bytes);
    }

    /// Returns how many bytes of decoded text come before `rest`.
    pub fn offset(&self) -> u64 {
        self.counted.offset + (self.at - self.counted_to) as u64
    }

    /// Returns the line on which `rest` starts.
    pub fn line(&mut self) -> u64 {
        self.location().line
    }

    fn location(&mut self) -> Location {
        self.counted.pass(&self.window.as_bytes()[self.counted_to..self.at]);
        self.counted_to = self.at;
        self.counted
    }

    /// Makes `rest` longer, unless the file has ended. After bytes that do not decode, it has the text before them.
    pub fn fill(&mut self) -> Result<()> {
        if self.has_ended {
            return Ok(());
        }
        // The lines must be counted before their text is dropped.
        self.location();
        self.window.drain(..self.at);
        self.at = 0;
        self.counted_to = 0;

        // Until the file ends, `raw` is a whole chunk long, so it needs no resizing.
        let count = read_fully(&mut self.source, &mut self.raw)?;
        self.raw.truncate(count);
        self.decode()
    }

    /// Appends the text of `raw` to the window.
    fn decode(&mut self) -> Result<()> {
        self.has_ended = (self.raw.len() as u64) < CHUNK_BYTES;
        let max_bytes = self.decoder.max_utf8_buffer_length_without_replacement(self.raw.len());
        self.window.reserve(max_bytes.unwrap_or(4 * self.raw.len()));

        let (result, bytes_read) =
            self.decoder.decode_to_string_without_replacement(&self.raw, &mut self.window, self.has_ended);
        if result != DecoderResult::InputEmpty {
            return Err(self.invalid_bytes(bytes_read));
        }

        if let Some(utf8_check) = &mut self.utf8_check {
            utf8_check.feed(&self.raw);
            if self.has_ended && utf8_check.is_utf8_rather_than(self.encoding) {
                return Err(encoding::mismatch(self.encoding, UTF_8));
            }
        }
        Ok(())
    }

    /// Returns the error for bytes that do not decode. The decoder stopped after `bytes_read` of `raw`.
    fn invalid_bytes(&mut self, bytes_read: usize) -> Error {
        let mut location = self.location();
        location.pass(self.rest_bytes());
        let line = location.line;
        let declared = self.encoding.name();

        // The guess starts at the invalid line. The decoder may have read a few bytes beyond that line's end.
        let before_invalid = &self.raw[..bytes_read.saturating_sub(4)];
        let line_start = memchr::memrchr(b'\n', before_invalid).unwrap_or(0);
        let seems = encoding::guess(&self.raw[line_start..]);
        let advice = if seems == self.encoding || encoding::is_utf16(self.encoding) {
            "It may have been cut short.".to_owned()
        } else {
            format!("It seems to be {}: give that encoding, or save the file as {declared}.", seems.name())
        };

        let message = format!("The file is not valid {declared} at line {line}. {advice}");
        Error::unreadable(ErrorKind::Encoding, location.position(), message)
    }

    /// Returns what the operator should know about how the file was decoded.
    pub fn issues(&self) -> Vec<Issue> {
        let mut issues = Vec::new();
        if self.had_bom {
            issues.push(Issue::new("byte_order_mark", "Skipped a byte order mark."));
        }
        issues
    }
}
