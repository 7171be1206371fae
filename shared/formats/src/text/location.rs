//! Counts the bytes and lines of a text that comes in pieces. A line ends with LF, CR or CRLF.

use crate::error::Position;

/// A place in a file's text, once that is decoded to UTF-8 and without its byte order mark.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Location {
    /// How many bytes come before it.
    pub offset: u64,
    pub line: u64,
    /// Whether the byte before it is a CR, so that an LF ends no further line.
    is_after_return: bool,
}

impl Default for Location {
    fn default() -> Self {
        Self { offset: 0, line: 1, is_after_return: false }
    }
}

impl Location {
    /// Moves over `text`.
    #[inline]
    pub fn pass(&mut self, text: &[u8]) {
        let Some(&last) = text.last() else { return };

        let mut line_ends = memchr::memchr_iter(b'\n', text).count();
        for found in memchr::memchr_iter(b'\r', text) {
            line_ends += usize::from(text.get(found + 1) != Some(&b'\n'));
        }
        if self.is_after_return && text[0] == b'\n' {
            line_ends -= 1;
        }

        self.offset += text.len() as u64;
        self.line += line_ends as u64;
        self.is_after_return = last == b'\r';
    }

    /// Moves over `text`, which is known to hold one line with its line end.
    #[inline]
    pub fn pass_line(&mut self, text: &[u8]) {
        self.offset += text.len() as u64;
        self.line += 1;
        self.is_after_return = text.last() == Some(&b'\r');
    }

    pub fn position(self) -> Position {
        Position::Byte { line: self.line, offset: self.offset }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_count_the_same_wherever_the_text_is_divided() {
        let text = b"a\r\nb\rc\n\n\r\r\nd";
        for at in 0..=text.len() {
            let mut location = Location::default();
            location.pass(&text[..at]);
            location.pass(&text[at..]);
            assert_eq!((location.line, location.offset), (7, text.len() as u64), "divided at {at}");
        }
    }
}
