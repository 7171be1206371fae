//! A piece of a file's text that one worker reads.

use super::cursor::Cursor;
use super::location::Location;

/// A range of the text. With the layout of its file, this is all that a reader needs.
#[derive(Default)]
pub struct Part {
    pub start: Location,
    pub text: String,
    /// Whether the file ends where the part does.
    pub is_last: bool,
}

impl Part {
    /// Makes a whole text of its own, which stands for what the file has on `line`.
    pub fn on_line(text: String, line: u64) -> Self {
        let mut start = Location::default();
        start.line = line;
        Self { start, text, is_last: true }
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.text, self.start, self.is_last)
    }

    /// Adds the part that follows this one. An empty part has no place, and takes that of `next`.
    pub fn append(&mut self, next: &Part) {
        if self.text.is_empty() {
            self.start = next.start;
        }
        self.text.push_str(&next.text);
        self.is_last = next.is_last;
    }

    pub fn drop_start(&mut self, bytes: usize) {
        self.start.pass(&self.text.as_bytes()[..bytes]);
        self.text.drain(..bytes);
    }
}
