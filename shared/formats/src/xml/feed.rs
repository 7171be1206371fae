//! Feeds decoded text to the XML parser, which would otherwise buffer a token of any length.

use std::io::{self, BufRead, Read};

use fleet_model::limits;

use crate::error::Error;
use crate::reader_limits::record_too_long;
use crate::text::TextWindow;

pub struct Feed<'a> {
    pub text: TextWindow<'a>,
    /// No more text is fetched once the parser has passed this offset.
    max_offset: u64,
    /// The parser can pass on only an `io::Error`, so the real reason for a failure waits here.
    failure: Option<Error>,
}

impl<'a> Feed<'a> {
    pub fn new(text: TextWindow<'a>) -> Self {
        Self { text, max_offset: 0, failure: None }
    }

    /// Allows the parser the limit for one record, counted from where it stands now.
    #[inline]
    pub fn renew_allowance(&mut self) {
        self.max_offset = self.text.offset() + limits::RECORD_BYTES as u64;
    }

    /// Returns why the feed failed, if it was the feed that stopped the parser.
    pub fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.failure = if self.text.offset() > self.max_offset {
            Some(record_too_long(self.text.line()))
        } else {
            self.text.fill().err()
        };
        if self.failure.is_some() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(())
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Feed<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.text.rest_bytes().is_empty() && !self.text.has_ended() {
            self.refill()?;
        }
        Ok(self.text.rest_bytes())
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.text.advance(count);
    }
}
