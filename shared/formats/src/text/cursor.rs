//! A reader's place within a piece of text.

use fleet_model::limits;

use super::location::Location;
use crate::error::Position;

/// A reader sees a little more than the longest record, so that it also sees how that record ends.
const MAX_AHEAD_BYTES: usize = limits::RECORD_BYTES + 8;

pub struct Cursor<'t> {
    text: &'t str,
    at: usize,
    is_last: bool,
    /// Lines are counted only on demand. This is the location of `text[counted_to]`.
    counted: Location,
    counted_to: usize,
}

/// The text in which the next record must end.
#[derive(Clone, Copy)]
pub struct Ahead<'t> {
    pub text: &'t str,
    pub is_end_of_file: bool,
    /// A record that fills `text` is over the limit, however the file goes on.
    pub is_at_limit: bool,
}

impl<'t> Cursor<'t> {
    /// `text` lies at `start` in its file, and `is_last` if nothing follows it.
    pub(super) fn new(text: &'t str, start: Location, is_last: bool) -> Self {
        Self { text, at: 0, is_last, counted: start, counted_to: 0 }
    }

    /// Returns how many bytes of the piece have been advanced over.
    #[inline]
    pub fn index(&self) -> usize {
        self.at
    }

    /// Whether the file ends where the piece does.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    #[inline]
    pub fn rest_bytes(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The limit makes the verdict on a long record the same however the file was cut.
    #[inline]
    pub fn ahead(&self) -> Ahead<'t> {
        let rest = &self.text[self.at..];
        if rest.len() <= MAX_AHEAD_BYTES {
            return Ahead { text: rest, is_end_of_file: self.is_last, is_at_limit: false };
        }
        let text = &rest[..rest.floor_char_boundary(MAX_AHEAD_BYTES)];
        Ahead { text, is_end_of_file: false, is_at_limit: true }
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Advances over exactly one line and its line end, which spares `line` the search for that end.
    #[inline]
    pub fn advance_line(&mut self, bytes: usize) {
        self.location();
        self.counted.pass_line(&self.rest_bytes()[..bytes]);
        self.at += bytes;
        self.counted_to = self.at;
    }

    /// Returns how many bytes of the file's text come before the cursor.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.counted.offset + (self.at - self.counted_to) as u64
    }

    #[inline]
    pub fn line(&mut self) -> u64 {
        self.location().line
    }

    pub fn position(&mut self) -> Position {
        self.location().position()
    }

    #[inline]
    fn location(&mut self) -> Location {
        self.counted.pass(&self.text.as_bytes()[self.counted_to..self.at]);
        self.counted_to = self.at;
        self.counted
    }
}
