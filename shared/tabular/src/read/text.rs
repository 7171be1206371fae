//! A sliding window of decoded text, which knows its line number.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use fleet_model::{Parsing, limits};

use super::encoding::{self, Utf8Watch};
use super::rows::too_long;
use crate::Issue;
use crate::error::{Result, unreadable};
use crate::input::read_fully;

const CHUNK_BYTES: u64 = 128 << 10;

/// A parser takes one whole record from `rest`, or calls `fill` and tries that record again.
pub struct Text<'a> {
    source: Box<dyn Read + 'a>,
    raw: Vec<u8>,
    encoding: &'static Encoding,
    decoder: Decoder,
    watch: Option<Utf8Watch>,
    had_bom: bool,
    window: String,
    at: usize,
    dropped: u64,
    ended: bool,
    /// `line` is the number of the line that holds `window[counted]`.
    line: u64,
    counted: usize,
    after_return: bool,
}

impl<'a> Text<'a> {
    pub fn open(mut source: Box<dyn Read + 'a>, parsing: &Parsing) -> Result<Self> {
        let mut raw = Vec::with_capacity(CHUNK_BYTES as usize);
        source.by_ref().take(CHUNK_BYTES).read_to_end(&mut raw)?;
        let encoding = encoding::choose(&raw, parsing)?;
        let mut text = Self {
            source,
            had_bom: Encoding::for_bom(&raw).is_some(),
            raw,
            encoding,
            decoder: encoding.new_decoder_with_bom_removal(),
            watch: (encoding != UTF_8 && !encoding::is_utf16(encoding)).then(Utf8Watch::default),
            window: String::new(),
            at: 0,
            dropped: 0,
            ended: false,
            line: 1,
            counted: 0,
            after_return: false,
        };
        text.decode()?;
        Ok(text)
    }

    #[inline]
    pub fn rest(&self) -> &str {
        &self.window[self.at..]
    }

    /// `rest`, for a parser that may stop within a character.
    #[inline]
    pub fn rest_bytes(&self) -> &[u8] {
        &self.window.as_bytes()[self.at..]
    }

    /// Whether `rest` is all that is left of the file.
    pub fn ended(&self) -> bool {
        self.ended
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Advances over one whole line, with its end, which `line` then need not look for.
    #[inline]
    pub fn advance_line(&mut self, bytes: usize) {
        if self.counted == self.at && !self.after_return && self.rest_bytes()[..bytes].ends_with(b"\n") {
            (self.line, self.counted) = (self.line + 1, self.at + bytes);
        }
        self.at += bytes;
    }

    pub fn position(&self) -> u64 {
        self.dropped + self.at as u64
    }

    /// The line on which `rest` starts. A line ends with LF, CR or CRLF.
    pub fn line(&mut self) -> u64 {
        let passed = &self.window.as_bytes()[self.counted..self.at];
        for found in memchr::memchr2_iter(b'\n', b'\r', passed) {
            let after_return = if found == 0 { self.after_return } else { passed[found - 1] == b'\r' };
            self.line += u64::from(passed[found] == b'\r' || !after_return);
        }
        self.after_return = passed.last().map_or(self.after_return, |&byte| byte == b'\r');
        self.counted = self.at;
        self.line
    }

    /// Makes `rest` longer, unless the file has ended.
    pub fn fill(&mut self) -> Result<()> {
        if self.ended {
            return Ok(());
        }
        let line = self.line();
        if self.rest_bytes().len() > limits::RECORD_BYTES {
            return Err(too_long(line));
        }
        self.window.drain(..self.at);
        self.dropped += self.at as u64;
        (self.at, self.counted) = (0, 0);
        // Until the file ends, `raw` is a whole chunk long.
        let count = read_fully(&mut self.source, &mut self.raw)?;
        self.raw.truncate(count);
        self.decode()
    }

    fn decode(&mut self) -> Result<()> {
        self.ended = (self.raw.len() as u64) < CHUNK_BYTES;
        let most = self.decoder.max_utf8_buffer_length_without_replacement(self.raw.len());
        self.window.reserve(most.unwrap_or(4 * self.raw.len()));
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(&self.raw, &mut self.window, self.ended);
        if result != DecoderResult::InputEmpty {
            return self.malformed(read);
        }
        if let Some(watch) = &mut self.watch {
            watch.feed(&self.raw);
            if self.ended && watch.is_utf8_rather_than(self.encoding) {
                return Err(encoding::mismatch(self.encoding, UTF_8));
            }
        }
        Ok(())
    }

    fn malformed(&mut self, offset: usize) -> Result<()> {
        self.at = self.window.len();
        let (line, declared) = (self.line(), self.encoding.name());
        let line_start = memchr::memrchr(b'\n', &self.raw[..offset.saturating_sub(4)]).unwrap_or(0);
        let advice = match encoding::guess(&self.raw[line_start..]) {
            seems if seems == self.encoding || encoding::is_utf16(self.encoding) => {
                "It may have been cut short.".into()
            }
            seems => {
                format!("It seems to be {}: declare that, or save the file as {declared}.", seems.name())
            }
        };
        unreadable(format!("The file is not valid {declared} at line {line}. {advice}"))
    }

    pub fn issues(&self) -> Vec<Issue> {
        self.had_bom
            .then(|| Issue::new("byte_order_mark", "Skipped a byte order mark."))
            .into_iter()
            .collect()
    }
}
